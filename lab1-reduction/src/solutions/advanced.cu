// The sum, the minimum and the maximum of up to 2,048 values in one block, by warp shuffles.

#include <cmath>
#include <cstddef>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
constexpr unsigned MAX_WARPS = 32;

// An operator is a way to make one value of two, for which their order and grouping do not matter.
struct Sum {
    // The result for no values. Combining with it changes nothing.
    static __device__ float identity() { return 0.0f; }

    static __device__ float combine(float a, float b) { return a + b; }
};

struct Min {
    static __device__ float identity() { return INFINITY; }

    static __device__ float combine(float a, float b) { return fminf(a, b); }
};

struct Max {
    static __device__ float identity() { return -INFINITY; }

    static __device__ float combine(float a, float b) { return fmaxf(a, b); }
};

// Gives lane 0 the result for the values of all lanes. The whole warp must call it.
template <typename Op> __device__ float reduce_warp(float value) {
#pragma unroll
    for (unsigned distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value = Op::combine(value, __shfl_down_sync(FULL_MASK, value, distance));
    }
    return value;
}

// One block, of whole warps.
template <typename Op> __device__ void reduce_block(const float* x, size_t len, float* result) {
    __shared__ float warp_results[MAX_WARPS];
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE;

    // A thread beyond the end keeps the identity, and stays: the shuffles need every lane.
    float value = Op::identity();
    for (size_t i = threadIdx.x; i < len; i += blockDim.x) {
        value = Op::combine(value, x[i]);
    }
    value = reduce_warp<Op>(value);
    if (lane == 0) {
        warp_results[warp] = value;
    }
    // The first warp must not read a slot before the warp that owns it has filled it.
    __syncthreads();

    if (warp == 0) {
        value =
            reduce_warp<Op>(lane < blockDim.x / WARP_SIZE ? warp_results[lane] : Op::identity());
        if (lane == 0) {
            result[0] = value;
        }
    }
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

#include <algorithm>

// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
template <auto kernel> cudaError_t reduce(const float* x, size_t len, float* result) {
    const size_t warps =
        std::clamp<size_t>((len + 2 * WARP_SIZE - 1) / (2 * WARP_SIZE), 1, MAX_WARPS);
    kernel<<<1, warps * WARP_SIZE>>>(x, len, result, 1);
    return cudaGetLastError();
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
