//! The bookkeeping of split-K. A *piece* is a tile of C, with all of K or with a part of it.
//!
//! The sums of a whole tile go straight to C. Those of a part go to scratch memory, the *partials*,
//! which a second kernel must add up. With three whole tiles, and two that are split in two:
//!
//! ```text
//! piece      0  1  2    3  4    5  6
//! tile       0  1  2    3  4    3  4
//! K          all        first   second half
//! goes to    C          partials, one tile after another
//! ```
//!
//! Pieces that run together then read the same stretch of K, and share it in the L2 cache.

use warplab::prelude::*;

/// A part of K is a whole number of these steps, so that only the matrix's own end is ragged.
pub const STEP: usize = 32;

/// All the pieces of a product.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Pieces {
    /// M, N and K.
    pub size: [usize; 3],
    /// The rows and the columns of a tile.
    pub tile: [usize; 2],
    /// The tiles along the shorter side of C.
    pub breadth: usize,
    /// The tiles that keep all of K.
    pub whole: usize,
    /// The tiles that do not.
    pub split: usize,
    /// The parts of each of those.
    pub parts: usize,
    /// How much of K a part has. The last may have less.
    pub depth: usize,
}

/// The tile of C whose corner is `(top, left)`, summed over `start..end` of K.
#[device]
#[derive(Clone, Copy)]
pub struct Piece {
    pub top: usize,
    pub left: usize,
    pub start: usize,
    pub end: usize,
}

/// How many tiles cover C.
pub fn tiles([m, n, _]: [usize; 3], [rows, columns]: [usize; 2]) -> usize {
    m.div_ceil(rows) * n.div_ceil(columns)
}

impl Pieces {
    /// Splits the last `split` tiles into `parts` each, or into fewer if K is too short for that.
    /// Neither `parts` nor any size is 0.
    pub fn new(size @ [m, n, k]: [usize; 3], tile: [usize; 2], split: usize, parts: usize) -> Self {
        let depth = k.div_ceil(parts).next_multiple_of(STEP);
        let parts = k.div_ceil(depth);
        let split = if parts > 1 { split.min(tiles(size, tile)) } else { 0 };
        let breadth = m.div_ceil(tile[0]).min(n.div_ceil(tile[1]));
        Self { size, tile, breadth, whole: tiles(size, tile) - split, split, parts, depth }
    }

    /// The elements in the partials: `parts` rows, each of which holds all the split tiles.
    pub fn partials_len(&self) -> usize {
        self.parts * self.split * self.tile[0] * self.tile[1]
    }
}

#[device]
impl Pieces {
    pub fn count(&self) -> usize {
        self.whole + self.split * self.parts
    }

    /// The first row and column of a tile. Tiles are numbered along the shorter side of C first, so
    /// that those of a wave share as many rows of A and columns of B as they can.
    pub fn corner(&self, tile: usize) -> (usize, usize) {
        let (far, near) = divide(tile, self.breadth);
        let is_wide = self.size[0] <= self.breadth * self.tile[0];
        let (down, across) = if is_wide { (near, far) } else { (far, near) };
        (down * self.tile[0], across * self.tile[1])
    }

    pub fn piece(&self, number: usize) -> Piece {
        let k = self.size[2];
        let (tile, start, end) = if number < self.whole {
            (number, 0, k)
        } else {
            let (part, tile) = divide(number - self.whole, self.split);
            (self.whole + tile, part * self.depth, k.min((part + 1) * self.depth))
        };
        let (top, left) = self.corner(tile);
        Piece { top, left, start, end }
    }

    /// The matrix that takes the sums of piece `number`, and the row and the column at which they start.
    pub fn target(
        &self,
        number: usize,
        c: Global<f32>,
        partials: Global<f32>,
    ) -> (Global<f32, 2>, usize, usize) {
        let ([m, n, _], [rows, columns]) = (self.size, self.tile);
        if number < self.whole {
            let (top, left) = self.corner(number);
            (c.matrix(m, n), top, left)
        } else {
            let slot = number - self.whole;
            (partials.slice(slot * rows * columns..).matrix(rows, columns), 0, 0)
        }
    }
}

/// The quotient and the remainder. A GPU divides 32 bits several times faster than 64.
#[device]
pub fn divide(number: usize, by: usize) -> (usize, usize) {
    let (number, by) = (number as u32, (by as u32).max(1));
    ((number / by) as usize, (number % by) as usize)
}
