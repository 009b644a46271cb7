//! Removes the copies that carry a variable from one iteration of a loop to the next.
//!
//! Compilers write `i += 1` as `next = i + 1; carried = next;`, and start the loop with `i = carried`.

use rustc_hash::FxHashSet;

use crate::code::{Action, Code, Register};
use crate::flow::Flow;

/// A block, and a position among its statements.
type Place = (usize, usize);

/// Where each register is read and written.
struct Uses {
    reads: Vec<Vec<Place>>,
    writes: Vec<Vec<Place>>,
    predecessors: Vec<Vec<usize>>,
}

impl Uses {
    fn of(code: &Code, flow: &Flow) -> Self {
        let each_register = vec![Vec::new(); code.registers.0.len()];
        let predecessors = vec![Vec::new(); code.blocks.len()];
        let mut uses = Self { reads: each_register.clone(), writes: each_register, predecessors };
        for &number in &flow.order {
            let block = &code.blocks[number];
            block.reads().for_each(|(at, read)| uses.reads[read.index()].push((number, at)));
            for (at, statement) in block.statements.iter().enumerate() {
                statement.outputs.iter().for_each(|to| uses.writes[to.index()].push((number, at)));
            }
            block.successors.iter().for_each(|&next| uses.predecessors[next].push(number));
        }
        // The caller uses these, in no place of this function.
        for register in code.parameters.iter().chain(&code.results) {
            uses.reads[register.index()].clear();
            uses.writes[register.index()].clear();
        }
        uses
    }

    /// Whether `other` is written at a time when `steady`, which is written at `start`, is still to be read.
    fn interferes(&self, steady: Register, start: Place, other: Register) -> bool {
        let reads = &self.reads[steady.index()];
        let mut unvisited: Vec<_> = reads.iter().map(|&(block, _)| block).collect();
        // The blocks at whose end it is still needed.
        let mut passed_on = FxHashSet::default();
        while let Some(block) = unvisited.pop() {
            if block != start.0 {
                unvisited.extend(
                    self.predecessors[block].iter().filter(|&&from| passed_on.insert(from)),
                );
            }
        }
        self.writes[other.index()].iter().any(|&(block, at)| {
            let is_read_later = reads.iter().any(|&read| read.0 == block && read.1 > at);
            (is_read_later || passed_on.contains(&block)) && (block != start.0 || at > start.1)
        })
    }
}

pub fn coalesce(code: &mut Code, flow: &Flow, is_steady: &mut [bool]) {
    merge_with_source(code, flow, is_steady);
    write_in_place(code, flow);
    for block in &mut code.blocks {
        block
            .statements
            .retain(|done| !matches!(done.action, Action::Move) || done.inputs != done.outputs);
    }
}

/// Lets `i = carried` be a copy to itself.
fn merge_with_source(code: &mut Code, flow: &Flow, is_steady: &mut [bool]) {
    let uses = Uses::of(code, flow);
    for (from, reads) in (0..).map(Register).zip(&uses.reads) {
        let &[(block, at)] = &reads[..] else { continue };
        let Some(copy) = code.blocks[block].statements.get_mut(at) else { continue };
        let (Action::Move, &[to]) = (&copy.action, &copy.outputs[..]) else { continue };
        let is_sink = to == Register::SINK;
        if is_sink
            || is_steady[from.index()]
            || !is_steady[to.index()]
            || uses.interferes(to, (block, at), from)
        {
            continue;
        }
        copy.inputs[0] = to;
        is_steady[to.index()] = false;
        for &(block, at) in &uses.writes[from.index()] {
            let outputs = code.blocks[block].statements[at].outputs.iter_mut();
            outputs.filter(|output| **output == from).for_each(|output| *output = to);
        }
    }
}

/// Lets `next = i + 1; i = next` write `i` at once.
fn write_in_place(code: &mut Code, flow: &Flow) {
    let mut uses = Uses::of(code, flow);
    for from in (0..uses.reads.len() as u32).map(Register) {
        let (&[(block, made)], &[(other, copied)]) =
            (&uses.writes[from.index()][..], &uses.reads[from.index()][..])
        else {
            continue;
        };
        let statements = &mut code.blocks[block].statements;
        let is_copy =
            statements.get(copied).is_some_and(|copy| matches!(copy.action, Action::Move));
        if block != other || made >= copied || !is_copy || statements[made].outputs.len() != 1 {
            continue;
        }
        let to = statements[copied].outputs[0];
        let mut others = uses.reads[to.index()].iter().chain(&uses.writes[to.index()]);
        let is_own = !uses.writes[to.index()].is_empty();
        if is_own && !others.any(|&(other, at)| other == block && made < at && at < copied) {
            (statements[made].outputs[0], statements[copied].inputs[0]) = (to, to);
            uses.writes[to.index()].push((block, made));
        }
    }
}
