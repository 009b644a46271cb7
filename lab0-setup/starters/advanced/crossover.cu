// c = a + b in three ways, for the `crossover` command to time with your stopwatch.
//
// All vectors have `len` elements, which is not 0. Each function is timed as a whole.

#include <cstddef>

// Your task: a kernel, and the three functions. Let each do what it must, and no more.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "stopwatch.cu"

// On one core of the CPU.
extern "C" void on_cpu(const float* a, const float* b, float* c, size_t len) {
#error TODO: add on the CPU
}

// For data that is on the device, and stays there.
extern "C" cudaError_t on_gpu(const float* a, const float* b, float* c, size_t len) {
#error TODO: add on the GPU
}

// For data that starts and ends on the host. The device's three vectors hold old values.
extern "C" cudaError_t with_transfers(
    const float* a, const float* b, float* c, float* device_a, float* device_b, float* device_c,
    size_t len
) {
#error TODO: add on the GPU, with the copies
}
#endif
