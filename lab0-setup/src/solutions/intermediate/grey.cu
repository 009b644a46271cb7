// Turns a colour picture grey.

#include <cstddef>
#include <cstdint>

// How much red, green and blue each add to a pixel's brightness.
constexpr float RED = 0.299f;
constexpr float GREEN = 0.587f;
constexpr float BLUE = 0.114f;

constexpr unsigned BLOCK = 256;

__global__ void weigh_channels(const uint8_t* rgb, uint8_t* grey, size_t pixels) {
    const size_t pixel = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (pixel < pixels) {
        const float red = rgb[3 * pixel], green = rgb[3 * pixel + 1], blue = rgb[3 * pixel + 2];
        // The cast alone would round down, and darken the picture.
        grey[pixel] = uint8_t(roundf(RED * red + GREEN * green + BLUE * blue));
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `rgb` has three bytes for each pixel: red, green, blue. `grey` has one. Both are on the host, and
// there may be no pixels.
extern "C" cudaError_t to_grey(const uint8_t* rgb, uint8_t* grey, size_t pixels) {
    if (pixels == 0) {
        return cudaSuccess;
    }
    uint8_t *device_rgb, *device_grey;
    CHECK(cudaMalloc(&device_rgb, 3 * pixels));
    CHECK(cudaMalloc(&device_grey, pixels));
    CHECK(cudaMemcpy(device_rgb, rgb, 3 * pixels, cudaMemcpyHostToDevice));

    weigh_channels<<<(pixels + BLOCK - 1) / BLOCK, BLOCK>>>(device_rgb, device_grey, pixels);
    CHECK(cudaGetLastError());

    CHECK(cudaMemcpy(grey, device_grey, pixels, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(device_rgb));
    return cudaFree(device_grey);
}
#endif
