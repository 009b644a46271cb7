// c = a + b, with one thread for each element.

#include <cstddef>

constexpr unsigned BLOCK = 256;

// Each buffer comes with its length.
extern "C" __global__ void add_elements(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len
) {
    // Your task: let this thread compute one element of `c`.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three vectors are on the host, and have `len` elements.
extern "C" cudaError_t add(const float* a, const float* b, float* c, size_t len) {
    // A grid of no blocks is an error.
    if (len == 0) {
        return cudaSuccess;
    }
    const size_t bytes = len * sizeof(float);
    float *device_a, *device_b, *device_c;
    CHECK(cudaMalloc(&device_a, bytes));
    CHECK(cudaMalloc(&device_b, bytes));
    CHECK(cudaMalloc(&device_c, bytes));
    CHECK(cudaMemcpy(device_a, a, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice));

    // Your task: launch `add_elements` with enough blocks of `BLOCK` threads to cover `c`.
#error TODO: launch the kernel
    CHECK(cudaGetLastError());

    // The copy waits for the kernel.
    CHECK(cudaMemcpy(c, device_c, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_a));
    CHECK(cudaFree(device_b));
    return cudaFree(device_c);
}
#endif
