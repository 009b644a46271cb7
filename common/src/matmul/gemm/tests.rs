use super::*;

fn task() -> Gemm {
    Gemm::new(|_, _, _, _| unreachable!("the judge does not run the code"))
}

fn case(size: impl Into<Size>, values: Values, variant: &str) -> Case {
    Case::new(size.into(), values, 1).in_variant(Some(variant.to_owned()))
}

/// Whether the judge accepts, on every edge and in every variant, what `element` makes of α, the pairs
/// of factors in the stored matrices, and β·C.
fn accepts(element: impl Fn(f32, &[(f32, f32)], f32) -> f32) -> bool {
    let task = task();
    let is_right = |case: Case| {
        let input = Input::of(&case).unwrap();
        let (problem @ Problem { m, n, k, .. }, [a, b]) = (input.problem, input.stored());
        let c = (0..m * n).map(|at| {
            let (row, column) = (at / n, at % n);
            let factors = (0..k).map(|i| {
                let in_a = if problem.a_is_transposed { i * m + row } else { row * k + i };
                let in_b = if problem.b_is_transposed { column * k + i } else { i * n + column };
                (a[in_a], b[in_b])
            });
            element(problem.alpha, &factors.collect::<Vec<_>>(), input.kept(at) as f32)
        });
        task.judge(&case, &Answer::of(&c.collect::<Vec<_>>())).unwrap().is_none()
    };
    task.sizes().edges.iter().all(|size| {
        task.variants().iter().all(|variant| {
            task.values().into_iter().all(|values| is_right(case(size.clone(), values, variant)))
        })
    })
}

fn dot(factors: &[(f32, f32)]) -> f32 {
    factors.iter().map(|(a, b)| a * b).sum()
}

#[test]
fn alpha_may_scale_the_sum_or_each_term() {
    assert!(accepts(|alpha, factors, kept| alpha * dot(factors) + kept));
    assert!(accepts(|alpha, factors, kept| {
        factors.iter().rev().fold(kept, |sum, (a, b)| sum + alpha * a * b)
    }));
}

#[test]
fn a_lost_or_misplaced_scalar_fails() {
    assert!(!accepts(|_, factors, kept| dot(factors) + kept));
    assert!(!accepts(|alpha, factors, _| alpha * dot(factors)));
    assert!(!accepts(|alpha, factors, kept| alpha * (dot(factors) + kept)));
}

#[test]
fn a_ten_bit_mantissa_fails() {
    let rounded = |value: f32| f32::from_bits((value.to_bits() + (1 << 12)) & !0x1FFF);
    assert!(!accepts(|alpha, factors, kept| {
        alpha * factors.iter().map(|&(a, b)| rounded(a) * rounded(b)).sum::<f32>() + kept
    }));
}

#[test]
fn a_variant_may_leave_parts_out() {
    let problem = Problem::of(&case([1, 2, 3], Values::Random, "beta=0.5, tn")).unwrap();
    assert_eq!(
        problem.describe(),
        "α = 1, β = 0.5, A is transposed (stored as 3×1), and B is not transposed (stored as 3×2)"
    );
}

#[test]
fn a_variant_that_cannot_be_judged_is_refused() {
    for (variant, cause) in [
        ("", "is not NN"),
        ("NX", "`NX` is not NN"),
        ("alpha=nan", "finite"),
        ("beta=1e39", "finite"),
        ("alpha=0", "no product"),
        ("alpha=3e38", "could overflow"),
    ] {
        let error = task().vet(&case([2, 2, 64], Values::Random, variant)).unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}
