// Adds up the parts of the split tiles, in a fixed order.

#pragma once

#include "given/pieces.cuh"

__device__ inline Wide<4> operator+(Wide<4> a, const Wide<4>& b) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        a.values[i] += b.values[i];
    }
    return a;
}

namespace join {

constexpr unsigned THREADS = 256;
// The loads that a thread has under way at once.
constexpr unsigned BATCH = 4;
// With more rows, a row of a block would read less than a cache line of each part.
constexpr size_t MOST_ROWS = 32;

// Each column of a block takes four neighbours of a tile, and its rows share the parts.
__device__ inline void add_up(const float* partials, float* c, const Pieces& pieces) {
    __shared__ Wide<4> sums[THREADS];
    const unsigned rows = pieces.rows, columns = pieces.columns;
    const Matrix<const float> parts{partials, pieces.parts, pieces.split * rows * columns};
    const unsigned at = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    const bool is_inside = at < parts.columns;

    Wide<4> total = {};
    for (size_t first = threadIdx.y * BATCH; is_inside && first < parts.rows;
         first += blockDim.y * BATCH) {
        Wide<4> values[BATCH] = {};
#pragma unroll
        for (unsigned i = 0; i < BATCH; i++) {
            if (first + i < parts.rows) {
                values[i] = reinterpret_cast<const Wide<4>&>(parts(first + i, at));
            }
        }
        total = total + ((values[0] + values[1]) + (values[2] + values[3]));
    }
    if (blockDim.y > 1) {
        sums[threadIdx.y * blockDim.x + threadIdx.x] = total;
        // The first row may not add up the others' sums before they are stored.
        __syncthreads();
    }

    if (is_inside && threadIdx.y == 0) {
        for (unsigned other = 1; other < blockDim.y; other++) {
            const Wide<4> more = sums[other * blockDim.x + threadIdx.x];
            total = total + more;
        }
        const auto [top, left] = pieces.corner(pieces.whole + at / (rows * columns));
        store_inside(
            {c, pieces.size.m, pieces.size.n}, top + at / columns % rows, left + at % columns, total
        );
    }
}

}  // namespace join
