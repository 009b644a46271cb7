// Small tiles. Every warp of a block works on the whole tile, and takes its own slabs of K straight
// from global memory.

#pragma once

#include "join.cuh"
#include "slabs.cuh"

namespace small {

constexpr unsigned MOST_WARPS = 8;

// The warps for which an SM has registers.
__host__ __device__ constexpr unsigned resident_warps(size_t rows, size_t columns) {
    return rows * columns <= 16 * 32 ? 16 : 8;
}

// `N` neighbours from (top, column) on, in rows that lie `gap` apart. What is beyond the edges stays
// as it is. `column` is a multiple of `N`.
template <int ROWS, int N>
__device__ __forceinline__ void load_rows(
    Wide<N> (&rows)[ROWS], Matrix<const float> matrix, size_t top, size_t column, int gap
) {
    if (matrix.is_aligned(N)) {
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            if (matrix.has(top + i * gap, column)) {
                rows[i] = reinterpret_cast<const Wide<N>&>(matrix(top + i * gap, column));
            }
        }
    } else {
#pragma unroll
        for (int at = 0; at < ROWS * N; at++) {
            if (matrix.has(top + at / N * gap, column + at % N)) {
                rows[at / N].values[at % N] = matrix(top + at / N * gap, column + at % N);
            }
        }
    }
}

// Does this block's piece, whose tile is 8·DOWN × 8·ACROSS.
template <int DOWN, int ACROSS>
__device__ __forceinline__ void product(
    const float* a, const float* b, float* c, float* partials, const Pieces& pieces
) {
    using Sums = WarpSums<DOWN, ACROSS>;
    extern __shared__ Wide<4> quads[];
    const Size size = pieces.size;
    const Piece piece = pieces.piece(blockIdx.x);
    const unsigned warp = threadIdx.x / WARP_SIZE, warps = blockDim.x / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE, g = lane / 4, t = lane % 4;
    const auto fetch = [&](size_t depth) {
        // Beyond the piece's end, nothing is loaded.
        const size_t top = depth < piece.end ? piece.top : size.m;
        Slab<DOWN, ACROSS> slab = {};
        load_rows(slab.a, {a, size.m, size.k}, top + g, depth + 4 * t, 8);
        load_rows(slab.b, {b, piece.end, size.n}, depth + 4 * t, piece.left + ACROSS * g, 1);
        return slab;
    };

    Sums own;
    size_t depth = piece.start + warp * SLAB;
    auto next = fetch(depth);
    while (depth < piece.end) {
        const auto slab = next;
        depth += warps * SLAB;
        // These loads travel while the products below are made.
        next = fetch(depth);
        own.add(slab);
    }

#pragma unroll
    for (int quad = 0; quad < Sums::QUADS; quad++) {
        const Wide<4> values = own.quad(quad);
        quads[(warp * Sums::QUADS + quad) * WARP_SIZE + lane] = values;
    }
    // Nobody may add up the warps' sums before all have stored theirs.
    __syncthreads();

    const auto [target, top, left] = pieces.target(blockIdx.x, c, partials);
    for (unsigned quad = warp; quad < Sums::QUADS; quad += warps) {
        Wide<4> total = {};
#pragma unroll
        for (unsigned other = 0; other < MOST_WARPS; other++) {
            if (other < warps) {
                const Wide<4> more = quads[(other * Sums::QUADS + quad) * WARP_SIZE + lane];
                total = total + more;
            }
        }
        store_inside(target, top + Sums::row(quad), left + Sums::column(quad), total);
    }
}

}  // namespace small
