// Two ways to e^(iθ): on the special-function units, and on the FMA units.

#pragma once

#include <cmath>

#include "given/problem.cuh"

constexpr float PI = TAU / 2;
// 1.5·2²³. Floats this large are whole numbers, so adding it rounds, and leaves the whole number in
// the low bits. `rintf` would do too, but it queues for the same units as the sine.
constexpr float ROUNDER = 12582912.0f;

// The polynomial with these coefficients, lowest power first, at `x`.
template <int N> __device__ __forceinline__ float horner(const float (&coefficients)[N], float x) {
    float value = coefficients[N - 1];
#pragma unroll
    for (int power = N - 2; power >= 0; power--) {
        value = fmaf(value, x, coefficients[power]);
    }
    return value;
}

// The cosine and the sine from the special-function units, after taking off whole turns.
__device__ __forceinline__ float2 by_hardware(float angle) {
    const float turns = fmaf(angle, 1.0f / TAU, ROUNDER) - ROUNDER;
    const float rest = fmaf(turns, -TAU, angle);
    return {__cosf(rest), __sinf(rest)};
}

// The cosine and the sine from multiply-adds alone, after taking off whole `half_turns`. Each of
// those negates both, so the caller must pass one factor of its product through `flipped`.
__device__ __forceinline__ float2 by_polynomials(float angle, unsigned& half_turns) {
    // The minimax polynomials in θ² for sin θ / θ and for cos θ, within ±π/2. The sine is off by at
    // most 6e-7, and the cosine by 5e-8.
    constexpr float SINE[] = {0.9999966f, -0.16664828f, 8.306325e-3f, -1.836365e-4f};
    constexpr float COSINE[] = {
        0.99999994f, -0.49999905f, 4.1663585e-2f, -1.3853704e-3f, 2.31539e-5f
    };

    const float rounded = fmaf(angle, 1.0f / PI, ROUNDER);
    half_turns = __float_as_uint(rounded);
    const float rest = fmaf(rounded - ROUNDER, -PI, angle), square = rest * rest;
    return {horner(COSINE, square), rest * horner(SINE, square)};
}

// `value`, negated if `half_turns` is odd. A shift and an addition are one instruction.
__device__ __forceinline__ float flipped(float value, unsigned half_turns) {
    return __uint_as_float(__float_as_uint(value) + (half_turns << 31));
}
