//! The matrices of a case.

use common::{Case, Values};
use rayon::prelude::*;

/// A longer batch repeats itself, since the oracle is slow. No grid's stride divides this prime.
pub const MOST_DISTINCT: usize = 8191;

/// How a matrix is made. With a large prime, a random one almost never has a pivot of 0.
#[derive(Clone, Copy)]
pub enum Shape {
    Random,
    ShuffledTriangle,
    Sparse,
    LateZeroPivot,
    DependentRow,
    ZeroColumn,
    LargeEntries,
}

impl Shape {
    /// That of matrix `index`. Neighbours differ, and so do the matrices that share a warp.
    pub fn of(case: &Case, index: usize) -> Self {
        use Shape::*;
        let hard =
            [ShuffledTriangle, Sparse, LateZeroPivot, DependentRow, ZeroColumn, LargeEntries];
        if case.values == Values::Integers { hard[index % MOST_DISTINCT % 6] } else { Random }
    }

    /// To follow "the matrix".
    pub fn describe(self) -> &'static str {
        match self {
            Self::Random => "is random",
            Self::ShuffledTriangle => "is a triangular one with its rows shuffled",
            Self::Sparse => "is mostly zeros",
            Self::LateZeroPivot => "has a pivot that becomes 0 in the course of elimination",
            Self::DependentRow => "has a last row that is the sum of the others",
            Self::ZeroColumn => "has a column of zeros",
            Self::LargeEntries => "has entries just below the prime",
        }
    }
}

/// The distinct matrices that the batch starts with, each row by row.
pub fn distinct(case: &Case, prime: u32) -> Vec<Vec<u32>> {
    let count = case.size[0].min(MOST_DISTINCT);
    (0..count).into_par_iter().map(|index| matrix(case, index, prime)).collect()
}

fn matrix(case: &Case, index: usize, prime: u32) -> Vec<u32> {
    let (n, shape) = (case.size[1], Shape::of(case, index));
    let mut draws = (0..).map(|draw| case.bits(index as u64, draw));
    let mut below = |end: usize| draws.next().unwrap_or(0) as usize % end.max(1);
    let (p, special) = (prime as usize, below(n));

    let mut entry = |i: usize, j: usize| match shape {
        Shape::ShuffledTriangle if i > j => 0,
        Shape::ShuffledTriangle if i == j => 1 + below(p - 1),
        Shape::Sparse if below(n) >= 4 => 0,
        Shape::ZeroColumn if j == special => 0,
        Shape::LargeEntries => p - 1 - below(p.min(16)),
        _ => below(p),
    };
    let mut rows: Vec<Vec<_>> = (0..n).map(|i| (0..n).map(|j| entry(i, j)).collect()).collect();

    // Makes a row's first `width` entries the sums of those above them.
    let mut make_dependent = |row: usize, width: usize| {
        for j in 0..width {
            rows[row][j] = rows[..row].iter().map(|above| above[j]).sum::<usize>() % p;
        }
    };
    match shape {
        _ if n == 0 => {}
        Shape::LateZeroPivot => make_dependent(special, special + 1),
        Shape::DependentRow => make_dependent(n - 1, n),
        Shape::ShuffledTriangle => (1..n).for_each(|i| rows.swap(i, below(i + 1))),
        _ => {}
    }
    rows.into_iter().flatten().map(|entry| entry as u32).collect()
}
