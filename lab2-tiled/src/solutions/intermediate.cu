// C = A·B through shared tiles, for any size.

#include <cstddef>

constexpr size_t TILE = 16;

// The tiles that cover `len` rows or columns.
__host__ __device__ constexpr size_t tiles_for(size_t len) {
    return (len + TILE - 1) / TILE;
}

// Each thread computes one element of C, and each block one tile of it.
extern "C" __global__ void tiled_product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];

    // A grid's y ends at 65,535, which a tall C would pass. So blocks are numbered along x alone.
    const unsigned tx = threadIdx.x, ty = threadIdx.y;
    const size_t row = blockIdx.x / tiles_for(n) * TILE + ty;
    const size_t column = blockIdx.x % tiles_for(n) * TILE + tx;

    // A thread outside C stays in the loop: it fills slots for the others, and they wait for it.
    float sum = 0.0f;
    for (size_t start = 0; start < k; start += TILE) {
        // Beyond a matrix's edge a slot gets zero, which adds nothing to any sum.
        const size_t a_column = start + tx, b_row = start + ty;
        a_tile[ty][tx] = row < m && a_column < k ? a[row * k + a_column] : 0.0f;
        b_tile[ty][tx] = b_row < k && column < n ? b[b_row * n + column] : 0.0f;
        // Nobody may read a slot before its owner has filled it.
        __syncthreads();

        for (size_t i = 0; i < TILE; i++) {
            sum += a_tile[ty][i] * b_tile[i][tx];
        }
        // Nobody may refill a slot while a slower thread still reads it.
        __syncthreads();
    }
    if (row < m && column < n) {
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

    const dim3 grid(tiles_for(m) * tiles_for(n)), block(TILE, TILE);
    tiled_product<<<grid, block>>>(device_a, m * k, device_b, k * n, device_c, m * n, m, n, k);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(c, device_c, m * n * sizeof(float), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_a));
    CHECK(cudaFree(device_b));
    return cudaFree(device_c);
}
#endif
