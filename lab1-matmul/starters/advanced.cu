// C = α·op(A)·op(B) + β·C, with coalesced loads in every transposition.

#include <cstddef>

// Your kernels go here.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// All three matrices are row-major and on the device, and any of the sizes may be 0.
//
// A is stored as `m`×`k`, or as `k`×`m` if it is transposed. B is stored as `k`×`n`, or as `n`×`k`.
// C is `m`×`n`. If `beta` is 0, C holds rubbish and must not be read.
extern "C" cudaError_t gemm(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, float alpha, float beta,
    bool a_is_transposed, bool b_is_transposed
) {
    // Your task: first make all four transpositions right. Then read what each costs, and meet the
    // goal.
#error TODO: write the kernels, and launch them
}
#endif
