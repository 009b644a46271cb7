// C = A·B through shared tiles, for sizes that are multiples of the tile.
//
// A is m×k and B is k×n, both row-major. The course launches:
//
//     tiled_product<<<dim3(n / TILE, m / TILE), dim3(TILE, TILE)>>>(…);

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
        // Your task, for the tiles that begin at column `start` of A and at row `start` of B:
        //   1. Copy one element of A into `a_tile[ty][tx]`, and one of B into `b_tile[ty][tx]`.
        //   2. Add the products of row `ty` of `a_tile` and column `tx` of `b_tile` to `sum`.
        //   3. Call `__syncthreads()` wherever a thread must wait for the others.
#error TODO: fill the tiles, and multiply them
    }
    c[row * n + column] = sum;
}
