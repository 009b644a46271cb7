// A pre-pass: a copy of a matrix, transposed or not, that is filled up to whole tiles. This is for
// host code.

#pragma once

#include "edges.cuh"
#include "scratch.cuh"

namespace padding {

// The side of the square that one block copies.
constexpr unsigned SIDE = 64;
constexpr unsigned THREADS = 256;
// The rows of the square that the block covers at once.
constexpr unsigned SWEEP = THREADS / SIDE;

// Fills `to` with `from` or its transpose, and with zeros beyond that.
template <bool TRANSPOSES> __global__ void copy(Matrix<const float> from, Matrix<float> to) {
    const unsigned across = div_ceil(to.columns, SIDE);
    const size_t top = size_t(blockIdx.x / across) * SIDE,
                 left = size_t(blockIdx.x % across) * SIDE;
    const unsigned y = threadIdx.x / SIDE, x = threadIdx.x % SIDE;

    const size_t from_top = TRANSPOSES ? left : top, from_left = TRANSPOSES ? top : left;
    float values[SIDE / SWEEP];
#pragma unroll
    for (unsigned i = 0; i < SIDE / SWEEP; i++) {
        values[i] = load_or_zero(from, from_top + i * SWEEP + y, from_left + x);
    }
    if constexpr (TRANSPOSES) {
        // The spare column puts a column's elements on different banks.
        __shared__ float square[SIDE][SIDE + 1];
#pragma unroll
        for (unsigned i = 0; i < SIDE / SWEEP; i++) {
            square[i * SWEEP + y][x] = values[i];
        }
        // Nobody may read a column before the owners of all its rows have filled them.
        __syncthreads();
#pragma unroll
        for (unsigned i = 0; i < SIDE / SWEEP; i++) {
            values[i] = square[x][i * SWEEP + y];
        }
    }
#pragma unroll
    for (unsigned i = 0; i < SIDE / SWEEP; i++) {
        if (to.has(top + i * SWEEP + y, left + x)) {
            to(top + i * SWEEP + y, left + x) = values[i];
        }
    }
}

// Replaces `matrix` by itself or its transpose, filled up with zeros to `rows`×`columns`.
template <bool TRANSPOSES>
cudaError_t pad(Matrix<const float>& matrix, size_t rows, size_t columns, Take take) {
    if (!TRANSPOSES && matrix.rows == rows && matrix.columns == columns) {
        return cudaSuccess;
    }
    float* padded;
    CHECK(take_array(take, rows * columns, &padded));
    const size_t blocks = div_ceil(rows, SIDE) * div_ceil(columns, SIDE);
    copy<TRANSPOSES><<<blocks, THREADS>>>(matrix, {padded, rows, columns});
    matrix = {padded, rows, columns};
    return cudaGetLastError();
}

}  // namespace padding
