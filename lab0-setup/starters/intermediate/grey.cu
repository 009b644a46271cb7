// Turns a colour picture grey.

#include <cstddef>
#include <cstdint>

// How much red, green and blue each add to a pixel's brightness.
constexpr float RED = 0.299f;
constexpr float GREEN = 0.587f;
constexpr float BLUE = 0.114f;

// Your task: a kernel in which each thread makes one pixel, rounded to the nearest whole number.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `rgb` has three bytes for each pixel: red, green, blue. `grey` has one. Both are on the host, and
// there may be no pixels.
extern "C" cudaError_t to_grey(const uint8_t* rgb, uint8_t* grey, size_t pixels) {
    // Your task: send the bytes to the device as they are, and launch your kernel.
#error TODO: write the kernel and its host code
}
#endif
