// Q and FHd, with tiles of samples and the hardware's sine and cosine.

#include <cmath>

#include "given/problem.cuh"

// The threads of a block, and the samples of a tile.
constexpr size_t THREADS = 256;
// The samples of one pass of the inner loop.
constexpr unsigned UNROLL = 16;
// 1.5·2²³. Floats this large are whole numbers, so adding it rounds. `rintf` would do too, but it
// queues for the same units as the sine.
constexpr float ROUNDER = 12582912.0f;

// The same angle, between -½ and ½ of a turn. Nothing is lost: the subtraction is exact.
__device__ float without_whole_turns(float turns) {
    return turns - (turns + ROUNDER - ROUNDER);
}

// Each thread takes one voxel, and loads one sample of each tile for the whole block.
extern "C" __global__ void __launch_bounds__(THREADS, 4) gather_tiles(
    const float* k, size_t k_len, const float* phi, size_t phi_len, const float* data,
    size_t data_len, const float* positions, size_t positions_len, float* image, size_t image_len
) {
    // A 16-byte load fetches k and the weight's real part.
    __shared__ float4 tile[THREADS];
    __shared__ float imaginary_weights[THREADS];
    const Scan scan{k, phi, data_len > 0 ? data : nullptr, phi_len / 2};
    const unsigned t = threadIdx.x;
    const size_t voxels = image_len / 2, voxel = blockIdx.x * THREADS + t;

    // A thread without a voxel stays: it loads samples for the others, and they wait for it.
    const float3 position = voxel < voxels ? load_position(positions, voxels, voxel) : float3{};
    float re = 0.0f, im = 0.0f;
    for (size_t start = 0; start < scan.samples; start += THREADS) {
        // A sample of weight 0 adds nothing, so the last group of samples may be a whole one.
        const Sample own = start + t < scan.samples ? scan.load(start + t) : Sample{};
        const float4 packed = {own.k.x, own.k.y, own.k.z, own.weight.x};
        tile[t] = packed;
        imaginary_weights[t] = own.weight.y;
        // Nobody may read a sample before its owner has stored it.
        __syncthreads();

        const unsigned count = voxel < voxels ? min(scan.samples - start, THREADS) : 0;
        for (unsigned group = 0; group < count; group += UNROLL) {
#pragma unroll
            for (unsigned i = 0; i < UNROLL; i++) {
                const auto [kx, ky, kz, real] = tile[group + i];
                const float angle = TAU * without_whole_turns(dot({kx, ky, kz}, position));
                const float2 weight = {real, imaginary_weights[group + i]};
                const float2 term = times(weight, {__cosf(angle), __sinf(angle)});
                re += term.x;
                im += term.y;
            }
        }
        // Nobody may refill the tile while a slower thread still reads it.
        __syncthreads();
    }
    if (voxel < voxels) {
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
    gather_tiles<<<div_ceil(voxels, THREADS), THREADS>>>(
        k, 3 * samples, phi, 2 * samples, data, data ? 2 * samples : 0, positions, 3 * voxels,
        image, 2 * voxels
    );
    return cudaGetLastError();
}
#endif
