// C = A·B for any size, with the host's side too.

#include <cstddef>

// Each thread computes one element of C.
extern "C" __global__ void product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    // Your task: the product again, but the last blocks may now hang over the edges of C.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the host. Any size may be 0.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k
) {
    // Your task: copy A and B to the device, make room for C, launch enough blocks to cover it, and
    // copy it back.
#error TODO: write the host code
}
#endif
