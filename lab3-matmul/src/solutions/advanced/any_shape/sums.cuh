// A thread's sums in a large tile, and the factors that their lines put on them.

#pragma once

#include "given/panels.cuh"
#include "given/pieces.cuh"
#include "given/warpgroup.cuh"

namespace fused {

using warpgroup::Sums;

// That of row `i` of A, and that of column `i` of B.
using Factors = float[LINES][2];

__device__ __forceinline__ void add(Sums& sums, const Sums& more, float factor) {
#pragma unroll
    for (int at = 0; at < 64; at++) {
        sums[at / 4][at % 4] += more[at / 4][at % 4] * factor;
    }
}

// Multiplies each sum by the factor of its row and that of its column.
__device__ __forceinline__ void scale(Sums& sums, const Factors& factors) {
    const unsigned row = threadIdx.x / WARP_SIZE * 16 + threadIdx.x % WARP_SIZE / 4;
    const float down[] = {factors[row][0], factors[row + 8][0]};
#pragma unroll
    for (int j = 0; j < 16; j++) {
        const auto across = reinterpret_cast<const Wide<4>&>(factors[8 * j + threadIdx.x % 4 * 2]);
#pragma unroll
        for (int at = 0; at < 4; at++) {
            sums[j][at] *= down[at / 2] * across.values[at % 2 * 2 + 1];
        }
    }
}

// `spare` has room for eight rows of the tile for each warp.
__device__ __forceinline__ void store(Target target, const Sums& sums, float* spare) {
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE;
    const unsigned g = lane / 4, t = lane % 4;
    const size_t top = target.top + 16 * warp;
    // In row `g` of the warp's upper or lower eight, the four neighbours from column `16 * i + 4 * t` on.
    const auto quad = [&](int eight, int i) -> Wide<4> {
        const float *first = sums[2 * i] + 2 * eight, *second = sums[2 * i + 1] + 2 * eight;
        return {first[0], first[1], second[0], second[1]};
    };
    if (target.matrix.is_aligned(4)) {
#pragma unroll
        for (int at = 0; at < 16; at++) {
            store_inside(
                target.matrix, top + at / 8 * 8 + g, target.left + at % 8 * 16 + 4 * t,
                quad(at / 8, at % 8)
            );
        }
        return;
    }

    // Single values in that pattern would fill a quarter of each sector. So they pass through shared
    // memory, where neighbouring rows lie on different banks, and the warp stores 32 neighbours.
    const auto place = [&](unsigned row, unsigned column) -> float& {
        return spare[(8 * warp + row) * LINES + (column ^ row % 2 * 16)];
    };
#pragma unroll
    for (int eight = 0; eight < 2; eight++) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const Wide<4> values = quad(eight, i);
            reinterpret_cast<Wide<4>&>(place(g, 16 * i + 4 * t)) = values;
        }
        // No lane may read a row before the others have filled it.
        __syncwarp();
#pragma unroll
        for (unsigned at = 0; at < 8 * LINES / WARP_SIZE; at++) {
            const unsigned down = at / 4, across = at % 4 * WARP_SIZE + lane;
            const float value = place(down, across);
            if (target.matrix.has(top + 8 * eight + down, target.left + across)) {
                target.matrix(top + 8 * eight + down, target.left + across) = value;
            }
        }
        // No lane may refill a row while a slower one still reads it.
        __syncwarp();
    }
}

}  // namespace fused
