// C = A·B in plain float, as fast as cuBLAS.
//
// This code is right already: it is the basic level's kernel. Run it to see what it costs and what
// the goal is. Then write your own, with warp tiles, wide loads and several stages of tiles.

// Its copies need `sm_80`, or a later card.
#include <cuda_pipeline.h>

#include "given/edges.cuh"
#include "given/knobs.cuh"
#include "given/order.cuh"

using Setting = Knobs<64, 4, 16, true>;

extern "C" __global__ void __launch_bounds__(256) product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    // Your task: replace this. You may use edges.cuh, order.cuh and padding.cuh in given/.
    Setting::product({a, m, k}, {b, k, n}, {c, m, n});
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "given/padding.cuh"

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first. A pre-pass gets its memory from `take`.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, Take take
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    product<<<Setting::blocks(m, n), Setting::THREADS>>>(a, m * k, b, k * n, c, m * n, m, n, k);
    return cudaGetLastError();
}
#endif
