// y ← a·x + y: "single-precision a times x plus y".

#include <cstddef>

constexpr unsigned BLOCK = 256;

extern "C" __global__ void scale_and_add(
    float a, const float* x, size_t x_len, float* y, size_t y_len
) {
    // Your task: let this thread update one element of `y` in place.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Updates `y` in place. Both vectors are on the host, and have `len` elements, which may be 0.
extern "C" cudaError_t saxpy(float a, const float* x, float* y, size_t len) {
    // Your task: copy the vectors to the device, launch the kernel, and copy y back.
#error TODO: write the host code
}
#endif
