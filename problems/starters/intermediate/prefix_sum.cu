// The running sums of a vector. The statement is statements/prefix-sum.md.

#include <cstddef>

// Your kernels go here.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// The device memory that `prefix_sum` needs. It is made once, and serves many calls.
struct Scratch {
    // Your task: the buffers through which blocks learn what came before them.
};

// For inputs of `len` values.
extern "C" cudaError_t scratch_new(size_t len, Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
#error TODO: allocate the scratch space
}

extern "C" void scratch_free(Scratch* scratch) {
    // Your task: free what `scratch_new` allocated.
    delete scratch;
}

// `x` and `y` are on the device, have `len` values each, and start at multiples of 16 bytes.
extern "C" cudaError_t prefix_sum(const unsigned* x, size_t len, Scratch* scratch, unsigned* y) {
    // Your task: set `y[i]` to `x[0] + … + x[i]`. The sums overflow, so keep them `unsigned`.
#error TODO: write the kernels and their launches
}
#endif
