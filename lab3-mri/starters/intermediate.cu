// Q and FHd, with tiles of samples and the hardware's sine and cosine.
//
// Copy your answer to the basic level here. Then your task is, with `accuracy` after each step:
//   1. Let the block load each sample once, into shared or constant memory.
//   2. Use `__sinf` and `__cosf`.
//   3. Take the whole turns off the angle first.
//   4. Unroll the loop over a tile.

#include <cmath>

#include "given/problem.cuh"

constexpr size_t THREADS = 256;

// `sum` launches a thread for each voxel. Change that as your kernel needs.
extern "C" __global__ void gather_voxel(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, const float* positions, size_t positions_len, float* image, size_t image_len
) {
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
#error TODO: write the kernel
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels. All arrays
// are on the device, and `data` is null for Q.
extern "C" cudaError_t sum(
    const float* k, const float* phi, const float* data, size_t samples, const float* positions,
    size_t voxels, float* image
) {
    if (voxels == 0) {
        return cudaSuccess;
    }
    gather_voxel<<<div_ceil(voxels, THREADS), THREADS>>>(
        k, 3 * samples, phi, 2 * samples, data, data ? 2 * samples : 0, positions, 3 * voxels,
        image, 2 * voxels
    );
    return cudaGetLastError();
}
#endif
