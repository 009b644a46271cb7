// Multiplies two matrices element by element, on a grid of two dimensions.

#include <cstddef>

extern "C" __global__ void multiply_elements(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t rows,
    size_t columns
) {
    // Your task: find this thread's row and column, and compute that element of `c`.
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three matrices are `rows`×`columns`, row-major and on the host. Either size may be 0.
extern "C" cudaError_t multiply(
    const float* a, const float* b, float* c, size_t rows, size_t columns
) {
    // Your task: choose a block of two dimensions, and a grid of them that covers the matrix.
#error TODO: write the host code
}
#endif
