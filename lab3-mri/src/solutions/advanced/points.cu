// Q and FHd at any positions, with both the special-function units and the FMA units kept busy.
//
// A block owns 1,024 voxels and a share of the samples. A thread keeps the sums of 4 voxels, so
// each sample that it loads serves 4 pairs. Three of those get their sine and cosine from the
// hardware, and one from polynomials.

#include "given/problem.cuh"
#include "trig.cuh"

constexpr size_t THREADS = 256;
// The voxels of a thread.
constexpr int VOXELS = 4;
// How many of them use polynomials. With more, the SM runs out of instruction slots before it runs
// out of special-function units.
constexpr int BY_POLYNOMIALS = 1;
// The samples of one pass of the inner loop.
constexpr unsigned UNROLL = 16;

// Adds weight·e^(i·angle) to `sum`. Unless `COMPLEX`, the weight is real, as Q's are.
template <bool COMPLEX>
__device__ __forceinline__ void add_term(
    float2& sum, float2 weight, float angle, bool uses_polynomials
) {
    unsigned half_turns = 0;
    const float2 wave = uses_polynomials ? by_polynomials(angle, half_turns) : by_hardware(angle);
    const float real = flipped(weight.x, half_turns);
    sum.x += real * wave.x;
    sum.y += real * wave.y;
    if constexpr (COMPLEX) {
        const float imaginary = flipped(weight.y, half_turns);
        sum.x -= imaginary * wave.y;
        sum.y += imaginary * wave.x;
    }
}

// Adds a share of the samples to `image`.
//
// The second bound also tells the assembler how many registers it may take. Left to guess, it saves
// them by finishing each pair before it starts the next.
template <bool COMPLEX>
__global__ void __launch_bounds__(THREADS, 3)
    add_share(Scan scan, size_t share, const float* positions, size_t voxels, float* image) {
    // One 16-byte load fetches all that Q needs of a sample: 2πk, and the real part of the weight.
    __shared__ float4 tile[THREADS];
    __shared__ float imaginary_weights[THREADS];
    const unsigned t = threadIdx.x;
    const size_t first_voxel = blockIdx.x * THREADS * VOXELS + t;

    float3 own_positions[VOXELS] = {};
#pragma unroll
    for (int v = 0; v < VOXELS; v++) {
        if (const size_t voxel = first_voxel + v * THREADS; voxel < voxels) {
            own_positions[v] = load_position(positions, voxels, voxel);
        }
    }

    float2 sums[VOXELS] = {};
    const size_t first = blockIdx.y * share, end = min(first + share, scan.samples);
    for (size_t start = first; start < end; start += THREADS) {
        // A sample of weight 0 adds nothing, so the last group of samples may be a whole one.
        const Sample own = start + t < end ? scan.load(start + t) : Sample{};
        const float4 packed = {TAU * own.k.x, TAU * own.k.y, TAU * own.k.z, own.weight.x};
        tile[t] = packed;
        if constexpr (COMPLEX) {
            imaginary_weights[t] = own.weight.y;
        }
        // Nobody may read a sample before its owner has stored it.
        __syncthreads();

        // A thread without any voxel only loads samples for the others.
        const unsigned count = first_voxel < voxels ? min(end - start, THREADS) : 0;
        for (unsigned group = 0; group < count; group += UNROLL) {
#pragma unroll
            for (unsigned i = 0; i < UNROLL; i++) {
                const auto [kx, ky, kz, real] = tile[group + i];
                const float2 weight = {real, COMPLEX ? imaginary_weights[group + i] : 0.0f};
#pragma unroll
                for (int v = 0; v < VOXELS; v++) {
                    const float angle = dot({kx, ky, kz}, own_positions[v]);
                    add_term<COMPLEX>(sums[v], weight, angle, v < BY_POLYNOMIALS);
                }
            }
        }
        // Nobody may refill the tile while a slower thread still reads it.
        __syncthreads();
    }

#pragma unroll
    for (int v = 0; v < VOXELS; v++) {
        if (const size_t voxel = first_voxel + v * THREADS; voxel < voxels) {
            atomicAdd(&image[voxel], sums[v].x);
            atomicAdd(&image[voxels + voxel], sums[v].y);
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "split.cuh"

// Several times what an SM holds, so that the SMs finish at nearly the same time.
constexpr size_t BLOCKS_PER_SM = 16;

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
    const size_t tiles = div_ceil(voxels, THREADS * VOXELS);
    size_t share;
    CHECK(samples_per_block(samples, tiles, BLOCKS_PER_SM, &share));

    const Scan scan{k, phi, data, samples};
    const dim3 blocks(tiles, div_ceil(samples, share));
    if (data) {
        add_share<true><<<blocks, THREADS>>>(scan, share, positions, voxels, image);
    } else {
        add_share<false><<<blocks, THREADS>>>(scan, share, positions, voxels, image);
    }
    return cudaGetLastError();
}
#endif
