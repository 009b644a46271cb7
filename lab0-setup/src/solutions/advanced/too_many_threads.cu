// An error that the launch itself causes.

#include <cstddef>

constexpr unsigned BLOCK = 256;

extern "C" __global__ void double_elements(float* values, size_t values_len) {
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < values_len) {
        values[i] *= 2.0f;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Doubles `values`, which are on the device. `len` is not 0. Stores the driver's refusal of the
// first try in `refusal`, or `cudaSuccess` if there was none.
extern "C" cudaError_t double_values(float* values, size_t len, cudaError_t* refusal) {
    double_elements<<<1, len>>>(values, len);
    // Reading the error also clears it.
    *refusal = cudaGetLastError();
    if (*refusal != cudaSuccess) {
        // A refused launch has run no thread, so nothing is doubled twice.
        double_elements<<<(len + BLOCK - 1) / BLOCK, BLOCK>>>(values, len);
        CHECK(cudaGetLastError());
    }
    return cudaSuccess;
}
#endif
