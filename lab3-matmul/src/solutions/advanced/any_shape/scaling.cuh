// Scales for halves, without a pre-pass. A line is scaled for the values that it has shown so far.
// When one comes that would not fit, its power of two drops, and its sums shrink to match.

#pragma once

#include "staging.cuh"

namespace fused {

// The power that a line starts with. Its inverse is still a normal float.
constexpr int FIRST_POWER = 126;
constexpr float LARGEST_HALF = 65504.0f;

// 2^power, from -126 to 127.
__device__ inline float power_of_two(int power) {
    return __int_as_float((power + 127) << 23);
}

// A line's power after a step, of which this thread has one half and the lane 16 away the other.
__device__ __forceinline__ int fitted(int power, const float (&values)[HALF]) {
    // Two chains, so that no instruction waits for the one before it.
    float chains[] = {fabsf(values[0]), fabsf(values[1])};
#pragma unroll
    for (unsigned i = 2; i < HALF; i++) {
        chains[i % 2] = fmaxf(chains[i % 2], fabsf(values[i]));
    }
    const float own = fmaxf(chains[0], chains[1]);
    const float largest = fmaxf(own, __shfl_xor_sync(FULL_MASK, own, 16));
    return largest * power_of_two(power) > LARGEST_HALF ? power_for(__float_as_uint(largest))
                                                        : power;
}

// The `pair` of the two nearest halves, in one instruction.
__device__ inline uint32_t nearest_pair(float first, float second) {
    uint32_t bits;
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(bits) : "f"(first), "f"(second));
    return bits;
}

// Scales and splits this thread's values, and stores them in `step`, which lies as in a panel.
__device__ __forceinline__ void split_into(uint32_t* step, const float (&values)[HALF], int power) {
    uint32_t* own = step + offset(own_half() * HALF / RUN, HIGH, own_line());
    const auto low = [](float value, unsigned short high) {
        return fmaf(__half2float(__ushort_as_half(high)), -LOW_SCALE, value * LOW_SCALE);
    };
#pragma unroll
    for (unsigned run = 0; run < HALF / RUN; run++) {
        Run highs, lows;
#pragma unroll
        for (unsigned i = 0; i < RUN / 2; i++) {
            const float even = values[run * RUN + 2 * i] * power_of_two(power);
            const float odd = values[run * RUN + 2 * i + 1] * power_of_two(power);
            highs.pairs[i] = nearest_pair(even, odd);
            lows.pairs[i] = nearest_pair(low(even, highs.pairs[i]), low(odd, highs.pairs[i] >> 16));
        }
        reinterpret_cast<Run&>(own[offset(run, HIGH, 0)]) = highs;
        reinterpret_cast<Run&>(own[offset(run, LOW, 0)]) = lows;
    }
}

}  // namespace fused
