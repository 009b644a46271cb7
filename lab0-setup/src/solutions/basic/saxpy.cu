// y ← a·x + y: "single-precision a times x plus y".

#include <cstddef>

constexpr unsigned BLOCK = 256;

extern "C" __global__ void scale_and_add(
    float a, const float* x, size_t x_len, float* y, size_t y_len
) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < y_len) {
        y[i] += a * x[i];
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Updates `y` in place. Both vectors are on the host, and have `len` elements, which may be 0.
extern "C" cudaError_t saxpy(float a, const float* x, float* y, size_t len) {
    if (len == 0) {
        return cudaSuccess;
    }
    const size_t bytes = len * sizeof(float);
    float *device_x, *device_y;
    CHECK(cudaMalloc(&device_x, bytes));
    CHECK(cudaMalloc(&device_y, bytes));
    CHECK(cudaMemcpy(device_x, x, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_y, y, bytes, cudaMemcpyHostToDevice));

    scale_and_add<<<(len + BLOCK - 1) / BLOCK, BLOCK>>>(a, device_x, len, device_y, len);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(y, device_y, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_x));
    return cudaFree(device_y);
}
#endif
