//! The order of a function's blocks, and its loops.
//!
//! The emulator gathers the accesses of a warp's lanes by the loop iterations that they are in. The macros mark
//! those in Rust. In PTX only branches are left, so loops are found again as the cycles among the blocks.

use crate::code::{Block, Ending};

/// Deeper cycles count as part of the loop around them, which bounds the work here.
const MAX_DEPTH: usize = 32;

pub struct Loop {
    pub outer: Option<usize>,
    /// The block that starts each iteration.
    pub header: usize,
    /// The block before it, which runs once.
    pub preheader: usize,
    /// Whether every way into it leads through the preheader. A `goto` can make another.
    pub has_one_entry: bool,
}

pub struct Flow {
    /// The blocks that can run. Each comes after those that lead to it, unless that is by looping round, and a
    /// loop's blocks stand together.
    pub order: Vec<usize>,
    pub loops: Vec<Loop>,
    /// For each block, the innermost loop that holds it.
    pub loop_of: Vec<Option<usize>>,
}

impl Flow {
    /// Gives each loop a preheader, too.
    pub fn of(blocks: &mut Vec<Block>) -> Self {
        let reachable = reverse_postorder(blocks);
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for &block in &reachable {
            blocks[block].successors.iter().for_each(|&next| predecessors[next].push(block));
        }
        let mut flow =
            Self { order: Vec::new(), loops: Vec::new(), loop_of: vec![None; blocks.len()] };
        let mut search =
            Search { component: vec![0; blocks.len()], components: 0, predecessors, blocks };
        search.arrange(&reachable, None, 0, &mut flow);
        flow
    }

    /// A loop, and those around it.
    pub fn outwards(&self, from: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(from, |&inner| self.loops[inner].outer)
    }
}

fn reverse_postorder(blocks: &[Block]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; blocks.len()]);
    let mut path = vec![(0, blocks[0].successors.iter())];
    while let Some((block, successors)) = path.last_mut() {
        match successors.rfind(|&&next| !is_seen[next]) {
            Some(&next) => {
                is_seen[next] = true;
                path.push((next, blocks[next].successors.iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Kosaraju's search for strongly connected components, repeated within each without its first block.
struct Search<'a> {
    blocks: &'a mut Vec<Block>,
    predecessors: Vec<Vec<usize>>,
    /// For each block, the smallest component found so far that holds it.
    component: Vec<usize>,
    components: usize,
}

impl Search<'_> {
    /// Adds `members`, which are in reverse postorder and all of one component, to the order.
    fn arrange(&mut self, members: &[usize], outer: Option<usize>, depth: usize, flow: &mut Flow) {
        let Some(whole) = members.first().map(|&first| self.component[first]) else { return };
        let first_number = self.components + 1;
        let mut parts: Vec<Vec<usize>> = Vec::new();
        for &block in members {
            if self.component[block] == whole {
                self.claim_all_that_reach(block, whole);
                parts.push(Vec::new());
            }
            parts[self.component[block] - first_number].push(block);
            flow.loop_of[block] = outer;
        }
        for part in parts {
            let header = part[0];
            if part.len() == 1 && !self.blocks[header].successors.contains(&header) {
                flow.order.push(header);
                continue;
            }
            let this = Some(flow.loops.len());
            self.add_loop(&part, outer, flow);
            flow.loop_of[header] = this;
            self.component[header] = usize::MAX;
            if depth < MAX_DEPTH {
                self.arrange(&part[1..], this, depth + 1, flow);
            } else {
                part.iter().for_each(|&block| flow.loop_of[block] = this);
                flow.order.extend(&part[1..]);
            }
        }
    }

    fn claim_all_that_reach(&mut self, block: usize, whole: usize) {
        self.components += 1;
        let mut unvisited = vec![block];
        while let Some(block) = unvisited.pop() {
            if self.component[block] == whole {
                self.component[block] = self.components;
                unvisited.extend(&self.predecessors[block]);
            }
        }
    }

    fn add_loop(&mut self, members: &[usize], outer: Option<usize>, flow: &mut Flow) {
        let (header, preheader) = (members[0], self.blocks.len());
        let is_outside = |block: &usize| self.component[*block] != self.component[header];
        for &entry in self.predecessors[header].iter().filter(|block| is_outside(block)) {
            let successors = self.blocks[entry].successors.iter_mut();
            successors.filter(|next| **next == header).for_each(|next| *next = preheader);
        }
        let has_one_entry =
            !members[1..].iter().flat_map(|&block| &self.predecessors[block]).any(is_outside);
        self.blocks.push(Block {
            ending: Ending::Jump,
            successors: vec![header],
            ..Block::default()
        });
        flow.loop_of.push(outer);
        flow.order.extend([preheader, header]);
        flow.loops.push(Loop { outer, header, preheader, has_one_entry });
    }
}

/// Which blocks always run before which.
pub struct Dominators {
    /// For each block, the numbers that a walk of the dominator tree gives to it and to those below it.
    subtrees: Vec<std::ops::Range<usize>>,
}

impl Dominators {
    /// By the iteration of Cooper, Harvey and Kennedy.
    pub fn of(blocks: &[Block]) -> Self {
        let order = reverse_postorder(blocks);
        let mut rank = vec![0; blocks.len()];
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        // By rank, as all below.
        let mut parent = vec![None; order.len()];
        parent[0] = Some(0);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (from, &block) in order.iter().enumerate() {
                for to in blocks[block].successors.iter().map(|&next| rank[next]) {
                    let (mut a, mut b) = (from, parent[to].unwrap_or(from));
                    while a != b {
                        (a, b) = (a.min(b), parent[a.max(b)].unwrap_or(0));
                    }
                    has_changed |= parent[to].replace(a) != Some(a);
                }
            }
        }

        let parent_of = |node: usize| parent[node].unwrap_or(0);
        let mut size = vec![1; order.len()];
        (1..order.len()).rev().for_each(|node| size[parent_of(node)] += size[node]);
        let mut subtrees = vec![0..0; blocks.len()];
        let mut next_free = vec![0; order.len()];
        for (node, &block) in order.iter().enumerate() {
            let start = next_free[parent_of(node)];
            next_free[parent_of(node)] += size[node];
            next_free[node] = start + 1;
            subtrees[block] = start..start + size[node];
        }
        Self { subtrees }
    }

    /// Whether every way to `later` leads through `earlier`.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        self.subtrees[earlier].contains(&self.subtrees[later].start)
    }
}
