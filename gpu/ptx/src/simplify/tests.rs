//! Random code must store the same before and after it is simplified and unrolled.

use super::*;
use crate::addresses::Window;
use crate::code::{Block, Origin, Registers, Transfer};
use crate::unroll::unroll;

/// Blocks that jump anywhere, each with a store. Most registers are written in one place, as compilers do.
fn random_code(seed: u64) -> Code {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut registers = Registers(vec![Some(0), None, None, None, Some(1), Some(6)]);
    let variables = [(); 3].map(|()| registers.fresh());
    let count = rng.usize(2..7);
    let mut block = |number| {
        let mut statements = Vec::new();
        let (len, recent) = (rng.usize(1..7), |rng: &mut fastrand::Rng, registers: &Registers| {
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
            let mut inputs: Vec<_> = (0..sources).map(|_| recent(&mut rng, &registers)).collect();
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
    let mut blocks: Vec<_> = (0..count).map(&mut block).collect();
    // Some blocks become a loop that counts to 6, unless one of their own statements interferes.
    for number in (1..count - 1).filter(|_| rng.bool()) {
        let (counter, goes_on) = (variables[number % 3], registers.fresh());
        let statement = |action, inputs, output| Statement {
            action,
            inputs,
            outputs: vec![output],
            origin: Origin::default(),
        };
        let (one, six) = (Register(4), Register(5));
        blocks[number - 1].statements.push(statement(Action::Move, vec![Register::ZERO], counter));
        blocks[number].statements.push(statement(Action::Add, vec![counter, one], counter));
        blocks[number].statements.push(statement(
            Action::compute(|a, b, _| (a < b).into()),
            vec![counter, six],
            goes_on,
        ));
        (blocks[number].ending, blocks[number].successors[1]) = (Ending::Branch(goes_on), number);
    }
    Code { blocks, registers, ..Code::default() }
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
                Action::Store(transfer) => stores.push([transfer.address(sources[0]), sources[1]]),
                pure => values[outputs[0].index()] = pure.evaluate(sources).unwrap(),
            }
        }
        let is_taken =
            matches!(block.ending, Ending::Branch(condition) if values[condition.index()] & 1 == 1);
        block = &code.blocks[block.successors[usize::from(is_taken)]];
    }
    stores.truncate(40);
    stores
}

#[test]
fn simplified_code_is_shorter_and_stores_the_same() {
    let len = |code: &Code| code.blocks.iter().map(|block| block.statements.len()).sum::<usize>();
    let (mut before, mut after, mut unrolled) = (0, 0, 0);
    for seed in 0..50_000 {
        let mut code = random_code(seed);
        let expected = stores(&code);
        before += len(&code);
        let flow = Flow::of(&mut code.blocks);
        simplify(&mut code, &flow);
        after += len(&code);
        assert_eq!(stores(&code), expected, "seed {seed}");
        if unroll(&mut code, &flow) {
            unrolled += 1;
            let flow = Flow::of(&mut code.blocks);
            simplify(&mut code, &flow);
            assert_eq!(stores(&code), expected, "seed {seed}, unrolled");
        }
    }
    assert!(unrolled > 1000, "{unrolled}");
    assert!(after < before * 9 / 10, "{after} of {before} statements are left");
}
