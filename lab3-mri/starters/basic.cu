// Q and FHd, with one thread for each voxel.
//
// This code is right already, but it scatters: all threads add to every voxel, so each term costs
// two atomic operations. Your task: turn it into a gather. Give each thread one voxel, let it sum
// all samples in two local variables, and store them once.

#include <cmath>

#include "given/problem.cuh"

constexpr size_t THREADS = 256;

// Each thread takes one sample, and adds its term to every voxel.
extern "C" __global__ void scatter_sample(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, const float* positions, size_t positions_len, float* image, size_t image_len
) {
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
    const size_t voxels = image_len / 2, s = blockIdx.x * THREADS + threadIdx.x;
    if (s < scan.samples) {
        const Sample sample = scan.load(s);
        for (size_t voxel = 0; voxel < voxels; voxel++) {
            const float angle = TAU * dot(sample.k, load_position(positions, voxels, voxel));
            const float2 term = times(sample.weight, {cosf(angle), sinf(angle)});
            atomicAdd(&image[voxel], term.x);
            atomicAdd(&image[voxels + voxel], term.y);
        }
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
    CHECK(cudaMemset(image, 0, 2 * voxels * sizeof(float)));
    if (samples == 0) {
        return cudaSuccess;
    }
    scatter_sample<<<div_ceil(samples, THREADS), THREADS>>>(
        k, 3 * samples, phi, 2 * samples, data, data ? 2 * samples : 0, positions, 3 * voxels,
        image, 2 * voxels
    );
    return cudaGetLastError();
}
#endif
