// Q and FHd, with tiles of samples and the hardware's sine and cosine.
//
// This code is right already. Your task, one change at a time, with `accuracy` after each:
//   1. Let the block load each sample once, into shared or constant memory.
//   2. Use `__sinf` and `__cosf`.
//   3. Take the whole turns off the angle first.
//   4. Unroll the loop over a tile.

#include <cmath>

#include "given/problem.cuh"

constexpr size_t THREADS = 256;

// Each thread takes one voxel, and sums the terms of all samples in registers.
extern "C" __global__ void gather_voxel(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, const float* positions, size_t positions_len, float* image, size_t image_len
) {
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
    const size_t voxels = image_len / 2, voxel = blockIdx.x * THREADS + threadIdx.x;
    if (voxel < voxels) {
        const float3 position = load_position(positions, voxels, voxel);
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
