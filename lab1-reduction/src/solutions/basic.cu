// The sum of 512 values, by a tree in shared memory.

#include <cstddef>

constexpr unsigned LEN = 512;

// One block of `LEN` threads, one for each value.
extern "C" __global__ void tree_sum(
    const float* x, size_t x_len, float* result, size_t result_len
) {
    __shared__ float sums[LEN];
    const unsigned t = threadIdx.x;

    sums[t] = x[t];
    // Nobody may read a slot before its owner has filled it.
    __syncthreads();

    for (unsigned stride = 1; stride < LEN; stride *= 2) {
        if (t % (2 * stride) == 0) {
            sums[t] += sums[t + stride];
        }
        // The next step must not read a slot that a slower thread has yet to add to.
        __syncthreads();
    }
    if (t == 0) {
        result[0] = sums[0];
    }
}
