// The sum of up to 2,048 values in one block, with full warps and no bank conflicts.

#include <cstddef>

// One block, in which each thread takes two values.
extern "C" __global__ void tree_sum(
    const float* x, size_t x_len, float* result, size_t result_len
) {
    extern __shared__ float sums[];

    // Your task: a tree in which the threads at work, and the slots that they use, are neighbours.
    // `x` may end before the block's last value.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, float* result) {
    // Your task: choose the block's size from `len`, and launch it with enough shared memory.
#error TODO: write the launch
}
#endif
