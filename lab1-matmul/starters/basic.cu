// C = A·B, with one thread for each element of C.
//
// A is m×k and B is k×n, both row-major. All three sizes are multiples of 16. The course launches:
//
//     product<<<dim3(n / 16, m / 16), dim3(16, 16)>>>(…);
//
// A shape is (x, y): x runs across the columns of C, and y down its rows.

#include <cstddef>

// Each thread computes one element of C. A has `k` columns; B and C have `n`.
extern "C" __global__ void product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t n,
    size_t k
) {
    // Your task:
    //   1. Work out this thread's row and column of C. The launch says which is x and which is y.
    //   2. Add up the `k` products of that row of A and that column of B.
    //   3. Store the sum in C.
#error TODO: compute one element of C
}
