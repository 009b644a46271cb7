// Powers modulo a number that is known only at run time.
//
// One kernel serves several kinds of arithmetic. Barrett's and Montgomery's each take three
// multiplications for a modular product, with constants that the host works out once.
//
// Each kind holds residues in a form of its own. `enter` brings any number into that form,
// `multiply` takes two that are in it, and `leave` gives the plain number below the modulus.

#include <cstddef>
#include <cstdint>

#include "given/modexp.cuh"

constexpr size_t THREADS = 256;

// Plain residues, and a division for each product.
struct Remainder {
    unsigned modulus;

    __device__ unsigned enter(unsigned x) const { return x % modulus; }

    __device__ unsigned multiply(unsigned a, unsigned b) const { return uint64_t(a) * b % modulus; }

    __device__ unsigned leave(unsigned x) const { return x; }
};

// Residues modulo a divisor: the modulus, shifted left until its top bit is set. The estimate and
// its corrections are Möller and Granlund's.
struct Barrett {
    // A GPU has a multiply-add for integers, but no multiply-subtract.
    unsigned minus_divisor;
    unsigned shift;
    // The low word of (2^64 - 1) / divisor. The high word is always 1.
    unsigned reciprocal;

    // `x` modulo the divisor, for an `x` whose high word is below the divisor.
    __device__ unsigned reduce(uint64_t x) const {
        const uint64_t estimate = (x >> 32) * reciprocal + x;
        const unsigned quotient = estimate >> 32, fraction = estimate;
        const unsigned rest = quotient * minus_divisor + unsigned(x);
        // The true rest may have a 33rd bit. The fraction tells when to subtract all the same.
        const unsigned less = rest + minus_divisor;
        return enter(less <= fraction ? less : rest);
    }

    // If `x` is below the divisor already, the difference wraps round and is the larger.
    __device__ unsigned enter(unsigned x) const { return min(x, x + minus_divisor); }

    __device__ unsigned multiply(unsigned a, unsigned b) const { return reduce(uint64_t(a) * b); }

    // Scaling a number and its divisor alike scales the remainder.
    __device__ unsigned leave(unsigned x) const { return reduce(uint64_t(x) << shift) >> shift; }
};

// Residues times R = 2^32, for an odd modulus.
struct Montgomery {
    unsigned modulus;
    // Its product with the modulus is 1 modulo R.
    unsigned inverse;
    // R² modulo the modulus.
    unsigned r_squared;

    // x / R modulo the modulus, for an `x` whose high word is below the modulus.
    __device__ unsigned reduce(uint64_t x) const {
        // This multiple of the modulus has the low word of `x`, so only the high words differ.
        const unsigned high = x >> 32, multiple = __umulhi(unsigned(x) * inverse, modulus);
        return high < multiple ? high - multiple + modulus : high - multiple;
    }

    __device__ unsigned enter(unsigned x) const { return multiply(x, r_squared); }

    __device__ unsigned multiply(unsigned a, unsigned b) const { return reduce(uint64_t(a) * b); }

    __device__ unsigned leave(unsigned x) const { return reduce(x); }
};

// Montgomery's form for a modulus below R / 4. A residue may then be up to twice the modulus, so no
// product needs a correction.
struct Lazy {
    Montgomery exact;
    unsigned minus_inverse;

    __device__ unsigned enter(unsigned x) const { return multiply(x, exact.r_squared); }

    // This adds the multiple that makes the low word 0, so that nothing can go below zero.
    __device__ unsigned multiply(unsigned a, unsigned b) const {
        const uint64_t x = uint64_t(a) * b;
        const unsigned times = unsigned(x) * minus_inverse;
        return (x + uint64_t(times) * exact.modulus) >> 32;
    }

    __device__ unsigned leave(unsigned x) const { return exact.leave(x); }
};

// Each thread computes one power, and takes its exponent two bits at a time.
//
// With one bit at a time, a warp would multiply at nearly every bit, since some lane has a 1 there.
// This way it multiplies half as often, and all lanes do the same.
template <typename Modular>
__global__ void raise_all(
    const unsigned* bases, const unsigned* exponents, unsigned* powers, size_t len, Modular modular
) {
    const size_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= len) {
        return;
    }
    const unsigned one = modular.enter(1), base = modular.enter(bases[i]), exponent = exponents[i];
    const unsigned square = modular.multiply(base, base), cube = modular.multiply(square, base);
    // An array of the four would be indexed at run time, and so lie in local memory.
    const auto factor = [&](int digit) {
        const bool low_bit = exponent & (1u << 2 * digit), high_bit = exponent & (2u << 2 * digit);
        const unsigned lower = low_bit ? base : one, upper = low_bit ? cube : square;
        return high_bit ? upper : lower;
    };

    unsigned power = factor(15);
#pragma unroll
    for (int digit = 14; digit >= 0; digit--) {
        power = modular.multiply(power, power);
        power = modular.multiply(power, power);
        power = modular.multiply(power, factor(digit));
    }
    powers[i] = modular.leave(power);
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

Barrett barrett_for(unsigned modulus) {
    unsigned shift = 0;
    while (modulus << shift < 1u << 31) {
        shift++;
    }
    const unsigned divisor = modulus << shift;
    return {-divisor, shift, unsigned(UINT64_MAX / divisor)};
}

Montgomery montgomery_for(unsigned modulus) {
    // An odd number is its own inverse in the lowest 3 bits. Each of Newton's steps doubles that.
    unsigned inverse = modulus;
    for (int step = 0; step < 4; step++) {
        inverse *= 2 - modulus * inverse;
    }
    const uint64_t r = (uint64_t(1) << 32) % modulus;
    return {modulus, inverse, unsigned(r * r % modulus)};
}

// Sets `powers[i]` to `bases[i]` to the power of `exponents[i]`, modulo `modulus`. All three arrays
// are on the device, and have `len` elements.
extern "C" cudaError_t modexp(
    const unsigned* bases, const unsigned* exponents, unsigned* powers, size_t len,
    unsigned modulus, Method method
) {
    if (len == 0) {
        return cudaSuccess;
    }
    const auto launch = [&](auto modular) {
        const size_t blocks = (len + THREADS - 1) / THREADS;
        raise_all<<<blocks, THREADS>>>(bases, exponents, powers, len, modular);
        return cudaGetLastError();
    };
    if (method == Method::Remainder) {
        return launch(Remainder{modulus});
    }
    if (method == Method::Barrett) {
        return launch(barrett_for(modulus));
    }
    const Montgomery exact = montgomery_for(modulus);
    return modulus < 1u << 30 ? launch(Lazy{exact, -exact.inverse}) : launch(exact);
}
#endif
