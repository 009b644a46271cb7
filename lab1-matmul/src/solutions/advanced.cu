// C = α·op(A)·op(B) + β·C, with coalesced loads in every transposition.
//
// A warp covers two rows and 16 columns of C. So it loads only two elements of A at a time, however
// A is stored, but 16 of B, which are neighbours only if B is not transposed. A transposed B is
// therefore copied first. That copy is uncoalesced too, but it reads B once, where the product
// reads it M times.

#include <cstddef>

// The side of a block, in threads.
constexpr size_t BLOCK = 16;

// How far the index moves for one step down a column of a matrix, and for one step along a row.
struct Strides {
    size_t down, across;
};

struct Position {
    size_t row, column;
};

// The blocks that cover `len` rows or columns.
__host__ __device__ constexpr size_t blocks_for(size_t len) {
    return (len + BLOCK - 1) / BLOCK;
}

// This thread's element of a matrix. Neighbouring lanes get neighbouring columns. A grid's y ends
// at 65,535, so blocks are numbered along x.
__device__ Position position(size_t columns) {
    const size_t across = blocks_for(columns);
    return {blockIdx.x / across * BLOCK + threadIdx.y, blockIdx.x % across * BLOCK + threadIdx.x};
}

// Fills the `rows`×`columns` matrix `to` with the transpose of `from`.
__global__ void transpose(const float* from, float* to, size_t rows, size_t columns) {
    const auto [row, column] = position(columns);
    if (row < rows && column < columns) {
        to[row * columns + column] = from[column * rows + row];
    }
}

// Each thread computes one element of C. A may have either layout, but B must be `k`×`n`.
__global__ void scaled_product(
    float alpha, const float* a, Strides a_strides, const float* b, float beta, float* c, size_t m,
    size_t n, size_t k
) {
    const auto [row, column] = position(n);
    if (row < m && column < n) {
        float sum = 0.0f;
        for (size_t i = 0; i < k; i++) {
            sum += a[row * a_strides.down + i * a_strides.across] * b[i * n + column];
        }
        // Multiplying by 0 would not clear a NaN in C.
        const float kept = beta == 0.0f ? 0.0f : beta * c[row * n + column];
        c[row * n + column] = alpha * sum + kept;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three matrices are row-major and on the device, and any of the sizes may be 0.
//
// A is stored as `m`×`k`, or as `k`×`m` if it is transposed. B is stored as `k`×`n`, or as `n`×`k`.
// C is `m`×`n`. If `beta` is 0, C holds rubbish and must not be read.
extern "C" cudaError_t gemm(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, float alpha, float beta,
    bool a_is_transposed, bool b_is_transposed
) {
    // A grid cannot be empty.
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    const Strides a_strides = a_is_transposed ? Strides{1, m} : Strides{k, 1};
    const dim3 grid(blocks_for(m) * blocks_for(n)), block(BLOCK, BLOCK);
    if (!b_is_transposed || k == 0) {
        scaled_product<<<grid, block>>>(alpha, a, a_strides, b, beta, c, m, n, k);
        return cudaGetLastError();
    }

    float* op_b;
    CHECK(cudaMalloc(&op_b, k * n * sizeof(float)));
    transpose<<<blocks_for(k) * blocks_for(n), block>>>(b, op_b, k, n);
    CHECK(cudaGetLastError());
    scaled_product<<<grid, block>>>(alpha, a, a_strides, op_b, beta, c, m, n, k);
    CHECK(cudaGetLastError());
    // Launches only queue work, and the product needs `op_b` until it has run.
    CHECK(cudaDeviceSynchronize());
    return cudaFree(op_b);
}
#endif
