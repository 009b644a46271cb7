// c = a + b in three ways, for the `crossover` command to time with your stopwatch.
//
// All vectors have `len` elements, which is not 0. Each function is timed as a whole.

#include <cstddef>

constexpr unsigned BLOCK = 256;

__global__ void add_elements(const float* a, const float* b, float* c, size_t len) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < len) {
        c[i] = a[i] + b[i];
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "stopwatch.cu"

// On one core of the CPU.
extern "C" void on_cpu(const float* a, const float* b, float* c, size_t len) {
    for (size_t i = 0; i < len; i++) {
        c[i] = a[i] + b[i];
    }
}

// For data that is on the device, and stays there.
extern "C" cudaError_t on_gpu(const float* a, const float* b, float* c, size_t len) {
    add_elements<<<(len + BLOCK - 1) / BLOCK, BLOCK>>>(a, b, c, len);
    return cudaGetLastError();
}

// For data that starts and ends on the host. The device's three vectors hold old values.
extern "C" cudaError_t with_transfers(
    const float* a, const float* b, float* c, float* device_a, float* device_b, float* device_c,
    size_t len
) {
    const size_t bytes = len * sizeof(float);
    CHECK(cudaMemcpy(device_a, a, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice));
    CHECK(on_gpu(device_a, device_b, device_c, len));
    return cudaMemcpy(c, device_c, bytes, cudaMemcpyDeviceToHost);
}
#endif
