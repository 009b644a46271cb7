//! Finds the loads that only guess what a compare-and-swap will meet.
//!
//! NVIDIA's guide builds other atomics from `atomicCAS`, and starts with a plain load of the value. That load
//! meets other threads' atomics, but a stale guess only costs one more round. So it counts as an atomic load.

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Opcode;
use crate::syntax::{Function, Name, Operand};

/// What holds a value on its way.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(usize),
    Parameter(usize),
}

fn holder(operand: &Operand) -> Option<Holder> {
    match *operand.base_and_offset().map_or(operand, |(base, _)| base) {
        Operand::Register(number) => Some(Holder::Register(number)),
        Operand::Variable(number) => Some(Holder::Parameter(number)),
        _ => None,
    }
}

/// The registers whose value is copied to the guess of a compare-and-swap.
pub fn guesses(function: &'static Function) -> FxHashSet<usize> {
    let mut copied_from: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let mut copy = |to, from| copied_from.entry(holder(to)).or_default().extend(holder(from));
    let mut unvisited = Vec::new();
    for instruction in function.body.iter().flatten() {
        let opcode = Opcode(&instruction.opcode);
        match (opcode.name(), &instruction.operands[..]) {
            ("mov", [to, from]) => copy(to, from),
            ("ld" | "st", [to, from]) if opcode.has("param") => copy(to, from),
            ("atom", [_, _, guess, ..]) if opcode.has("cas") => unvisited.extend(holder(guess)),
            ("call", [Operand::List(results), Operand::Name(callee), Operand::List(arguments)]) => {
                let Name::Outer(callee, _) = &function.names[*callee] else { continue };
                match (&results[..], &arguments[..]) {
                    (_, [_, guess, _]) if callee.contains("atomicCAS") => {
                        unvisited.extend(holder(guess))
                    }
                    // Such as `__float_as_int`.
                    ([to], [from]) if callee.contains("_as_") => copy(to, from),
                    _ => {}
                }
            }
            _ => {}
        }
    }
    let mut registers = FxHashSet::default();
    while let Some(next) = unvisited.pop() {
        if let Holder::Register(number) = next {
            registers.insert(number);
        }
        unvisited.extend(copied_from.remove(&Some(next)).unwrap_or_default());
    }
    registers
}
