// The sum of up to 2,048 values in one block, with full warps and no bank conflicts.

#include <cstddef>

// One block, in which each thread takes two values. Its size is a power of two.
extern "C" __global__ void tree_sum(
    const float* x, size_t x_len, float* result, size_t result_len
) {
    extern __shared__ float sums[];
    const unsigned t = threadIdx.x, threads = blockDim.x;

    // A thread beyond the end still fills its slot, with a zero, because the tree reads every slot.
    const float first = t < x_len ? x[t] : 0.0f;
    const float second = t + threads < x_len ? x[t + threads] : 0.0f;
    sums[t] = first + second;
    // Nobody may read a slot before its owner has filled it.
    __syncthreads();

    // Folding the upper half onto the lower keeps the working threads together, in whole warps, and
    // gives neighbouring lanes neighbouring banks.
    for (unsigned half = threads / 2; half > 0; half /= 2) {
        if (t < half) {
            sums[t] += sums[t + half];
        }
        // The next step must not read a slot that a slower thread has yet to add to.
        __syncthreads();
    }
    if (t == 0) {
        result[0] = sums[0];
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` has 0 to 2,048 values, and `result` has room for one. Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, float* result) {
    // For no values this is one thread, which writes the 0.
    unsigned threads = 1;
    while (2 * threads < len) {
        threads *= 2;
    }
    tree_sum<<<1, threads, threads * sizeof(float)>>>(x, len, result, 1);
    return cudaGetLastError();
}
#endif
