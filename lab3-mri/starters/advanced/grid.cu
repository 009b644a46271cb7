// Q and FHd on a regular grid, as a matrix product.
//
// Your task: split the exponential into a factor for the voxel's x and one for its y and z, keep
// tiles of both in shared memory, and multiply them as in Lab 2.1. `grid.position(voxel)` says
// where a voxel lies.

#include <cmath>

#include "given/problem.cuh"

constexpr size_t THREADS = 256;

// `sum` launches a thread for each voxel. Change that as your kernel needs.
extern "C" __global__ void gather_voxel(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, Grid grid, float* image, size_t image_len
) {
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels. All arrays
// are on the device, and `data` is null for Q.
extern "C" cudaError_t sum(
    const float* k, const float* phi, const float* data, size_t samples, Grid grid, float* image
) {
    if (grid.voxels() == 0) {
        return cudaSuccess;
    }
    gather_voxel<<<div_ceil(grid.voxels(), THREADS), THREADS>>>(
        k, 3 * samples, phi, 2 * samples, data, data ? 2 * samples : 0, grid, image,
        2 * grid.voxels()
    );
    return cudaGetLastError();
}
#endif
