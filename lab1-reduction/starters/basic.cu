// The sum of 512 values, by a tree in shared memory.

#include <cstddef>

constexpr unsigned LEN = 512;

// The course launches one block of `LEN` threads, one for each value. `result` has room for one.
extern "C" __global__ void tree_sum(
    const float* x, size_t x_len, float* result, size_t result_len
) {
    __shared__ float sums[LEN];
    const unsigned t = threadIdx.x;

    // Your task:
    //   1. Copy this thread's value of `x` into `sums[t]`.
    //   2. For `stride` = 1, 2, 4, … below `LEN`: if `t` is a multiple of `2 * stride`, add the
    //      slot that lies `stride` further on to `sums[t]`.
    //   3. Let one thread write the total to `result[0]`.
    //   4. Call `__syncthreads()` wherever a thread must wait for the others.
#error TODO: sum the values by a tree
}
