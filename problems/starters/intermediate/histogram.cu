// How often each value of a byte occurs. The statement is statements/histogram.md.

#include <cstddef>
#include <cstdint>

constexpr unsigned BINS = 256;

// Your kernel goes here.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` starts at a multiple of 16 bytes. `counts` has `BINS` elements, which start out as garbage.
// Both are on the device.
extern "C" cudaError_t histogram(const uint8_t* x, size_t len, unsigned* counts) {
    // Your task: set `counts[b]` to the number of bytes in `x` that equal `b`.
#error TODO: write the kernel and its launch
}
#endif
