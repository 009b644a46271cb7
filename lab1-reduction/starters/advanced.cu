// The sum, the minimum and the maximum of up to 2,048 values in one block, by warp shuffles.

#include <cmath>
#include <cstddef>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;

// An operator is a way to make one value of two, for which their order and grouping do not matter.
struct Sum {
    // The result for no values. Combining with it changes nothing.
    static __device__ float identity() { return 0.0f; }

    static __device__ float combine(float a, float b) { return a + b; }
};

// Your task, after `warp-sum`: replace each `NAN`, and delete the operator's three `#` lines.
struct Min {
#ifdef EXERCISE_WARP_MIN
#error TODO: the minimum of no values, and the lesser of two
#endif
    static __device__ float identity() { return NAN; }

    static __device__ float combine(float a, float b) { return NAN; }
};

struct Max {
#ifdef EXERCISE_WARP_MAX
#error TODO: the maximum of no values, and the greater of two
#endif
    static __device__ float identity() { return NAN; }

    static __device__ float combine(float a, float b) { return NAN; }
};

// One block.
template <typename Op> __device__ void reduce_block(const float* x, size_t len, float* result) {
    // Your task: reduce within each warp by shuffles, and then reduce the warps' results.
#error TODO: write the kernel
}

extern "C" __global__ void reduce_block_Sum(const float* x, size_t len, float* result, size_t) {
    reduce_block<Sum>(x, len, result);
}

extern "C" __global__ void reduce_block_Min(const float* x, size_t len, float* result, size_t) {
    reduce_block<Min>(x, len, result);
}

extern "C" __global__ void reduce_block_Max(const float* x, size_t len, float* result, size_t) {
    reduce_block<Max>(x, len, result);
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
template <auto kernel> cudaError_t reduce(const float* x, size_t len, float* result) {
    // Your task: choose the block's size, and launch `kernel`, which is one of the three above.
#error TODO: write the launch
}

extern "C" cudaError_t reduce_sum(const float* x, size_t len, float* result) {
    return reduce<reduce_block_Sum>(x, len, result);
}

extern "C" cudaError_t reduce_min(const float* x, size_t len, float* result) {
    return reduce<reduce_block_Min>(x, len, result);
}

extern "C" cudaError_t reduce_max(const float* x, size_t len, float* result) {
    return reduce<reduce_block_Max>(x, len, result);
}
#endif
