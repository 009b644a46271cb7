// Multiplies two matrices element by element, on a grid of two dimensions.

#include <cstddef>

extern "C" __global__ void multiply_elements(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t rows,
    size_t columns
) {
    const size_t column = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t row = size_t(blockIdx.y) * blockDim.y + threadIdx.y;
    // One test of `i` would not do: a column past the end is an element of the next row.
    if (row < rows && column < columns) {
        const size_t i = row * columns + column;
        c[i] = a[i] * b[i];
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three matrices are `rows`×`columns`, row-major and on the host. Either size may be 0.
extern "C" cudaError_t multiply(
    const float* a, const float* b, float* c, size_t rows, size_t columns
) {
    const size_t len = rows * columns, bytes = len * sizeof(float);
    if (len == 0) {
        return cudaSuccess;
    }
    float *device_a, *device_b, *device_c;
    CHECK(cudaMalloc(&device_a, bytes));
    CHECK(cudaMalloc(&device_b, bytes));
    CHECK(cudaMalloc(&device_c, bytes));
    CHECK(cudaMemcpy(device_a, a, bytes, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(device_b, b, bytes, cudaMemcpyHostToDevice));

    // One warp wide, so that a warp's elements lie side by side.
    const dim3 block(32, 8);
    const dim3 grid((columns + block.x - 1) / block.x, (rows + block.y - 1) / block.y);
    multiply_elements<<<grid, block>>>(device_a, len, device_b, len, device_c, len, rows, columns);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(c, device_c, bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_a));
    CHECK(cudaFree(device_b));
    return cudaFree(device_c);
}
#endif
