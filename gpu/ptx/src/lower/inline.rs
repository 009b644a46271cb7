//! Puts a short function that only computes in place of its call.
//!
//! Unoptimised C++ calls a function for each `__popc`, `min` or `std::forward`, and a call costs as much as ten
//! operations. Such a function shows in no report, so nothing is lost.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use crate::code::{Action, Block, Code, Ending, Register, Statement};
use crate::syntax::{Function, Space};

/// The most instructions, and the most bytes of parameters.
const MAX_SIZE: usize = 40;

/// Whether it is worth lowering to find out. One that calls nothing also ends the recursion.
pub(super) fn is_short_leaf(function: &Function) -> bool {
    let Function { body: Some(body), variables, is_kernel: false, .. } = function else {
        return false;
    };
    [body.len(), variables.len(), function.names.len()].iter().all(|&size| size <= MAX_SIZE)
        && variables.iter().all(|one| one.space == Space::Parameter && one.bytes <= MAX_SIZE)
        && !body.iter().any(|instruction| instruction.opcode.starts_with("call"))
}

/// All its statements in order, if it has no branch and they only compute.
fn computation(code: &mut Code) -> Option<Vec<Statement>> {
    let (mut statements, mut next) = (Vec::new(), 0);
    loop {
        // A block that is reached again has no way out.
        let exit = Block { ending: Ending::Exit, ..Block::default() };
        let block = std::mem::replace(&mut code.blocks[next], exit);
        statements.extend(block.statements);
        match block.ending {
            Ending::Jump => next = block.successors[0],
            Ending::Return => break,
            _ => return None,
        }
    }
    let only_computes = |statement: &Statement| {
        statement.action.is_pure() && !statement.inputs.contains(&Register::FRAME)
    };
    statements.iter().all(only_computes).then_some(statements)
}

impl Builder {
    /// `None` if the `callee` has to be called.
    pub(super) fn inline(
        &mut self,
        mut callee: Code,
        inputs: &[Register],
        outputs: &[Register],
    ) -> Option<()> {
        let statements = computation(&mut callee)?;
        let mut renamed = FxHashMap::default();
        let mut own = |builder: &mut Self, register: Register| {
            *renamed.entry(register).or_insert_with(|| match callee.registers.0[register.index()] {
                Some(value) => builder.constant(value),
                None => builder.code.registers.fresh(),
            })
        };
        for (&parameter, &input) in callee.parameters.iter().zip(inputs) {
            let parameter = own(self, parameter);
            self.emit(Action::Move, vec![input], vec![parameter]);
        }
        for Statement { action, inputs, outputs, .. } in statements {
            let [inputs, outputs] =
                [inputs, outputs].map(|list| list.into_iter().map(|one| own(self, one)).collect());
            self.emit(action, inputs, outputs);
        }
        for (&result, &output) in callee.results.iter().zip(outputs) {
            let result = own(self, result);
            self.emit(Action::Move, vec![result], vec![output]);
        }
        Some(())
    }
}
