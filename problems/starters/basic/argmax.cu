// The index of the largest number. The statement is statements/argmax.md.

#include <cmath>
#include <cstddef>

constexpr size_t THREADS = 512;

extern "C" __global__ void block_winners(
    const float* x, size_t x_len, unsigned* winners, size_t winners_len
) {
    // Each block's share is a multiple of a warp's 32 values.
    const size_t share = ((x_len + gridDim.x - 1) / gridDim.x + 31) / 32 * 32;
    const size_t start = blockIdx.x * share, end = min(start + share, x_len);

    // Your task: write the index of the largest number, from `x[start]` to just before `x[end]`, to
    // this block's element of `winners`. The first index wins a tie, and a NaN is no number. With
    // no number, write `x_len`.
#error TODO: find the winner of this block
}

// One block, with at least as many threads as there are `winners`.
extern "C" __global__ void overall_winner(
    const float* x, size_t x_len, const unsigned* winners, size_t winners_len, unsigned* result,
    size_t result_len
) {
    // Your task: write the best of `winners` to `result[0]`, by the same rules.
#error TODO: choose among the winners of the blocks
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

// The device memory that `argmax` needs. It is made once, and serves many calls.
struct Scratch {
    // An index into `x` for each block.
    unsigned* winners;
    size_t blocks;
};

// For inputs of `len` values.
extern "C" cudaError_t scratch_new(size_t len, Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
    // No more than the second kernel has threads.
    scratch->blocks = std::clamp<size_t>((len + 16 * THREADS - 1) / (16 * THREADS), 1, THREADS);
    return cudaMalloc(&scratch->winners, scratch->blocks * sizeof(unsigned));
}

extern "C" void scratch_free(Scratch* scratch) {
    cudaFree(scratch->winners);
    delete scratch;
}

// `x` and `result` are on the device, and `result` has room for one index.
extern "C" cudaError_t argmax(const float* x, size_t len, Scratch* scratch, unsigned* result) {
    const auto [winners, blocks] = *scratch;
    block_winners<<<blocks, THREADS>>>(x, len, winners, blocks);
    CHECK(cudaGetLastError());
    overall_winner<<<1, THREADS>>>(x, len, winners, blocks, result, 1);
    return cudaGetLastError();
}
#endif
