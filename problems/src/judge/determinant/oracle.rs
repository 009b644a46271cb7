//! Determinants by Berkowitz's method, which neither divides nor looks for pivots.

/// The determinant of the `n`×`n` `matrix`, modulo `prime`.
///
/// It is the constant term of the characteristic polynomial, but for its sign. That polynomial is built
/// up for the top left corner of the matrix, which grows by a row and a column at a time.
pub fn determinant(matrix: &[u32], n: usize, prime: u32) -> u32 {
    let negated = |x: u32| (prime - x) % prime;
    // The coefficients of det(xI - corner), the highest power first.
    let mut polynomial = vec![1];
    for corner in 0..n {
        let row = |i: usize| &matrix[i * n..][..corner];
        // With the new row R, column C and diagonal entry d: 1, -d, -R·C, -R·corner·C, and so on.
        let mut factors = vec![1, negated(matrix[corner * n + corner])];
        let mut column: Vec<_> = (0..corner).map(|i| matrix[i * n + corner]).collect();
        for _ in 0..corner {
            factors.push(negated(dot(row(corner), &column, prime)));
            column = (0..corner).map(|i| dot(row(i), &column, prime)).collect();
        }
        factors.reverse();
        let convolved = (0..factors.len()).rev().map(|i| dot(&factors[i..], &polynomial, prime));
        polynomial = convolved.collect();
    }
    if n % 2 == 1 { negated(polynomial[n]) } else { polynomial[n] }
}

/// Over the length of the shorter of the two.
fn dot(a: &[u32], b: &[u32], prime: u32) -> u32 {
    let sum: u128 = a.iter().zip(b).map(|(&a, &b)| u128::from(a) * u128::from(b)).sum();
    (sum % u128::from(prime)) as u32
}
