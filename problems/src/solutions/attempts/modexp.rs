//! Powers by the textbook's reductions, a bit at a time.

use common::attempt::Attempt;
use common::attempt::Verdict::{self, Fails, Passes};
use warplab::emulator::Kind::WrongResult;
use warplab::prelude::*;

use crate::given::modexp::Method;
use crate::judge::modexp::judge;

const THREADS: usize = 32;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    NoCorrection,
    NarrowRemainder,
    LostCarry,
    StaysInForm,
    UnreducedOne,
}

/// Both reductions as they are usually given: Barrett's with a reciprocal of 64 bits, and Montgomery's
/// with a sum of 65.
#[kernel]
fn raise(
    bases: Global<u32>,
    exponents: Global<u32>,
    mut powers: Global<u32>,
    n: u64,
    negated_inverse: u32,
    is_montgomery: bool,
    flaw: Flaw,
) {
    let reduce = |x: u64| {
        let rest = if is_montgomery {
            let multiple = u64::from((x as u32).wrapping_mul(negated_inverse)) * n;
            let (sum, carry) = x.overflowing_add(multiple);
            u64::from(carry && flaw != Flaw::LostCarry) << 32 | sum >> 32
        } else {
            let rest = x - ((u128::from(x) * u128::from(u64::MAX / n)) >> 64) as u64 * n;
            if flaw == Flaw::NarrowRemainder { rest % (1 << 32) } else { rest }
        };
        (if rest >= n && flaw != Flaw::NoCorrection { rest - n } else { rest }) % (1 << 32)
    };
    let enter = |x: u32| (u64::from(x) << if is_montgomery { 32 } else { 0 }) % n;

    let i = block_idx().x * THREADS + thread_idx().x;
    if i < powers.len() {
        let (mut square, mut exponent) = (enter(bases[i]), exponents[i]);
        let mut power = if flaw == Flaw::UnreducedOne && !is_montgomery { 1 } else { enter(1) };
        while exponent > 0 {
            power = if exponent % 2 == 1 { reduce(power * square) } else { power };
            (square, exponent) = (reduce(square * square), exponent / 2);
        }
        let leaves_form = is_montgomery && flaw != Flaw::StaysInForm;
        powers[i] = (if leaves_form { reduce(power) } else { power }) as u32;
    }
}

fn attempt(name: &'static str, flaw: Flaw, verdict: Verdict) -> Attempt {
    let task = judge(move |bases, exponents, powers, modulus, method| {
        let launch = Launch::new(powers.len() / THREADS + 1, THREADS);
        let negated_inverse = modulus.wrapping_pow(u32::MAX).wrapping_neg();
        let is_montgomery = method == Method::Montgomery;
        let n = modulus.into();
        raise(launch, bases, exponents, powers, n, negated_inverse, is_montgomery, flaw)
    });
    Attempt::judged("modexp", name, task, verdict)
}

pub fn all() -> Vec<Attempt> {
    vec![
        attempt("textbook-reductions", Flaw::None, Passes),
        attempt("no-correction", Flaw::NoCorrection, Fails(WrongResult, "which is")),
        attempt(
            "remainder-in-32-bits",
            Flaw::NarrowRemainder,
            Fails(WrongResult, "mod 4000000007"),
        ),
        attempt("sum-in-64-bits", Flaw::LostCarry, Fails(WrongResult, "mod 4294967291")),
        attempt(
            "never-leaves-the-form",
            Flaw::StaysInForm,
            Fails(WrongResult, "still in Montgomery's form"),
        ),
        attempt(
            "power-0-is-always-1",
            Flaw::UnreducedOne,
            Fails(WrongResult, "^0 mod 1: it is not reduced"),
        ),
    ]
}
