// C = A·B, fast.
//
// This code is right already. Run it to see what it costs and what the goal is. Then rewrite it, so
// that a block shares tiles of A and B, and each thread keeps a small square of C in registers.

#include <cstddef>

constexpr size_t BLOCK = 16;

// Each thread computes one element of C, straight from global memory.
extern "C" __global__ void product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    const size_t row = blockIdx.y * BLOCK + threadIdx.y;
    const size_t column = blockIdx.x * BLOCK + threadIdx.x;
    if (row < m && column < n) {
        float sum = 0.0f;
        for (size_t i = 0; i < k; i++) {
            sum += a[row * k + i] * b[i * n + column];
        }
        c[row * n + column] = sum;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    const dim3 grid((n + BLOCK - 1) / BLOCK, (m + BLOCK - 1) / BLOCK), block(BLOCK, BLOCK);
    product<<<grid, block>>>(a, m * k, b, k * n, c, m * n, m, n, k);
    return cudaGetLastError();
}
#endif
