// Plain multiply-adds, for a product with a few rows or a few columns. A block's threads stand along
// N, then K, then M, so that a warp reads neighbours of whichever matrix is the large one.

#pragma once

#include "given/pieces.cuh"

namespace vectors {

constexpr size_t THREADS = 256;

// The blocks for which an SM has registers.
__host__ __device__ constexpr unsigned resident_blocks(size_t rows, size_t columns) {
    return rows * columns == 16 ? 2 : 3;
}

// Does this block's piece. Each side of the block is a power of two.
template <int ROWS, int COLUMNS>
__device__ __forceinline__ void product(
    const float* a, const float* b, float* c, float* partials, const Pieces& pieces
) {
    // The terms of each sum whose factors a thread has under way at once.
    constexpr int SUMS = ROWS * COLUMNS, BATCH = SUMS == 1 ? 8 : 4;
    extern __shared__ float sums[];
    const auto [m, n, k] = pieces.size;
    const Piece piece = pieces.piece(blockIdx.x);
    const unsigned x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;

    float own[SUMS] = {};
    for (size_t first = piece.start + y; first < piece.end; first += BATCH * blockDim.y) {
        float from_a[BATCH][ROWS] = {}, from_b[BATCH][COLUMNS] = {};
#pragma unroll
        for (int term = 0; term < BATCH; term++) {
            // Beyond the edges a thread takes the last line again. Those sums never reach C.
            if (const size_t depth = first + term * blockDim.y; depth < piece.end) {
#pragma unroll
                for (int i = 0; i < ROWS; i++) {
                    from_a[term][i] = a[min(piece.top + z + i * blockDim.z, m - 1) * k + depth];
                }
#pragma unroll
                for (int j = 0; j < COLUMNS; j++) {
                    from_b[term][j] = b[depth * n + min(piece.left + x + j * blockDim.x, n - 1)];
                }
            }
        }
#pragma unroll
        for (int at = 0; at < BATCH * SUMS; at++) {
            own[at % SUMS] +=
                from_a[at / SUMS][at % SUMS / COLUMNS] * from_b[at / SUMS][at % COLUMNS];
        }
    }

    // The threads along K add up their sums: first those within a warp.
    const unsigned layer = blockDim.x * blockDim.y;
    unsigned gap = blockDim.x;
    for (; gap < layer && gap < WARP_SIZE; gap *= 2) {
#pragma unroll
        for (int at = 0; at < SUMS; at++) {
            own[at] += __shfl_xor_sync(FULL_MASK, own[at], gap);
        }
    }
    if (gap < layer) {
#pragma unroll
        for (int at = 0; at < SUMS; at++) {
            sums[(at * blockDim.z + z) * layer + y * blockDim.x + x] = own[at];
        }
        // Nobody may add up the warps' sums before all have stored theirs.
        __syncthreads();
        for (unsigned other = x + gap; y == 0 && other < layer; other += gap) {
#pragma unroll
            for (int at = 0; at < SUMS; at++) {
                own[at] += sums[(at * blockDim.z + z) * layer + other];
            }
        }
    }

    const auto [target, top, left] = pieces.target(blockIdx.x, c, partials);
    // `join` reads four neighbours at a time, so a tile is at least that wide, and all of it is filled.
#pragma unroll
    for (int at = 0; at < ROWS * 4; at++) {
        const unsigned down = z + at / 4 * blockDim.z, across = x + at % 4 * blockDim.x;
        if (y == 0 && across < pieces.columns && target.has(top + down, left + across)) {
            target(top + down, left + across) = own[at / 4 * COLUMNS + at % COLUMNS];
        }
    }
}

}  // namespace vectors
