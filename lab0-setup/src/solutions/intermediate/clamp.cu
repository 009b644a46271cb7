// One function, for both a loop on the CPU and a kernel.

#include <cmath>
#include <cstddef>

constexpr unsigned BLOCK = 256;

// The number from `low` to `high` that is nearest to `value`. A NaN becomes `low`.
extern "C" __host__ __device__ float clamp(float value, float low, float high) {
    // `fmaxf` returns the operand that is not a NaN, so it must come first.
    return fminf(fmaxf(value, low), high);
}

extern "C" __global__ void clamp_elements(float* values, size_t values_len, float low, float high) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < values_len) {
        values[i] = clamp(values[i], low, high);
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Fills `clamped` with each of `values`, clamped by the CPU.
extern "C" void on_cpu(const float* values, float* clamped, size_t len, float low, float high) {
    for (size_t i = 0; i < len; i++) {
        clamped[i] = clamp(values[i], low, high);
    }
}

// The same, by a kernel. Both arrays are on the host, and `len` may be 0.
extern "C" cudaError_t on_gpu(
    const float* values, float* clamped, size_t len, float low, float high
) {
    if (len == 0) {
        return cudaSuccess;
    }
    const size_t bytes = len * sizeof(float);
    float* on_device;
    CHECK(cudaMalloc(&on_device, bytes));
    CHECK(cudaMemcpy(on_device, values, bytes, cudaMemcpyHostToDevice));

    clamp_elements<<<(len + BLOCK - 1) / BLOCK, BLOCK>>>(on_device, len, low, high);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(clamped, on_device, bytes, cudaMemcpyDeviceToHost));
    return cudaFree(on_device);
}
#endif
