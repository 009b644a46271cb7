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
                code.registers.0[output] = constant_result(&statement, code);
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

fn constant_result(statement: &Statement, code: &Code) -> Option<u64> {
    let mut values = [0; 3];
    for (value, input) in values.iter_mut().zip(&statement.inputs) {
        *value = code.registers.0[input.index()]?;
    }
    statement.action.evaluate(values)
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
mod tests {
    use super::*;
    use crate::addresses::Window;
    use crate::code::{Block, Origin, Registers, Transfer};

    /// Blocks that jump anywhere, each with a store. Most registers are written in one place, as compilers do.
    fn random_code(seed: u64) -> Code {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut registers = Registers(vec![Some(0), None, None, None, Some(1), Some(6)]);
        let variables = [(); 3].map(|()| registers.fresh());
        let count = rng.usize(2..7);
        let mut block = |number| {
            let mut statements = Vec::new();
            let (len, recent) =
                (rng.usize(1..7), |rng: &mut fastrand::Rng, registers: &Registers| {
                    let all = registers.0.len() as u32;
                    Register(if rng.bool() { all - rng.u32(1..3) } else { rng.u32(4..all) })
                });
            let stored = rng.usize(..len);
            for at in 0..len {
                let (action, sources) = match rng.u8(..8) {
                    _ if at == stored => {
                        (Action::Store(Transfer::new(Window::GENERIC, 0, 8, false)), 2)
                    }
                    0 | 1 => (Action::Add, 2),
                    2 => (Action::MultiplyAdd, 3),
                    3 => (Action::Not, 1),
                    4 => (Action::Index { is_signed: rng.bool() }, 3),
                    _ => (Action::Move, 1),
                };
                let mut inputs: Vec<_> =
                    (0..sources).map(|_| recent(&mut rng, &registers)).collect();
                inputs
                    .iter_mut()
                    .skip(2)
                    .for_each(|term| *term = [*term, Register::ZERO][rng.usize(..2)]);
                let output =
                    variables.get(rng.usize(..8)).copied().unwrap_or_else(|| registers.fresh());
                let outputs = if at == stored { Vec::new() } else { vec![output] };
                statements.push(Statement { action, inputs, outputs, origin: Origin::default() });
            }
            let successors = vec![(number + 1) % count.max(2), rng.usize(1..count)];
            let successors = successors.into_iter().map(|next: usize| next.max(1)).collect();
            Block {
                statements,
                ending: Ending::Branch(recent(&mut rng, &registers)),
                successors,
                ..Block::default()
            }
        };
        Code { blocks: (0..count).map(&mut block).collect(), registers, ..Code::default() }
    }

    /// The address and the value of its first stores.
    fn stores(code: &Code) -> Vec<[u64; 2]> {
        let mut values: Vec<_> =
            code.registers.0.iter().map(|constant| constant.unwrap_or(77)).collect();
        let (mut stores, mut block) = (Vec::new(), &code.blocks[0]);
        while stores.len() < 40 {
            for Statement { action, inputs, outputs, .. } in &block.statements {
                let sources =
                    [0, 1, 2].map(|at| inputs.get(at).map_or(0, |input| values[input.index()]));
                match action {
                    Action::Store(transfer) => {
                        stores.push([transfer.address(sources[0]), sources[1]])
                    }
                    pure => values[outputs[0].index()] = pure.evaluate(sources).unwrap(),
                }
            }
            let is_taken = matches!(block.ending, Ending::Branch(condition) if values[condition.index()] & 1 == 1);
            block = &code.blocks[block.successors[usize::from(is_taken)]];
        }
        stores
    }

    #[test]
    fn simplified_code_is_shorter_and_stores_the_same() {
        let len =
            |code: &Code| code.blocks.iter().map(|block| block.statements.len()).sum::<usize>();
        let (mut before, mut after) = (0, 0);
        for seed in 0..50_000 {
            let mut code = random_code(seed);
            let expected = stores(&code);
            before += len(&code);
            let flow = Flow::of(&mut code.blocks);
            simplify(&mut code, &flow);
            after += len(&code);
            assert_eq!(stores(&code), expected, "seed {seed}");
        }
        assert!(after < before * 4 / 5, "{after} of {before} statements are left");
    }
}
