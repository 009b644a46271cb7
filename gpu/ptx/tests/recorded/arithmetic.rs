//! Programs for every opcode that `warplab_arithmetic` knows.

use std::collections::BTreeMap;

use warplab_arithmetic::Type::{self, *};
use warplab_arithmetic::{Compute, Operation, decode, opcodes};

use crate::operands::columns;
use crate::program::{Program, Register, emit, joined};

const FORMS_IN_A_PROGRAM: usize = 128;
const THREADS: usize = 128;

/// Each number of operands that the opcode can have.
fn operations(opcode: &str) -> Vec<Operation> {
    let counts = (1..=4).flat_map(|sources| [(sources, 1), (sources, 2)]);
    let found: Vec<_> =
        counts.filter_map(|(sources, results)| decode(opcode, sources, results)).collect();
    assert!(!found.is_empty(), "`{opcode}` is listed, but is not decoded");
    found
}

pub fn programs() -> Vec<Program> {
    // Forms with the same sources share their operands.
    let mut by_sources = BTreeMap::<_, Vec<_>>::new();
    for opcode in opcodes() {
        for operation in operations(&opcode) {
            let forms = by_sources.entry(format!("{:?}", operation.sources)).or_default();
            forms.push((opcode.clone(), operation));
        }
    }
    by_sources.values().flat_map(|forms| forms.chunks(FORMS_IN_A_PROGRAM)).map(program).collect()
}

/// The operands of every instruction that has sources of these types.
pub fn operands(types: &[Type]) -> Vec<Vec<u64>> {
    columns(types, if types.len() == 1 { 512 } else { 1024 })
}

fn program(forms: &[(String, Operation)]) -> Program {
    let types = &forms[0].1.sources;
    let columns = operands(types);
    let mut program = Program::new(columns[0].len() / THREADS, THREADS, 0);
    let sources: Vec<_> = (types.iter().zip(columns))
        .map(|(&ty, column)| program.load(ty, |case| column[case]))
        .collect();
    let carry = program.load(B32, |case| u64::from(case.count_ones() % 2));
    for (opcode, operation) in forms {
        match opcode.as_str() {
            "lop3.b32" => look_ups(&mut program, &sources[..3]),
            "fns.b32" => {
                // PTX defines no result for a base outside the word.
                let base = program.result(U32, "and.b32", format!("{}, 31", sources[1]));
                try_form(&mut program, opcode, operation, &[sources[0], base, sources[2]], carry);
            }
            _ => try_form(&mut program, opcode, operation, &sources, carry),
        }
    }
    program
}

fn try_form(
    program: &mut Program,
    opcode: &str,
    operation: &Operation,
    sources: &[Register],
    carry: Register,
) {
    let mut results: Vec<_> = operation.results.iter().map(|&ty| program.register(ty)).collect();
    let name = if results.len() == 2 { format!("{opcode}:p|q") } else { opcode.into() };
    if matches!(operation.compute, Compute::Wide { reads_carry: true, .. }) {
        program.result(U32, "add.cc.u32", format!("{carry}, 0xFFFFFFFF"));
    }
    emit!(program, "{opcode} {}, {}", joined(&results, "|"), joined(sources, ", "));
    if matches!(operation.compute, Compute::Wide { writes_carry: true, .. }) {
        results.push(program.result(U32, "addc.u32", "0, 0"));
    }
    program.check(name, &results);
}

/// The table of `lop3` must be a constant.
fn look_ups(program: &mut Program, sources: &[Register]) {
    let tables = [0, 1, 2, 4, 8, 16, 32, 64, 128, 0x96, 0xCA, 0xE8, 0xFF];
    let sources = joined(sources, ", ");
    let results =
        tables.map(|table| program.result(B32, "lop3.b32", format!("{sources}, {table}")));
    program.check("lop3.b32", &results);
}
