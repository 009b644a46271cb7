// C = A·B through shared tiles, for sizes that are multiples of the tile.

#include <cstddef>

constexpr unsigned TILE = 16;

// Each thread computes one element of C, and each block one tile of it.
extern "C" __global__ void tiled_product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t n,
    size_t k
) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];

    const unsigned tx = threadIdx.x, ty = threadIdx.y;
    const size_t row = blockIdx.y * TILE + ty;
    const size_t column = blockIdx.x * TILE + tx;

    float sum = 0.0f;
    for (size_t start = 0; start < k; start += TILE) {
        a_tile[ty][tx] = a[row * k + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        // Nobody may read a slot before its owner has filled it.
        __syncthreads();

        for (unsigned i = 0; i < TILE; i++) {
            sum += a_tile[ty][i] * b_tile[i][tx];
        }
        // Nobody may refill a slot while a slower thread still reads it.
        __syncthreads();
    }
    c[row * n + column] = sum;
}
