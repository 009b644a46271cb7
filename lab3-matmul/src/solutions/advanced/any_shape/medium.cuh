// Medium tiles: the warps stand side by side, and share steps of A and B in shared memory.

#pragma once

#include <cuda_pipeline.h>

#include "given/pieces.cuh"
#include "slabs.cuh"

namespace medium {

constexpr unsigned THREADS = 128, ROWS = 64, COLUMNS = 128;
// The blocks for which an SM has registers.
constexpr unsigned RESIDENT = 2;
constexpr unsigned STAGES = 3;

// The rows are padded, so that the loads of a slab have no bank conflicts.
struct alignas(16) Stage {
    float a[ROWS][STEP + 4], b[STEP][COLUMNS + 8];
};

// Starts to fill `WIDTH` of each row of `step` from (top, left) of a matrix on, `N` neighbours at a
// time. What is beyond the edges becomes zero.
template <int WIDTH, int N, int HEIGHT, int PITCH>
__device__ __forceinline__ void copy(
    float (&step)[HEIGHT][PITCH], Matrix<const float> matrix, size_t top, size_t left
) {
    constexpr unsigned SWEEP = N * THREADS / WIDTH;
    const unsigned column = N * threadIdx.x % WIDTH;
    const unsigned inside =
        left + column < matrix.columns ? min(size_t(HEIGHT), matrix.rows - top) : 0;
    unsigned row = N * threadIdx.x / WIDTH;
    // Unrolled whole, this loop would keep the address of every copy in registers.
#pragma unroll 4
    for (; row < inside; row += SWEEP) {
        __pipeline_memcpy_async(
            &step[row][column], &matrix(top + row, left + column), N * sizeof(float)
        );
    }
#pragma unroll 1
    for (const Wide<N> zeros = {}; row < HEIGHT; row += SWEEP) {
        reinterpret_cast<Wide<N>&>(step[row][column]) = zeros;
    }
}

// `copy`, in the widest accesses that the matrix allows.
template <int WIDTH, typename Step>
__device__ __forceinline__ void fetch(
    Step& step, Matrix<const float> matrix, size_t top, size_t left
) {
    if (matrix.is_aligned(4)) {
        copy<WIDTH, 4>(step, matrix, top, left);
    } else {
        copy<WIDTH, 1>(step, matrix, top, left);
    }
}

using Tile = float[ROWS][COLUMNS + 4];

// Copies what fits of `tile` to `target`, `N` neighbours at a time.
template <int N> __device__ __forceinline__ void store(Target target, const Tile& tile) {
    const unsigned column = N * threadIdx.x % COLUMNS;
#pragma unroll 4
    for (unsigned row = N * threadIdx.x / COLUMNS; row < ROWS; row += N * THREADS / COLUMNS) {
        const Wide<N> values = reinterpret_cast<const Wide<N>&>(tile[row][column]);
        store_inside(target.matrix, target.top + row, target.left + column, values);
    }
}

// Does this block's piece.
__device__ __forceinline__ void product(
    const float* a, const float* b, float* c, float* partials, const Pieces& pieces
) {
    constexpr int DOWN = ROWS / 8, ACROSS = 4;
    using Sums = WarpSums<DOWN, ACROSS>;
    extern __shared__ Stage stages[];
    const auto [m, n, k] = pieces.size;
    const auto [top, left, start, end] = pieces.piece(blockIdx.x);
    const unsigned column = threadIdx.x / WARP_SIZE * 8 * ACROSS, lane = threadIdx.x % WARP_SIZE;

    // The copies run ahead, so the first rounds only copy, and the last ones only multiply.
    constexpr size_t AHEAD = (STAGES - 1) * STEP;
    Sums own;
    unsigned stage = 0;
    for (size_t depth = start; depth < end + AHEAD; depth += STEP) {
        __pipeline_wait_prior(STAGES - 2);
        // Nobody may read the oldest stage before all threads' copies are in, or refill the one that
        // a slower warp still reads.
        __syncthreads();
        if (depth < end) {
            fetch<STEP>(stages[stage].a, {a, m, k}, top, depth);
            fetch<COLUMNS>(stages[stage].b, {b, k, n}, depth, left);
        }
        __pipeline_commit();
        stage = stage + 1 == STAGES ? 0 : stage + 1;

        const bool multiplies = left + column < n && depth >= start + AHEAD;
        const unsigned filled = multiplies ? min(STEP, end + AHEAD - depth) : 0;
#pragma unroll 1
        for (unsigned first = 0; first < filled; first += SLAB) {
            Slab<DOWN, ACROSS> slab;
#pragma unroll
            for (int i = 0; i < DOWN; i++) {
                // Made for pairs of halves, it moves floats too: a lane gets t, t + 4, .. of row g.
                const float* row = &stages[stage].a[8 * i + lane % 8][first + lane / 8 * 4];
                uint32_t bits[4];
                load_matrices(bits, reinterpret_cast<const uint32_t*>(row));
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    slab.a[i].values[j] = __uint_as_float(bits[j]);
                }
            }
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const float* row = stages[stage].b[first + 4 * i + lane % 4];
                slab.b[i] = reinterpret_cast<const Wide<4>&>(row[column + lane / 4 * ACROSS]);
            }
            own.add(slab);
        }
    }

    // The sums pass through shared memory, so that a warp stores neighbours even if rows are not
    // aligned. Nobody may overwrite a stage that a slower warp still reads.
    __syncthreads();
    Tile& tile = reinterpret_cast<Tile&>(stages[0]);
#pragma unroll
    for (int quad = 0; quad < Sums::QUADS; quad++) {
        const Wide<4> values = own.quad(quad);
        reinterpret_cast<Wide<4>&>(tile[Sums::row(quad)][column + Sums::column(quad)]) = values;
    }
    // Nobody may read a row before its owners have filled it.
    __syncthreads();
    const Target target = pieces.target(blockIdx.x, c, partials);
    if (target.matrix.is_aligned(4)) {
        store<4>(target, tile);
    } else {
        store<1>(target, tile);
    }
}

}  // namespace medium
