// Asks the driver what a device is.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <cstring>

#include "given/device_query.cuh"

// Fills in the properties of `device`, which may be the emulator or any GPU.
extern "C" cudaError_t query(int device, Properties* properties) {
    cudaDeviceProp found;
    CHECK(cudaGetDeviceProperties(&found, device));
    properties->warp_size = found.warpSize;
    // Both arrays have 256 characters.
    std::strcpy(properties->name, found.name);
    properties->major = found.major;
    properties->minor = found.minor;
    properties->sm_count = found.multiProcessorCount;
    properties->memory_bytes = found.totalGlobalMem;
    properties->shared_bytes_per_block = found.sharedMemPerBlock;
    properties->threads_per_block = found.maxThreadsPerBlock;
    const int warps_per_sm = found.maxThreadsPerMultiProcessor / found.warpSize;
    properties->resident_warps = found.multiProcessorCount * warps_per_sm;
    return cudaSuccess;
}
#endif
