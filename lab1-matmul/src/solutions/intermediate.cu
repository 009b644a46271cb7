// C = A·B for any size, with the host's side too.

#include <cstddef>

// The side of a block, in threads.
constexpr size_t BLOCK = 16;

// The blocks that cover `len` rows or columns.
__host__ __device__ constexpr size_t blocks_for(size_t len) {
    return (len + BLOCK - 1) / BLOCK;
}

// Each thread computes one element of C.
extern "C" __global__ void product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    // A grid's y ends at 65,535, which a tall C would pass. So blocks are numbered along x alone.
    const size_t row = blockIdx.x / blocks_for(n) * BLOCK + threadIdx.y;
    const size_t column = blockIdx.x % blocks_for(n) * BLOCK + threadIdx.x;

    // Both tests are needed: a column past the edge has the index of an element in the next row.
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

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the host. Any size may be 0.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k
) {
    // A grid cannot be empty.
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    float *device_a, *device_b, *device_c;
    CHECK(cudaMalloc(&device_a, m * k * sizeof(float)));
    CHECK(cudaMalloc(&device_b, k * n * sizeof(float)));
    CHECK(cudaMalloc(&device_c, m * n * sizeof(float)));
    CHECK(cudaMemcpy(device_a, a, m * k * sizeof(float), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_b, b, k * n * sizeof(float), cudaMemcpyHostToDevice));

    const dim3 grid(blocks_for(m) * blocks_for(n)), block(BLOCK, BLOCK);
    product<<<grid, block>>>(device_a, m * k, device_b, k * n, device_c, m * n, m, n, k);
    CHECK(cudaGetLastError());

    // The copy waits for the kernel.
    CHECK(cudaMemcpy(c, device_c, m * n * sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_a));
    CHECK(cudaFree(device_b));
    return cudaFree(device_c);
}
#endif
