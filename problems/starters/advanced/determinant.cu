// Determinants modulo a prime. The statement is statements/determinant.md.

#include <cstddef>
#include <cstdint>

// Matrix `i` is the `n * n` entries from `matrices[i * n * n]` on, row by row.
extern "C" __global__ void eliminate(
    const unsigned* matrices, size_t matrices_len, unsigned* results, size_t results_len, size_t n,
    unsigned prime
) {
    // Your task: let the lanes of a warp load a matrix once, and eliminate in their registers. Any
    // pivot may be 0. Add parameters as you need them.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Sets `results[i]` to the determinant, modulo `prime`, of the `i`th of `count` matrices of
// `n`×`n`. `n` is from 0 to 32, `prime` is odd and below 2^30, and every entry is below `prime`.
// Both arrays are on the device.
extern "C" cudaError_t determinants(
    const unsigned* matrices, unsigned* results, size_t count, size_t n, unsigned prime
) {
    // Your task: launch it. The batch may be empty.
#error TODO: write the host code
}
#endif
