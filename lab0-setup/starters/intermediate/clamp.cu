// One function, for both a loop on the CPU and a kernel.

#include <cmath>
#include <cstddef>

// The number from `low` to `high` that is nearest to `value`. A NaN becomes `low`.
extern "C" float clamp(float value, float low, float high) {
    // Your task: write the rule once, here, and let both functions below use it.
#error TODO: write the rule
}

// Your task: a kernel that calls `clamp`.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Fills `clamped` with each of `values`, clamped by the CPU.
extern "C" void on_cpu(const float* values, float* clamped, size_t len, float low, float high) {
#error TODO: write the loop
}

// The same, by a kernel. Both arrays are on the host, and `len` may be 0.
extern "C" cudaError_t on_gpu(
    const float* values, float* clamped, size_t len, float low, float high
) {
#error TODO: write the kernel and its host code
}
#endif
