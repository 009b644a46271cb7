// Run this with `cargo lab run FILE`, and change it as you like. `docs/cuda-programs.md` says what
// else you can do.

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

constexpr int THREADS = 64;

// Each block reverses its own part of `x`, by way of shared memory.
__global__ void reverse(const float* x, float* y) {
    const int t = threadIdx.x;
    const int i = blockIdx.x * THREADS + t;
    __shared__ float tile[THREADS];
    tile[t] = x[i];
    // Delete this barrier, and see what the emulator says.
    __syncthreads();
    y[i] = tile[THREADS - 1 - t];
}

// Any call of the runtime can fail.
void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

int main() {
    const int blocks = 4;
    std::vector<float> values(blocks * THREADS);
    std::iota(values.begin(), values.end(), 0.0f);
    const size_t bytes = values.size() * sizeof(float);

    float *x, *y;
    check(cudaMalloc(&x, bytes));
    check(cudaMalloc(&y, bytes));
    check(cudaMemcpy(x, values.data(), bytes, cudaMemcpyHostToDevice));

    reverse<<<blocks, THREADS>>>(x, y);
    check(cudaGetLastError());

    check(cudaMemcpy(values.data(), y, bytes, cudaMemcpyDeviceToHost));
    printf("y starts with %g, %g, %g, %g\n", values[0], values[1], values[2], values[3]);
    check(cudaFree(x));
    check(cudaFree(y));
}
