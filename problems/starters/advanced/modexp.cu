// Powers modulo a number that is known only at run time. The statement is statements/modexp.md.

#include <cstddef>
#include <cstdint>

#include "given/modexp.cuh"

constexpr size_t THREADS = 256;

// Each thread computes one power, with a division for each product. It is right, and slow.
extern "C" __global__ void raise(
    const unsigned* bases, size_t bases_len, const unsigned* exponents, size_t exponents_len,
    unsigned* powers, size_t powers_len, unsigned modulus
) {
    const size_t i = blockIdx.x * THREADS + threadIdx.x;
    if (i < powers_len) {
        const unsigned base = bases[i], exponent = exponents[i];
        unsigned power = 1;
        for (int bit = 31; bit >= 0; bit--) {
            power = uint64_t(power) * power % modulus;
            if (exponent & (1u << bit)) {
                power = uint64_t(power) * base % modulus;
            }
        }
        powers[i] = power;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Sets `powers[i]` to `bases[i]` to the power of `exponents[i]`, modulo `modulus`. All three arrays
// are on the device, and have `len` elements.
extern "C" cudaError_t modexp(
    const unsigned* bases, const unsigned* exponents, unsigned* powers, size_t len,
    unsigned modulus, Method method
) {
    if (len == 0) {
        return cudaSuccess;
    }
    const size_t blocks = (len + THREADS - 1) / THREADS;
    // Your task: the same powers in two more ways, with no `/` or `%` by the modulus in their
    // kernels. Work out each method's constants here, on the host, and pass them in.
    switch (method) {
        case Method::Remainder:
            raise<<<blocks, THREADS>>>(bases, len, exponents, len, powers, len, modulus);
            break;
        case Method::Barrett:
#error TODO: the reduction of Barrett, for any modulus from 1 on
            break;
        case Method::Montgomery:
#error TODO: the reduction of Montgomery, for any odd modulus
            break;
    }
    return cudaGetLastError();
}
#endif
