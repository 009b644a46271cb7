// A sum of any length in two launches, on a grid whose size follows the device.

#include <cstddef>

#include "given/block.cuh"

constexpr size_t THREADS = 256;

// Each block writes the sum of its share of `x` to its own element of `sums`.
extern "C" __global__ void block_sums(const float* x, size_t x_len, float* sums, size_t sums_len) {
    __shared__ float slots[MAX_WARPS];

    // Striding by the whole grid keeps neighbouring threads on neighbouring values in every pass.
    // The built-in indices have 32 bits, and `x` may be longer than that.
    const size_t first = size_t(blockIdx.x) * THREADS + threadIdx.x;
    const size_t stride = size_t(gridDim.x) * THREADS;

    // With the passes counted first, the compiler unrolls the loop, and several loads are under way
    // at once.
    const size_t passes = first < x_len ? (x_len - first + stride - 1) / stride : 0;
    float sum = 0.0f;
    for (size_t pass = 0; pass < passes; pass++) {
        sum += x[first + pass * stride];
    }
    sum = block_sum(sum, slots);
    if (threadIdx.x == 0) {
        sums[blockIdx.x] = sum;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

// Together they are as many threads as any SM holds.
constexpr size_t BLOCKS_PER_SM = 8;

// The device memory that `sum` needs. It is made once, and serves many calls of any length.
struct Scratch {
    // One for each block.
    float* partial_sums;
    size_t blocks;
};

extern "C" cudaError_t scratch_new(Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    scratch->blocks = BLOCKS_PER_SM * sms;
    return cudaMalloc(&scratch->partial_sums, scratch->blocks * sizeof(float));
}

extern "C" void scratch_free(Scratch* scratch) {
    cudaFree(scratch->partial_sums);
    delete scratch;
}

// `x` may have any length, and `result` has room for one value. Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, Scratch* scratch, float* result) {
    const size_t blocks = std::clamp<size_t>((len + THREADS - 1) / THREADS, 1, scratch->blocks);
    block_sums<<<blocks, THREADS>>>(x, len, scratch->partial_sums, blocks);
    CHECK(cudaGetLastError());
    // The slots beyond `blocks` may hold sums of an earlier, longer input.
    block_sums<<<1, THREADS>>>(scratch->partial_sums, blocks, result, 1);
    return cudaGetLastError();
}
#endif
