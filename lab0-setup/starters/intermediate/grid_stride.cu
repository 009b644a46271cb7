// c = a + b, on a grid that is sized for the device and not for the data.

#include <cstddef>

constexpr unsigned BLOCK = 256;
constexpr unsigned BLOCKS_PER_SM = 4;

extern "C" __global__ void add_strided(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len
) {
    // Your task: cover all of `c`, however few threads the grid has.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three vectors are on the host, and have `len` elements, which may be 0.
extern "C" cudaError_t add(const float* a, const float* b, float* c, size_t len) {
    // Your task: one launch, of `BLOCKS_PER_SM` blocks for each SM of the device.
#error TODO: write the host code
}
#endif
