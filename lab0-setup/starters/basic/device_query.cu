// Asks the driver what a device is.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <cstring>

#include "given/device_query.cuh"

// Fills in the properties of `device`, which may be the emulator or any GPU. The fields of
// `Properties` are in src/given/device_query.cuh.
extern "C" cudaError_t query(int device, Properties* properties) {
    cudaDeviceProp found;
    CHECK(cudaGetDeviceProperties(&found, device));
    properties->warp_size = found.warpSize;

    // Your task: fill in the other fields of `properties`. The manual lists those of `found`. None
    // of them is `resident_warps`: the most warps that the whole device holds at one time.
#error TODO: fill in the properties
    return cudaSuccess;
}
#endif
