//! Removes needless arithmetic, and never an access.
//!
//! C++ is compiled without optimisation, so that every access in the source is there to be checked. That leaves
//! some thirty instructions for each multiply-add of a tiled product, most of which work out the same address
//! again. Interpreting them all would take several times as long as the checks do.

use crate::coalesce::coalesce;
use crate::code::{Action, Code, Ending, Register, Statement};
use crate::flow::{Dominators, Flow};

pub fn simplify(code: &mut Code, flow: &Flow) {
    let mut is_steady = steady_registers(code, flow);
    propagate(code, flow, &mut is_steady);
    drop_unused(code, flow);
    fold_offsets(code, flow, &is_steady);
    fuse_indexing(code, flow, &is_steady);
    drop_unused(code, flow);
    coalesce(code, flow, &mut is_steady);
}

/// The registers that are constant, or written in one place that always runs before they are read.
fn steady_registers(code: &Code, flow: &Flow) -> Vec<bool> {
    let count = code.registers.0.len();
    let (mut is_steady, mut written_at) = (vec![true; count], vec![None; count]);
    for &block in &flow.order {
        for (at, statement) in code.blocks[block].statements.iter().enumerate() {
            for output in &statement.outputs {
                is_steady[output.index()] &=
                    written_at[output.index()].replace((block, at)).is_none();
            }
        }
    }
    let dominators = Dominators::of(&code.blocks);
    for &block in &flow.order {
        for (at, read) in code.blocks[block].reads() {
            is_steady[read.index()] &= written_at[read.index()].is_none_or(|(other, other_at)| {
                if other == block { other_at < at } else { dominators.dominates(other, block) }
            });
        }
    }
    // The caller writes the one and reads the other, which no statement shows.
    for register in code.results.iter().chain(&code.parameters) {
        is_steady[register.index()] &= written_at[register.index()].is_none();
    }
    is_steady
}

/// Folds constants, skips copies, and moves what a loop cannot change to before the loop.
fn propagate(code: &mut Code, flow: &Flow, is_steady: &mut [bool]) {
    let count = is_steady.len();
    let mut original: Vec<_> = (0..count as u32).map(Register).collect();
    let mut negation_of = vec![None; count];
    // For each steady register, the innermost loop in which it is written.
    let mut home = vec![None; count];
    for &block in &flow.order {
        for mut statement in std::mem::take(&mut code.blocks[block].statements) {
            statement.inputs.iter_mut().for_each(|input| *input = original[input.index()]);
            let mut place = block;
            let is_free = statement.action.is_pure()
                && statement
                    .inputs
                    .iter()
                    .chain(&statement.outputs)
                    .all(|register| is_steady[register.index()]);
            if is_free {
                let (first, output) = (statement.inputs[0], statement.outputs[0].index());
                code.registers.0[output] = statement.constant_result(&code.registers);
                match statement.action {
                    _ if code.registers.0[output].is_some() => continue,
                    Action::Move => {
                        original[output] = first;
                        continue;
                    }
                    Action::Not => negation_of[output] = Some(first),
                    _ => {}
                }
                let changes_an_input = |&around: &usize| {
                    let mut homes = statement
                        .inputs
                        .iter()
                        .flat_map(|input| flow.outwards(home[input.index()]));
                    !flow.loops[around].has_one_entry || homes.any(|home| home == around)
                };
                let idle = flow
                    .outwards(flow.loop_of[block])
                    .take_while(|around| !changes_an_input(around));
                place = idle.last().map_or(block, |outermost| flow.loops[outermost].preheader);
            }
            statement.outputs.iter().for_each(|output| home[output.index()] = flow.loop_of[place]);
            code.blocks[place].statements.push(statement);
        }

        let block = &mut code.blocks[block];
        if let Ending::Branch(register) | Ending::Table(register) = &mut block.ending {
            *register = original[register.index()];
        }
        if let Ending::Branch(condition) = &mut block.ending
            && let Some(opposite) = negation_of[condition.index()]
        {
            *condition = opposite;
            block.successors.reverse();
        }
    }
}

fn read_counts(code: &Code, flow: &Flow) -> Vec<usize> {
    let mut counts = vec![0; code.registers.0.len()];
    let reads =
        flow.order.iter().flat_map(|&block| code.blocks[block].reads().map(|(_, read)| read));
    reads.chain(code.results.iter().copied()).for_each(|read| counts[read.index()] += 1);
    counts
}

fn drop_unused(code: &mut Code, flow: &Flow) {
    let mut reads = read_counts(code, flow);
    for &block in flow.order.iter().rev() {
        let statements = &mut code.blocks[block].statements;
        statements.reverse();
        statements.retain(|statement| {
            let is_unused = statement.action.is_pure() && reads[statement.outputs[0].index()] == 0;
            if is_unused {
                statement.inputs.iter().for_each(|input| reads[input.index()] -= 1);
            }
            !is_unused
        });
        statements.reverse();
    }
}

/// Makes a constant that is added to an address a part of the access.
fn fold_offsets(code: &mut Code, flow: &Flow, is_steady: &[bool]) {
    let mut terms_of = vec![None; is_steady.len()];
    for &block in &flow.order {
        for Statement { action, inputs, outputs, .. } in &mut code.blocks[block].statements {
            match action {
                Action::Add if is_steady[inputs[0].index()] && is_steady[outputs[0].index()] => {
                    let offset = code.registers.0[inputs[1].index()];
                    terms_of[outputs[0].index()] = offset.map(|offset| (inputs[0], offset));
                }
                Action::Load(transfer) | Action::Store(transfer) => {
                    if let Some((base, offset)) = terms_of[inputs[0].index()] {
                        (inputs[0], transfer.offset) = (base, transfer.offset.wrapping_add(offset));
                    }
                }
                _ => {}
            }
        }
    }
}

/// A register that is `index * factor`.
#[derive(Clone, Copy)]
struct Product {
    index: Register,
    factor: Register,
    /// If the index has 32 bits, whether it is signed.
    is_signed: Option<bool>,
}

impl Product {
    fn plus(self, term: Register) -> (Action, Vec<Register>) {
        let action =
            self.is_signed.map_or(Action::MultiplyAdd, |is_signed| Action::Index { is_signed });
        (action, vec![self.index, self.factor, term])
    }
}

/// Makes one statement of `wide = index`, `offset = wide * size` and `address = array + offset`.
fn fuse_indexing(code: &mut Code, flow: &Flow, is_steady: &[bool]) {
    let mut products: Vec<Option<Product>> = vec![None; is_steady.len()];
    for &block in &flow.order {
        for Statement { action, inputs, outputs, .. } in &mut code.blocks[block].statements {
            let plus = |product: Register, term| Some(products[product.index()]?.plus(term));
            let fused = match (&*action, &inputs[..]) {
                (Action::Add, &[left, right]) => plus(right, left).or_else(|| plus(left, right)),
                (Action::MultiplyAdd, &[wide, factor, term]) => products[wide.index()]
                    .filter(|wide| code.registers.0[wide.factor.index()] == Some(1))
                    .map(|wide| Product { factor, ..wide }.plus(term)),
                _ => None,
            };
            if let Some(fused) = fused {
                (*action, *inputs) = fused;
            }
            let is_signed = match *action {
                Action::MultiplyAdd => None,
                Action::Index { is_signed } => Some(is_signed),
                _ => continue,
            };
            if let &[index, factor, Register::ZERO] = &inputs[..]
                && [index, factor, outputs[0]].iter().all(|register| is_steady[register.index()])
            {
                products[outputs[0].index()] = Some(Product { index, factor, is_signed });
            }
        }
    }
}

#[cfg(test)]
mod tests;
