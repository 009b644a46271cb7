// The sum within one block, as in Lab 1.2. Every level may use it.

#pragma once

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
// The most warps in a block.
constexpr unsigned MAX_WARPS = 32;

// Gives lane 0 the sum of every lane's `value`.
__device__ inline float warp_sum(float value) {
#pragma unroll
    for (unsigned distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value += __shfl_down_sync(FULL_MASK, value, distance);
    }
    return value;
}

// Gives thread 0 the sum of every thread's `value`. What the others get is of no use.
//
// The block must be of whole warps, and all its threads must call this. `slots` is a `__shared__`
// array. A second call needs slots of its own, or a barrier before it.
__device__ inline float block_sum(float value, float (&slots)[MAX_WARPS]) {
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE;
    const float sum = warp_sum(value);
    if (lane == 0) {
        slots[warp] = sum;
    }
    // The first warp must not read a slot before the warp that owns it has filled it.
    __syncthreads();

    if (warp > 0) {
        return 0.0f;
    }
    return warp_sum(lane < blockDim.x / WARP_SIZE ? slots[lane] : 0.0f);
}
