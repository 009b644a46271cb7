// C = A·B for bytes. The statement is statements/int8-matmul.md.

#include <cstddef>
#include <cstdint>

extern "C" __global__ void product(
    const int8_t* a, size_t a_len, const int8_t* b, size_t b_len, int* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    // Your task: a product with shared tiles and register tiles, whose multiply-adds are `__dp4a`.
    // That needs words of four neighbours along K: make B's with `__byte_perm`.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0.
extern "C" cudaError_t matmul(
    const int8_t* a, const int8_t* b, int* c, size_t m, size_t n, size_t k
) {
    // Your task: launch it. Rows start at multiples of 4 bytes only if 4 divides `k` and `n`.
#error TODO: write the host code
}
#endif
