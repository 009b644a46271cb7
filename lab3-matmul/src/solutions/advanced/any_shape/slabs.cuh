// A warp's sums for 8·DOWN × 8·ACROSS of C, to which it adds one slab of K at a time. slabs.rs
// says which values a lane holds.

#pragma once

#include "given/panels.cuh"
#include "given/tensor.cuh"

// How much of K a slab has.
constexpr unsigned SLAB = 16;

// A value that is nearly `high + low / LOW_SCALE`. A tensor core ignores the bits of the low part
// that a TF32 lacks.
struct Tf32Parts {
    float high, low;
};

__device__ inline Tf32Parts split_tf32(float value) {
    // This is `to_tf32` without its test for NaN, which the low part carries anyway.
    const float high = __uint_as_float((__float_as_uint(value) + (1 << 12)) >> 13 << 13);
    return {high, (value - high) * LOW_SCALE};
}

// A lane's values of a slab.
template <int DOWN, int ACROSS> struct Slab {
    Wide<4> a[DOWN];
    Wide<ACROSS> b[4];
};

template <int DOWN, int ACROSS> struct WarpSums {
    // A lane's sums make quads of four neighbours.
    static constexpr int QUADS = DOWN * ACROSS / 2, IN_ROW = ACROSS / 2;

    float large[DOWN / 2][ACROSS][4] = {}, small[DOWN / 2][ACROSS][4] = {};

    __device__ __forceinline__ void add(const Slab<DOWN, ACROSS>& slab) {
#pragma unroll
        for (int i = 0; i < DOWN / 2; i++) {
            // The tensor core cuts its sums off, so the large terms stay in it for one slab only.
            float partial[ACROSS][4] = {};
#pragma unroll
            for (int at = 0; at < 4; at += 2) {
                const float *upper = slab.a[2 * i].values, *lower = slab.a[2 * i + 1].values;
                const Tf32Parts a[] = {
                    split_tf32(upper[at]), split_tf32(lower[at]), split_tf32(upper[at + 1]),
                    split_tf32(lower[at + 1])
                };
                const float high[] = {a[0].high, a[1].high, a[2].high, a[3].high};
                const float low[] = {a[0].low, a[1].low, a[2].low, a[3].low};
#pragma unroll
                for (int j = 0; j < ACROSS; j++) {
                    const Tf32Parts b0 = split_tf32(slab.b[at].values[j]);
                    const Tf32Parts b1 = split_tf32(slab.b[at + 1].values[j]);
                    mma_tf32(small[i][j], high, b0.low, b1.low);
                    mma_tf32(partial[j], high, b0.high, b1.high);
                    mma_tf32(small[i][j], low, b0.high, b1.high);
                }
            }
#pragma unroll
            for (int at = 0; at < 4 * ACROSS; at++) {
                large[i][at / 4][at % 4] += partial[at / 4][at % 4];
            }
        }
    }

    __device__ __forceinline__ Wide<4> quad(int number) const {
        Wide<4> sums;
#pragma unroll
        for (int offset = 0; offset < 4; offset++) {
            const int row = number / IN_ROW, column = number % IN_ROW * 4 + offset;
            const int i = row / 2, j = column % ACROSS, at = row % 2 * 2 + column / ACROSS;
            sums.values[offset] = large[i][j][at] + small[i][j][at] / LOW_SCALE;
        }
        return sums;
    }

    // The row and the column at which a quad starts.
    static __device__ unsigned row(unsigned number) {
        return number / IN_ROW * 8 + threadIdx.x % WARP_SIZE / 4;
    }

    static __device__ unsigned column(unsigned number) {
        return 2 * ACROSS * (threadIdx.x % 4) + number % IN_ROW * 4;
    }
};
