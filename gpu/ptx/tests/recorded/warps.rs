//! Programs for the instructions that threads carry out together.

use warplab_arithmetic::Type::*;

use crate::operands::{Random, columns};
use crate::program::{Program, Register, combinations, emit, last_type};

pub fn programs() -> Vec<Program> {
    vec![shuffles(), votes(), matches(), reductions(), lanes(), barriers()]
}

fn new() -> (Program, Random) {
    (Program::new(8, 128, 0), Random::seeded("warps"))
}

/// The whole warp, and two masks that split it into teams.
fn masks(program: &mut Program) -> [(&'static str, Register); 3] {
    [
        ("all", program.load(B32, |_| 0xFFFF_FFFF)),
        ("halves", program.load(B32, |thread| 0xFFFF << (thread & 16))),
        ("alternate", program.load(B32, |thread| 0x5555_5555 << (thread & 1))),
    ]
}

/// True in none, in all, in half, in all but one, or in any of the threads of a team of this size.
fn predicate(program: &mut Program, random: &mut Random, team: usize) -> Register {
    program.load(Pred, |thread| match thread / team % 5 {
        0 => 0,
        1 => 1,
        2 => u64::from(thread & 16 == 0),
        3 => u64::from(thread % team != 5),
        _ => random.below(2),
    })
}

fn shuffles() -> Program {
    let (mut program, mut random) = new();
    let [(_, all), (_, halves), _] = masks(&mut program);
    let value = program.load(B32, |_| random.bits());
    let lane = program
        .load(B32, |thread| if thread < 512 { thread as u64 / 32 } else { random.below(70) });
    let near = program.load(B32, |_| random.below(16));
    let any_limits = program.load(B32, |_| random.bits());
    for mode in ["up", "down", "bfly", "idx"] {
        let limits =
            |width: u32| ((32 - width) << 8 | if mode == "up" { 0 } else { 31 }).to_string();
        let widths =
            [1, 2, 4, 8, 16, 32].map(|width| (format!("width={width}"), lane, limits(width), all));
        let others = [
            ("any-limits".into(), lane, any_limits.to_string(), all),
            ("halves".into(), near, limits(16), halves),
        ];
        for (name, lane, limits, mask) in widths.into_iter().chain(others) {
            let (result, in_range) = (program.register(B32), program.register(Pred));
            emit!(
                program,
                "shfl.sync.{mode}.b32 {result}|{in_range}, {value}, {lane}, {limits}, {mask}"
            );
            program.check(format!("shfl.sync.{mode}.b32:{name}"), &[result, in_range]);
        }
    }
    program
}

fn votes() -> Program {
    let (mut program, mut random) = new();
    let vote = predicate(&mut program, &mut random, 32);
    for (team, mask) in masks(&mut program) {
        for opcode in
            combinations(&[&["vote.sync"], &["all.pred", "any.pred", "uni.pred", "ballot.b32"]])
        {
            let results = ["", "!"].map(|not| {
                program.result(last_type(&opcode), &opcode, format!("{not}{vote}, {mask}"))
            });
            program.check(format!("{opcode}:{team}"), &results);
        }
        let (leader, is_leader) = (program.register(B32), program.register(Pred));
        emit!(program, "elect.sync {leader}|{is_leader}, {mask}");
        program.check(format!("elect.sync:{team}"), &[leader, is_leader]);
    }
    program
}

fn matches() -> Program {
    let (mut program, mut random) = new();
    for (team, mask) in masks(&mut program) {
        for (ty, name, top) in [(B32, "b32", 29), (B64, "b64", 61)] {
            let value =
                program.load(ty, |thread| 7 | random.below(1 + thread as u64 / 32 % 4) << top);
            let same =
                program.result(B32, &format!("match.any.sync.{name}"), format!("{value}, {mask}"));
            program.check(format!("match.any.sync.{name}:{team}"), &[same]);
            let (lanes, all) = (program.register(B32), program.register(Pred));
            emit!(program, "match.all.sync.{name} {lanes}|{all}, {value}, {mask}");
            program.check(format!("match.all.sync.{name}:{team}"), &[lanes, all]);
        }
    }
    program
}

fn reductions() -> Program {
    let (mut program, mut random) = new();
    let numbers = columns(&[S32], program.cases()).remove(0);
    let number = program.load(S32, |thread| numbers[thread]);
    let bits =
        program.load(B32, |thread| (1 << random.below(32)) ^ (thread as u64 / 32 % 2 * u64::MAX));
    let arithmetic = combinations(&[&["redux.sync"], &["add", "min", "max"], &["u32", "s32"]]);
    let logic = combinations(&[&["redux.sync"], &["and", "or", "xor"], &["b32"]]);
    for (team, mask) in masks(&mut program) {
        for (opcodes, value) in [(&arithmetic, number), (&logic, bits)] {
            for opcode in opcodes {
                let result = program.result(B32, opcode, format!("{value}, {mask}"));
                program.check(format!("{opcode}:{team}"), &[result]);
            }
        }
    }
    program
}

/// The last warp of each block is half full.
fn lanes() -> Program {
    let mut program = Program::new(2, 80, 0);
    let mut random = Random::seeded("lanes");
    let active = program.register(B32);
    emit!(program, "activemask.b32 {active}");
    program.check("activemask.b32", &[active]);
    let masks = ["eq", "lt", "le", "gt", "ge"].map(|relation| format!("lanemask_{relation}"));
    for name in masks.iter().map(String::as_str).chain(["laneid", "ntid.x", "nctaid.x", "tid.y"]) {
        let value = program.result(U32, "mov.u32", format!("%{name}"));
        program.check(format!("mov.u32:{name}"), &[value]);
    }
    let leaves = program.load(Pred, |_| random.below(2));
    emit!(program, "@{leaves} bra DONE");
    emit!(program, "activemask.b32 {active}");
    program.check("activemask.b32:in-a-branch", &[active]);
    program.label("DONE");
    program
}

fn barriers() -> Program {
    let (mut program, mut random) = new();
    let vote = predicate(&mut program, &mut random, 128);
    let pair = program.result(U32, "shr.u32", "%thread, 6");
    let own_barrier = program.result(U32, "add.u32", format!("{pair}, 1"));
    for opcode in combinations(&[&["bar.red", "barrier.red"], &["popc.u32", "and.pred", "or.pred"]])
    {
        let operands =
            [format!("0, {vote}"), format!("0, !{vote}"), format!("{own_barrier}, 64, {vote}")];
        let results =
            operands.map(|operands| program.result(last_type(&opcode), &opcode, operands));
        program.check(opcode, &results);
    }
    program
}
