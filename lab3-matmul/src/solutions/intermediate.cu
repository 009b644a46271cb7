// C = A·B in plain float, with warp tiles, wide loads and a pipeline of asynchronous copies.
//
// A block owns 128×128 of C, a warp 32×128 of that, and a thread 8×16, as squares of 4×4. A warp's
// lanes stand 4×8, with their squares side by side.

#include <cuda_pipeline.h>

#include "given/edges.cuh"
#include "given/order.cuh"

// A thread's squares.
constexpr int DOWN = 2;
constexpr int ACROSS = 4;
// A block's warps stand one below another.
constexpr unsigned WARPS = 4;
constexpr unsigned THREADS = WARPS * WARP_SIZE;
// How far a thread's squares lie apart: past those of the whole warp.
constexpr unsigned ROW_GAP = 16;
constexpr unsigned COLUMN_GAP = 32;
// A block's part of C.
constexpr unsigned ROWS = WARPS * DOWN * ROW_GAP;
constexpr unsigned COLUMNS = ACROSS * COLUMN_GAP;
// How much of K a stage holds.
constexpr unsigned DEPTH = 16;
constexpr unsigned STAGES = 3;

// A thread's values of A and of B for one k.
struct alignas(16) Factors {
    float a[4 * DOWN], b[4 * ACROSS];
};

// Starts this thread's share of the copies of a tile. It starts at `corner`, in a matrix whose rows
// are `stride` long.
template <unsigned WIDTH>
__device__ __forceinline__ void fetch_tile(
    float (&tile)[DEPTH][WIDTH], const float* corner, size_t stride
) {
    const unsigned row = 4 * threadIdx.x / WIDTH, column = 4 * threadIdx.x % WIDTH;
#pragma unroll
    for (unsigned down = 0; down < DEPTH; down += 4 * THREADS / WIDTH) {
        __pipeline_memcpy_async(
            &tile[row + down][column], corner + (row + down) * stride + column, 16
        );
    }
}

// A and B both have K as their rows, in whole tiles: A is transposed.
extern "C" __global__ void __launch_bounds__(THREADS, 2) product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t steps
) {
    __shared__ __align__(16) float a_tiles[STAGES][DEPTH][ROWS];
    __shared__ __align__(16) float b_tiles[STAGES][DEPTH][COLUMNS];
    const size_t down = div_ceil(m, ROWS), across = div_ceil(n, COLUMNS);
    const size_t a_stride = down * ROWS, b_stride = across * COLUMNS;
    const TileIndex tile = tile_of_block(down, across);
    const size_t top = size_t(tile.row) * ROWS, left = size_t(tile.column) * COLUMNS;

    // A 16-byte load takes half the wavefronts if lanes read the same in twos. So lanes 0 and 1
    // share their columns, and lanes 0 and 2 their rows.
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE;
    const unsigned row = warp * DOWN * ROW_GAP + (lane / 16 * 2 + lane % 2) * 4;
    const unsigned column = lane / 2 % 8 * 4;

    const auto fetch = [&](size_t step, unsigned stage) {
        if (step < steps) {
            fetch_tile(a_tiles[stage], a + step * DEPTH * a_stride + top, a_stride);
            fetch_tile(b_tiles[stage], b + step * DEPTH * b_stride + left, b_stride);
        }
        // An empty group keeps the count that `__pipeline_wait_prior` goes by.
        __pipeline_commit();
    };
    Factors next;
    const auto load_next = [&](unsigned stage, unsigned depth) {
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            copy4(&next.a[4 * i], &a_tiles[stage][depth][row + i * ROW_GAP]);
        }
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            copy4(&next.b[4 * j], &b_tiles[stage][depth][column + j * COLUMN_GAP]);
        }
    };

#pragma unroll
    for (unsigned step = 0; step < STAGES - 1; step++) {
        fetch(step, step);
    }
    __pipeline_wait_prior(STAGES - 2);
    // Nobody may read the first stage before all threads' copies are in.
    __syncthreads();

    float sums[4 * DOWN][4 * ACROSS] = {};
    unsigned stage = 0, spare = STAGES - 1;
    load_next(stage, 0);
    for (size_t step = 0; step < steps; step++) {
        fetch(step + STAGES - 1, spare);
#pragma unroll
        for (unsigned depth = 0; depth < DEPTH; depth++) {
            // The factors run one k ahead of the products, also from one stage into the next.
            const Factors factors = next;
            if (depth + 1 < DEPTH) {
                load_next(stage, depth + 1);
            } else {
                __pipeline_wait_prior(STAGES - 2);
                // Nobody may read the next stage before all threads' copies are in. And whoever
                // passes here knows that all have finished reading this one, which the next step
                // refills.
                __syncthreads();
                spare = stage;
                if (step + 1 < steps) {
                    stage = stage + 1 == STAGES ? 0 : stage + 1;
                }
                load_next(stage, 0);
            }
#pragma unroll
            for (int i = 0; i < 4 * DOWN; i++) {
#pragma unroll
                for (int turn = 0; turn < 4 * ACROSS; turn++) {
                    // To and fro, so that each product shares a factor with the one before it. The
                    // hardware then keeps that factor at hand, and reads one register less.
                    const int j = i % 2 == 0 ? turn : 4 * ACROSS - 1 - turn;
                    sums[i][j] += factors.a[i] * factors.b[j];
                }
            }
        }
    }

    // A 16-byte store would tie four sums to four neighbouring registers. Stored singly, each can
    // live in another register bank than its factors, which the loop above gains more from.
#pragma unroll
    for (int i = 0; i < 4 * DOWN; i++) {
#pragma unroll
        for (int j = 0; j < 4 * ACROSS; j++) {
            const size_t c_row = top + row + i / 4 * ROW_GAP + i % 4;
            const size_t c_column = left + column + j / 4 * COLUMN_GAP + j % 4;
            if (c_row < m && c_column < n) {
                c[c_row * n + c_column] = sums[i][j];
            }
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "given/padding.cuh"

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, Take take
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    if (k == 0) {
        return cudaMemset(c, 0, m * n * sizeof(float));
    }
    const size_t down = div_ceil(m, ROWS), across = div_ceil(n, COLUMNS),
                 steps = div_ceil(k, DEPTH);
    Matrix<const float> left{a, m, k}, right{b, k, n};
    CHECK(padding::pad<true>(left, steps * DEPTH, down * ROWS, take));
    CHECK(padding::pad<false>(right, steps * DEPTH, across * COLUMNS, take));
    product<<<down * across, THREADS>>>(
        left.start, left.rows * left.columns, right.start, right.rows * right.columns, c, m * n, m,
        n, steps
    );
    return cudaGetLastError();
}
#endif
