//! Programs for loads, stores, atomics, copies and moves.

use warplab_arithmetic::Type::{self, *};

use crate::operands::{Random, columns};
use crate::program::{Program, Register, combinations, emit, joined, last_type, vector};

const THREADS: usize = 128;
/// Each thread has a cell of this many bytes in each state space.
const CELL: usize = 16;

pub fn programs() -> Vec<Program> {
    let mut programs = vec![copies(), moves(), constants(), qualifiers(), vector_atomics()];
    programs.extend(["global", "shared", "local", "generic"].map(loads_and_stores));
    for space in ["global", "shared", "generic"] {
        let types = [
            "b16", "b32", "b64", "u32", "s32", "u64", "s64", "f16", "f16x2", "bf16", "bf16x2",
            "f32", "f64",
        ];
        programs.extend(types.map(|ty| atomics(space, ty)));
    }
    programs
}

/// The modifier for a space, and the address of a cell in it for each thread.
fn cell(program: &mut Program, space: &str) -> (String, Register) {
    let in_shared = program.result(U32, "mad.lo.u32", format!("%thread, {CELL}, %tile"));
    let address = match space {
        "global" => {
            let at = program.reserve(CELL / 8);
            let first = program.result(U64, "add.u64", "%out, %offset");
            program.result(U64, "add.u64", format!("{first}, {at}"))
        }
        "local" => {
            emit!(program, ".local .align 16 .b8 own[{CELL}]");
            program.result(U64, "mov.u64", "own")
        }
        "shared" => in_shared,
        _ => {
            let wide = program.result(U64, "cvt.u64.u32", in_shared);
            return (String::new(), program.result(U64, "cvta.shared.u64", wide));
        }
    };
    (format!(".{space}"), address)
}

fn loads_and_stores(space: &str) -> Program {
    let (mut program, mut random) =
        (Program::new(1, THREADS, THREADS * CELL), Random::seeded(space));
    let (modifier, cell) = cell(&mut program, space);
    let filling = [(); 2].map(|()| program.load(B64, |_| random.bits()));
    let types = [
        "b8", "u8", "s8", "b16", "u16", "s16", "b32", "u32", "s32", "f32", "b64", "u64", "s64",
        "f64",
    ];
    for form in combinations(&[&["", "v2", "v4"], &types]) {
        let ty = last_type(&form);
        let count = form.strip_prefix('v').map_or(1, |rest| rest[..1].parse().unwrap());
        let Some(at) = CELL.checked_sub(count * ty.bytes()) else { continue };
        let operand = |registers: &[Register]| {
            if count == 1 { joined(registers, "") } else { vector(registers) }
        };
        // An integer may be loaded into a wider register, and stored from one.
        let fits = |holder: &Type| {
            holder.bytes() == ty.bytes() || holder.bytes() > ty.bytes() && !ty.is_float()
        };
        for holder in [B16, B32, B64].into_iter().filter(fits) {
            let bits = 8 * holder.bytes();
            emit!(program, "st{modifier}.v2.b64 [{cell}], {}", vector(&filling));
            let loaded = program.registers(holder, count);
            emit!(program, "ld{modifier}.{form} {}, [{cell}+{at}]", operand(&loaded));
            program.check(format!("ld.{space}.{form}:into-{bits}"), &loaded);

            let stored: Vec<_> =
                (0..count).map(|_| program.load(holder, |_| random.bits())).collect();
            emit!(program, "st{modifier}.{form} [{cell}+{at}], {}", operand(&stored));
            let whole = program.registers(B64, 2);
            emit!(program, "ld{modifier}.v2.b64 {}, [{cell}]", vector(&whole));
            program.check(format!("st.{space}.{form}:from-{bits}"), &whole);
        }
    }
    program
}

fn atomics(space: &str, name: &str) -> Program {
    let ty = last_type(name);
    let operations: &[&str] = match ty {
        B16 => &["cas"],
        B32 | B64 => &["and", "or", "xor", "exch", "cas"],
        U32 => &["add", "min", "max", "inc", "dec"],
        S32 | U64 => &["add", "min", "max"],
        S64 => &["min", "max"],
        F32 | F64 => &["add"],
        _ => &["add.noftz"],
    };
    let mut program = Program::new(8, THREADS, THREADS * CELL);
    let columns = columns(&[ty; 3], program.cases());
    let [old, operand, new] = [0, 1, 2].map(|i| program.load(ty, |case| columns[i][case]));
    let (modifier, cell) = cell(&mut program, space);
    let bits = 8 * ty.bytes();
    for operation in operations {
        let operands = if *operation == "cas" { vec![operand, new] } else { vec![operand] };
        let operands = format!("[{cell}], {}", joined(&operands, ", "));
        let has_reduction = !matches!(*operation, "exch" | "cas");
        for instruction in &["atom", "red"][..1 + usize::from(has_reduction)] {
            let opcode = format!("{instruction}{modifier}.{operation}.{name}");
            emit!(program, "st{modifier}.b{bits} [{cell}], {old}");
            let mut results = Vec::new();
            match *instruction {
                "atom" => results.push(program.result(ty, &opcode, &operands)),
                _ => emit!(program, "{opcode} {operands}"),
            }
            results.push(program.result(ty, &format!("ld{modifier}.b{bits}"), format!("[{cell}]")));
            program.check(opcode, &results);
        }
    }
    program
}

/// Orders, scopes and advice to the caches change no value.
fn qualifiers() -> Program {
    let (mut program, mut random) = (Program::new(1, THREADS, 0), Random::seeded("qualifiers"));
    let (_, cell) = cell(&mut program, "global");
    let scoped = |orders: &[&str]| combinations(&[orders, &["cta", "gpu", "sys"]]);
    let with = |mut scoped: Vec<String>, others: &[&str]| {
        scoped.extend(combinations(&[others]));
        scoped
    };
    let loads = with(scoped(&["relaxed", "acquire"]), &["volatile", "weak", "cg", "cv"]);
    let stores = with(scoped(&["relaxed", "release"]), &["volatile", "weak", "cs", "wt"]);
    for (load, store) in loads.iter().zip(&stores) {
        let stored = program.load(S32, |_| random.bits());
        emit!(program, "st.{store}.global.s32 [{cell}], {stored}");
        let loaded = program.result(B64, &format!("ld.{load}.global.s32"), format!("[{cell}]"));
        program.check(format!("ld.{load}.global.s32:after-st.{store}"), &[loaded]);
    }
    for order in scoped(&["relaxed", "acquire", "release", "acq_rel"]) {
        let (opcode, term) =
            (format!("atom.{order}.global.add.u32"), program.load(U32, |_| random.bits()));
        let old = program.result(U32, &opcode, format!("[{cell}], {term}"));
        program.check(opcode, &[old]);
    }
    for opcode in ["ld.global.nc.u64", "ld.global.nc.L1::no_allocate.u64", "ld.global.L2::128B.u64"]
    {
        let loaded = program.result(U64, opcode, "[%in]");
        program.check(opcode.replace("::", "-"), &[loaded]);
    }
    let wide = program.result(U64, "cvt.u64.u32", "%tile");
    emit!(program, ".local .b8 own[8]");
    let own = program.result(U64, "mov.u64", "own");
    let generic = [("global", cell), ("shared", wide), ("local", own)]
        .map(|(space, address)| program.result(U64, &format!("cvta.{space}.u64"), address));
    for opcode in combinations(&[&["isspacep"], &["global", "shared", "local", "const"]]) {
        let results = generic.map(|address| program.result(Pred, &opcode, address));
        program.check(opcode, &results);
    }
    program
}

fn vector_atomics() -> Program {
    let (mut program, mut random) = (Program::new(1, THREADS, 0), Random::seeded("vectors"));
    let (_, cell) = cell(&mut program, "global");
    let forms =
        ["add.v2.f32", "add.v4.f32", "add.noftz.v2.f16x2", "add.noftz.v4.bf16", "min.noftz.v2.f16"];
    for form in forms {
        let (ty, count) = (last_type(form), if form.contains("v2") { 2 } else { 4 });
        let filling = [(); 2].map(|()| program.load(B64, |_| random.bits()));
        emit!(program, "st.global.v2.b64 [{cell}], {}", vector(&filling));
        let terms: Vec<_> = (0..count).map(|_| program.load(ty, |_| random.bits())).collect();
        let (old, whole) = (program.registers(ty, count), program.registers(B64, 2));
        emit!(program, "atom.global.{form} {}, [{cell}], {}", vector(&old), vector(&terms));
        emit!(program, "ld.global.v2.b64 {}, [{cell}]", vector(&whole));
        program.check(format!("atom.global.{form}"), &[old, whole].concat());
    }
    program
}

fn copies() -> Program {
    let (mut program, mut random) =
        (Program::new(1, THREADS, THREADS * CELL), Random::seeded("copies"));
    // The first two columns are also what is copied.
    let filling = [(); 2].map(|()| program.load(B64, |_| random.bits()));
    let from = program.result(U64, "add.u64", "%in, %offset");
    let (_, cell) = cell(&mut program, "shared");
    let ignores = program.load(Pred, |_| random.below(2));
    for (cache, bytes) in [("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)] {
        let read = program.load(U32, |_| random.below(bytes + 1));
        let endings = [
            ("whole", String::new()),
            ("src-size", format!(", {read}")),
            ("ignore-src", format!(", {ignores}")),
        ];
        for (name, ending) in endings {
            emit!(program, "st.shared.v2.b64 [{cell}], {}", vector(&filling));
            emit!(program, "cp.async.{cache}.shared.global [{cell}], [{from}], {bytes}{ending}");
            if cache == "ca" {
                emit!(program, "cp.async.commit_group");
                emit!(program, "cp.async.wait_group 0");
            } else {
                emit!(program, "cp.async.wait_all");
            }
            let whole = program.registers(B64, 2);
            emit!(program, "ld.shared.v2.b64 {}, [{cell}]", vector(&whole));
            program.check(format!("cp.async.{cache}.shared.global:{bytes}-{name}"), &whole);
        }
    }
    program
}

fn moves() -> Program {
    let (mut program, mut random) = (Program::new(1, THREADS, 0), Random::seeded("moves"));
    for (whole, part, count) in [(B32, B16, 2), (B64, B32, 2), (B64, B16, 4)] {
        let opcode = format!("mov.b{}", 8 * whole.bytes());
        let parts: Vec<_> = (0..count).map(|_| program.load(part, |_| random.bits())).collect();
        let packed = program.result(whole, &opcode, vector(&parts));
        program.check(format!("{opcode}:pack-{count}"), &[packed]);
        let (packed, parts) =
            (program.load(whole, |_| random.bits()), program.registers(part, count));
        emit!(program, "{opcode} {}, {packed}", vector(&parts));
        program.check(format!("{opcode}:unpack-{count}"), &parts);
    }
    let (packed, high) = (program.load(B64, |_| random.bits()), program.register(B32));
    emit!(program, "mov.b64 {{_, {high}}}, {packed}");
    program.check("mov.b64:sink", &[high]);
    // `cvt` too may use registers that are wider than its types.
    for opcode in
        combinations(&[&["cvt"], &["s8", "u8", "s16", "u16", "s32"], &["s8", "u16", "s32"]])
    {
        let result = program.result(B64, &opcode, packed);
        program.check(format!("{opcode}:wide-registers"), &[result]);
    }
    program
}

/// The ways to write an operand that is no plain register.
fn constants() -> Program {
    let (mut program, mut random) = (Program::new(1, THREADS, 0), Random::seeded("constants"));
    let integers = ["-1", "0x7F", "017", "0b101", "42U", "-32768"];
    let floats = ["0f3FC00001", "0d3FF8000010000001", "1.5", "-0.1", "1e-3"];
    for (types, constants) in
        [(&["s16", "u32", "s64"][..], &integers[..]), (&["f32", "f64"], &floats)]
    {
        for name in types {
            let results = constants
                .iter()
                .map(|constant| program.result(last_type(name), &format!("mov.{name}"), constant));
            let results: Vec<_> = results.collect();
            program.check(format!("mov.{name}:constants"), &results);
        }
    }
    let [a, b] = [(); 2].map(|()| program.load(S32, |_| random.below(3)));
    let other = program.load(Pred, |_| random.below(2));
    let result = program.result(Pred, "setp.lt.and.s32", format!("{a}, {b}, !{other}"));
    program.check("setp.lt.and.s32:negated", &[result]);
    emit!(program, "@{other} add.s32 {a}, {a}, 10");
    emit!(program, "@!{other} add.s32 {b}, {b}, -10");
    program.check("add.s32:guarded", &[a, b]);
    program
}
