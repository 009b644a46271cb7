//! The scalars and transpositions of a product, and how `--variant` spells them.

use anyhow::{Context, Result, bail, ensure};

use crate::Case;

/// What is asked for: C = α·op(A)·op(B) + β·C, where op(A) is M×K, op(B) is K×N and C is M×N.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Problem {
    /// The rows of C.
    pub m: usize,
    /// The columns of C.
    pub n: usize,
    /// The terms of each sum.
    pub k: usize,
    /// The factor of the product. It is never 0.
    pub alpha: f32,
    /// The factor of what C held. If it is 0, C must not be read.
    pub beta: f32,
    /// Whether op(A) is the transpose of A, so that A is stored as K×M and not as M×K.
    pub a_is_transposed: bool,
    /// Whether op(B) is the transpose of B, so that B is stored as N×K and not as K×N.
    pub b_is_transposed: bool,
}

/// Each pair of transpositions with: the plain product; α alone, and no integer; both scalars.
pub(super) fn variants() -> Vec<String> {
    let scalars = ["alpha=1,beta=0", "alpha=-0.3,beta=0", "alpha=2,beta=-3"];
    scalars
        .into_iter()
        .flat_map(|scalars| ["NN", "TN", "NT", "TT"].map(|pair| format!("{pair},{scalars}")))
        .collect()
}

impl Problem {
    /// The problem of a case. What its variant leaves out is as in the plain product.
    pub(super) fn of(case: &Case) -> Result<Self> {
        let [m, n, k] = case.size.extents();
        let mut problem =
            Self { m, n, k, alpha: 1.0, beta: 0.0, a_is_transposed: false, b_is_transposed: false };
        for part in case.variant.iter().flat_map(|variant| variant.split(',')) {
            problem.set(part.trim())?;
        }
        ensure!(problem.alpha != 0.0, "with alpha=0 there is no product to check");
        Ok(problem)
    }

    fn set(&mut self, part: &str) -> Result<()> {
        let number = |text: &str| {
            let value = text.parse().ok().filter(|value: &f32| value.is_finite());
            value.with_context(|| format!("`{part}` does not give a finite f32"))
        };
        let lowercase = part.to_ascii_lowercase();
        match (lowercase.split_once('='), lowercase.as_bytes()) {
            (Some(("alpha", text)), _) => self.alpha = number(text)?,
            (Some(("beta", text)), _) => self.beta = number(text)?,
            (None, [a @ (b'n' | b't'), b @ (b'n' | b't')]) => {
                (self.a_is_transposed, self.b_is_transposed) = (*a == b't', *b == b't');
            }
            _ => bail!(
                "`{part}` is not NN, NT, TN, TT, alpha=NUMBER or beta=NUMBER; write a variant as `NT,alpha=2,beta=-3`"
            ),
        }
        Ok(())
    }

    /// In the manual's terms, for a report.
    pub(super) fn describe(&self) -> String {
        let Self { m, n, k, alpha, beta, .. } = *self;
        let stored = |name, is_transposed, rows, columns| match is_transposed {
            true => format!("{name} is transposed (stored as {columns}×{rows})"),
            false => format!("{name} is not transposed (stored as {rows}×{columns})"),
        };
        let (a, b) =
            (stored("A", self.a_is_transposed, m, k), stored("B", self.b_is_transposed, k, n));
        format!("α = {alpha}, β = {beta}, {a}, and {b}")
    }
}
