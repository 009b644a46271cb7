// A sum of any length in one launch, with 16-byte loads and the same bits on every run.

#include <cstddef>

#include "given/block.cuh"

// Your kernel goes here.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// The device memory that `sum` needs. It is made once, and serves many calls of any length.
struct Scratch {
    // Your task: the buffers through which blocks hand over their sums.
};

extern "C" cudaError_t scratch_new(Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
#error TODO: allocate the scratch space
}

extern "C" void scratch_free(Scratch* scratch) {
    // Your task: free what `scratch_new` allocated.
    delete scratch;
}

// `x` may have any length, and starts at a multiple of 16 bytes. `result` has room for one value.
// Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, Scratch* scratch, float* result) {
    // Your task: write a kernel, and launch it once. It must leave `scratch` ready for the next
    // call.
#error TODO: write the kernel and its launch
}
#endif
