// Q and FHd on a regular grid, as a matrix product.
//
// This code is right already, but it treats the grid as any other list of positions. Your task:
// split the exponential into a factor for the voxel's x and one for its y and z, keep tiles of both
// in shared memory, and multiply them as in Lab 2.1.

#include <cmath>

#include "given/problem.cuh"

constexpr size_t THREADS = 256;

// Each thread takes one voxel, and sums the terms of all samples in registers.
extern "C" __global__ void gather_voxel(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, Grid grid, float* image, size_t image_len
) {
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
    const size_t voxels = grid.voxels(), voxel = blockIdx.x * THREADS + threadIdx.x;
    if (voxel < voxels) {
        const float3 position = grid.position(voxel);
        float re = 0.0f, im = 0.0f;
        for (size_t s = 0; s < scan.samples; s++) {
            const Sample sample = scan.load(s);
            const float angle = TAU * dot(sample.k, position);
            const float2 term = times(sample.weight, {cosf(angle), sinf(angle)});
            re += term.x;
            im += term.y;
        }
        image[voxel] = re;
        image[voxels + voxel] = im;
    }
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
