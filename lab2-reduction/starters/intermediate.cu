// A sum of any length in two launches, on a grid whose size follows the device.

#include <cstddef>

#include "given/block.cuh"

// Each block writes the sum of its share of `x` to its own element of `sums`.
extern "C" __global__ void block_sums(const float* x, size_t x_len, float* sums, size_t sums_len) {
    // Your task: let each thread add up its values in a grid-stride loop, and then sum the block.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// The device memory that `sum` needs. It is made once, and serves many calls of any length.
struct Scratch {
    // One for each block.
    float* partial_sums;
    size_t blocks;
};

extern "C" cudaError_t scratch_new(Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
    // Your task: decide how many blocks fill the device, from its number of SMs.
#error TODO: allocate the partial sums
}

extern "C" void scratch_free(Scratch* scratch) {
    cudaFree(scratch->partial_sums);
    delete scratch;
}

// `x` may have any length, and `result` has room for one value. Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, Scratch* scratch, float* result) {
#error TODO: write the launches
}
#endif
