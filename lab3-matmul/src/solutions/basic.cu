// C = A·B with a kernel that is given, in given/knobs.cuh. On an H100 these settings win `sweep`.

#include "given/knobs.cuh"

// The side of a block's part of C: 16, 32, 64 or 128.
constexpr int TILE = 128;
// The side of a thread's part: 1, 2, 4 or 8.
constexpr int OUTPUTS = 8;
// Copies of the inner loop's body: 1, 2, 4, 8 or 16.
constexpr int UNROLL = 16;
// Whether the next tiles are loaded while these are multiplied.
constexpr bool PREFETCH = true;
// The most registers that a thread gets: 24 to 255.
constexpr int REGISTERS = 255;

using Setting = Knobs<TILE, OUTPUTS, UNROLL, PREFETCH>;
static_assert(24 <= REGISTERS && REGISTERS <= 255, "REGISTERS is from 24 to 255");
static_assert(
    Setting::THREADS * REGISTERS <= 65536,
    "a block's threads share 65,536 registers: lower REGISTERS"
);

extern "C" __global__ void __maxnreg__(REGISTERS) product(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len, size_t m,
    size_t n, size_t k
) {
    Setting::product({a, m, k}, {b, k, n}, {c, m, n});
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "given/scratch.cuh"

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, Take
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    product<<<Setting::blocks(m, n), Setting::THREADS>>>(a, m * k, b, k * n, c, m * n, m, n, k);
    return cudaGetLastError();
}
#endif
