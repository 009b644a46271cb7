//! Writes out the loops whose every branch is known beforehand, such as those over a tile.
//!
//! Their counters and comparisons then vanish, and their addresses can be worked out once. Every access stays.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{Action, Code, Ending, Register, Registers, Statement};
use crate::flow::Flow;

/// A loop stays one if it would run more statements than this, those that vanish included.
const MAX_STATEMENTS: usize = 2048;

/// Returns whether there was such a loop. `flow` is then out of date.
pub fn unroll(code: &mut Code, flow: &Flow) -> bool {
    let mut predecessors = vec![Vec::new(); code.blocks.len()];
    let mut written = vec![FxHashSet::default(); flow.loops.len()];
    for &number in &flow.order {
        let block = &code.blocks[number];
        block.successors.iter().for_each(|&next| predecessors[next].push(number));
        for around in flow.outwards(flow.loop_of[number]) {
            written[around]
                .extend(block.statements.iter().flat_map(|statement| &statement.outputs));
        }
    }
    let mut is_gone = vec![false; flow.loops.len()];
    for (number, found) in flow.loops.iter().enumerate() {
        if !found.has_one_entry || flow.outwards(found.outer).any(|outer| is_gone[outer]) {
            continue;
        }
        let register_count = code.registers.0.len();
        let mut trace = Trace {
            known: constants_after(code, found.preheader, &predecessors),
            written: &written[number],
            statements: Vec::new(),
        };
        let is_within =
            |block: usize| flow.outwards(flow.loop_of[block]).any(|around| around == number);
        let Some(exit) = trace.follow(code, found.header, is_within) else {
            code.registers.0.truncate(register_count);
            continue;
        };
        let preheader = &mut code.blocks[found.preheader];
        let origin = preheader.origin;
        let mut last_values: Vec<_> =
            trace.known.into_iter().filter(|(to, _)| trace.written.contains(to)).collect();
        last_values.sort_by_key(|(to, _)| to.0);
        let copy = |(to, from)| Statement {
            action: Action::Move,
            inputs: vec![from],
            outputs: vec![to],
            origin,
        };
        preheader
            .statements
            .extend(trace.statements.into_iter().chain(last_values.into_iter().map(copy)));
        preheader.successors = vec![exit];
        is_gone[number] = true;
    }
    is_gone.contains(&true)
}

/// The registers that were set to a constant on the last stretch to the end of `block`, with that constant.
fn constants_after(
    code: &Code,
    block: usize,
    predecessors: &[Vec<usize>],
) -> FxHashMap<Register, Register> {
    const BLOCKS: usize = 3;
    let only_predecessor = |&block: &usize| {
        Some(predecessors[block][..].try_into().ok()?).map(|[only]: [usize; 1]| only)
    };
    let blocks = std::iter::successors(Some(block), only_predecessor).take(BLOCKS);
    let mut latest = FxHashMap::default();
    for Statement { action, inputs, outputs, .. } in
        blocks.flat_map(|block| code.blocks[block].statements.iter().rev())
    {
        let constant = inputs.first().filter(|from| {
            matches!(action, Action::Move) && code.registers.0[from.index()].is_some()
        });
        outputs.iter().for_each(|&to| _ = latest.entry(to).or_insert(constant));
    }
    latest.into_iter().filter_map(|(to, constant)| Some((to, *constant?))).collect()
}

/// One run through a loop.
struct Trace<'a> {
    /// Registers whose value another one holds for now: a constant, or one that is written once.
    known: FxHashMap<Register, Register>,
    /// Anywhere in the loop.
    written: &'a FxHashSet<Register>,
    statements: Vec<Statement>,
}

impl Trace<'_> {
    /// Returns the block at which the loop is left.
    fn follow(
        &mut self,
        code: &mut Code,
        mut next: usize,
        is_within: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let mut budget = MAX_STATEMENTS;
        while is_within(next) {
            let block = &code.blocks[next];
            budget = budget.checked_sub(block.statements.len() + 1)?;
            for statement in &block.statements {
                self.add(statement, &mut code.registers)?;
            }
            next = block.successors[match block.ending {
                Ending::Jump => 0,
                Ending::Branch(condition) => {
                    code.registers.0[self.holder(condition).index()]? as usize & 1
                }
                _ => return None,
            }];
        }
        Some(next)
    }

    fn holder(&self, register: Register) -> Register {
        self.known.get(&register).copied().unwrap_or(register)
    }

    fn add(&mut self, statement: &Statement, registers: &mut Registers) -> Option<()> {
        let inputs: Vec<_> = statement.inputs.iter().map(|&input| self.holder(input)).collect();
        let mut copy = Statement {
            action: statement.action.copy()?,
            inputs,
            outputs: statement.outputs.clone(),
            ..*statement
        };
        if !copy.action.is_pure() || copy.inputs.iter().any(|input| self.written.contains(input)) {
            copy.outputs.iter().for_each(|output| _ = self.known.remove(output));
            self.statements.push(copy);
            return Some(());
        }
        // With a register of its own, it can move out of the loops around this one.
        let own = registers.fresh();
        self.known.insert(std::mem::replace(&mut copy.outputs[0], own), own);
        registers.0[own.index()] = copy.constant_result(registers);
        if registers.0[own.index()].is_none() {
            self.statements.push(as_sum(copy, registers));
        }
        Some(())
    }
}

/// Makes `2 * 4 + array` a sum with a constant, which an access can take as its offset.
fn as_sum(mut statement: Statement, registers: &mut Registers) -> Statement {
    if let (Action::MultiplyAdd | Action::Index { .. }, &[a, b, term]) =
        (&statement.action, &statement.inputs[..])
        && let (Some(a), Some(b)) = (registers.0[a.index()], registers.0[b.index()])
    {
        let product = registers.fresh();
        registers.0[product.index()] = statement.action.evaluate([a, b, 0]);
        (statement.action, statement.inputs) = (Action::Add, vec![term, product]);
    }
    statement
}
