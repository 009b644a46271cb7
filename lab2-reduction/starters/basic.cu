// A sum of any length, by launching one kernel until a single value is left.

#include <cstddef>

#include "given/block.cuh"

constexpr size_t THREADS = 256;

// Each block writes the sum of its `THREADS` values to its own element of `sums`.
extern "C" __global__ void block_sums(const float* x, size_t x_len, float* sums, size_t sums_len) {
    __shared__ float slots[MAX_WARPS];

    // Your task:
    //   1. Load this thread's value. The last block may reach beyond the end of `x`.
    //   2. Call `block_sum(value, slots)` in every thread.
    //   3. Let thread 0 store what it got.
#error TODO: sum this block's values
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

// Values on the device. Whoever holds them must give them to `cudaFree` in the end.
struct Row {
    float* values;
    size_t len;
};

// Makes a new, shorter row with the same sum as `x`. It has at least one value.
cudaError_t shorten(const float* x, size_t len, Row* sums) {
    sums->len = std::max<size_t>((len + THREADS - 1) / THREADS, 1);
    CHECK(cudaMalloc(&sums->values, sums->len * sizeof(float)));
    block_sums<<<sums->len, THREADS>>>(x, len, sums->values, sums->len);
    return cudaGetLastError();
}

// `x` is on the device, and may have any length. `total` is on the host.
extern "C" cudaError_t sum(const float* x, size_t len, float* total) {
    Row sums;
    CHECK(shorten(x, len, &sums));

    // Your task: shorten `sums` until one value is left, and copy that to the host. Free each row.
#error TODO: launch until one value is left
}
#endif
