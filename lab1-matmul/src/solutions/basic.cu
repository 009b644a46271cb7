// C = A·B, with one thread for each element of C. All three sizes are multiples of 16.

#include <cstddef>

// Each thread computes one element of C. A has `k` columns; B and C have `n`.
extern "C" __global__ void product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t n,
    size_t k
) {
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x;

    // A local variable lives in a register, so C is touched only once.
    float sum = 0.0f;
    for (size_t i = 0; i < k; i++) {
        sum += a[row * k + i] * b[i * n + column];
    }
    c[row * n + column] = sum;
}
