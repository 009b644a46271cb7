// c = a + b, on a grid that is sized for the device and not for the data.

#include <cstddef>

constexpr unsigned BLOCK = 256;
constexpr unsigned BLOCKS_PER_SM = 4;

extern "C" __global__ void add_strided(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len
) {
    const size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t stride = size_t(gridDim.x) * blockDim.x;
    // The grid moves along as a whole, so neighbouring threads stay on neighbouring elements.
    for (size_t i = first; i < c_len; i += stride) {
        c[i] = a[i] + b[i];
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three vectors are on the host, and have `len` elements, which may be 0.
extern "C" cudaError_t add(const float* a, const float* b, float* c, size_t len) {
    if (len == 0) {
        return cudaSuccess;
    }
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));

    const size_t bytes = len * sizeof(float);
    float *device_a, *device_b, *device_c;
    CHECK(cudaMalloc(&device_a, bytes));
    CHECK(cudaMalloc(&device_b, bytes));
    CHECK(cudaMalloc(&device_c, bytes));
    CHECK(cudaMemcpy(device_a, a, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice));

    add_strided<<<BLOCKS_PER_SM * sms, BLOCK>>>(device_a, len, device_b, len, device_c, len);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(c, device_c, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_a));
    CHECK(cudaFree(device_b));
    return cudaFree(device_c);
}
#endif
