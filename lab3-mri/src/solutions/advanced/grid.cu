// Q and FHd on a regular grid, as a matrix product.
//
// A line is the voxels that share y and z. Two voxels that lie a distance a to either side of their
// line's centre c have the sums
//
//     Σ P·(cos 2π·kx·a ± i·sin 2π·kx·a)      with P = w·e^(2πi k·c)
//
// P depends on the line alone, and the cosine and sine on the distance alone. So four real sums of
// products give both voxels: two multiply-adds for each pair, and hardly any trigonometry.
//
// A block owns 64 lines and 64 distances, and a thread 4 of each. Neither matrix is ever stored:
// the block computes its tiles straight into shared memory.

#include "given/problem.cuh"
#include "trig.cuh"

constexpr unsigned WARP_SIZE = 32;
// The lines of a block, and its distances.
constexpr unsigned TILE = 64;
constexpr unsigned THREADS = 256;
// The samples in a tile of factors. Each thread computes four factors of each sort.
constexpr unsigned DEPTH = 4 * THREADS / TILE;
constexpr unsigned BLOCKS_PER_SM = 2;

// Moves four neighbours in one access. Both places are multiples of 16 bytes.
__device__ __forceinline__ void copy4(float* to, const float* from) {
    *reinterpret_cast<float4*>(to) = *reinterpret_cast<const float4*>(from);
}

// Adds `even - odd` to voxel `x` of a line, and `even + odd` to its mirror image, if `x` is in the
// line's first half.
__device__ __forceinline__ void add_to_mirrored_voxels(
    float* image, const Grid& grid, size_t line, size_t x, float2 even, float2 odd
) {
    const size_t width = grid.shape[0];
    if (line < grid.shape[1] * grid.shape[2] && 2 * x < width) {
        float *re = image + line * width, *im = re + grid.voxels();
        atomicAdd(&re[x], even.x - odd.x);
        atomicAdd(&im[x], even.y - odd.y);
        // The middle voxel of an odd line is its own mirror image.
        if (const size_t mirrored = width - 1 - x; mirrored != x) {
            atomicAdd(&re[mirrored], even.x + odd.x);
            atomicAdd(&im[mirrored], even.y + odd.y);
        }
    }
}

// Adds a share of the samples to `image`.
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    add_share(Scan scan, size_t share, Grid grid, float* image) {
    // The y and the z of each line, and each distance.
    __shared__ __align__(16) float ys[TILE], zs[TILE], distances[TILE];
    // For each sample of a batch: 2πk, and the weight.
    __shared__ float4 ks[THREADS];
    __shared__ float2 weights[THREADS];
    // Two stages, so that one is read while the other is filled. A row has `TILE` real parts, then
    // `TILE` imaginary ones.
    __shared__ __align__(16) float line_factors[2][DEPTH][2 * TILE];
    __shared__ __align__(16) float distance_factors[2][DEPTH][2 * TILE];

    const size_t width = grid.shape[0], height = grid.shape[1], across = div_ceil(width, 2 * TILE);
    const size_t top = blockIdx.x / across * TILE, left = blockIdx.x % across * TILE;
    const float middle = (width - 1) / 2.0f, centre = grid.coordinate(0, middle);

    const unsigned t = threadIdx.x;
    if (t < TILE) {
        ys[t] = grid.coordinate(1, (top + t) % height);
        zs[t] = grid.coordinate(2, (top + t) / height);
        distances[t] = (middle - (left + t)) * grid.spacing[0];
    }
    // Where in a tile the factors that this thread computes belong.
    const unsigned own_depth = t / (TILE / 4), own_first = t % (TILE / 4) * 4;
    // Where its sums lie. The warps stand 4×2 in the block, and the lanes 4×8 in the warp.
    const unsigned warp = t / WARP_SIZE, lane = t % WARP_SIZE;
    const unsigned row = warp / 2 * 16 + lane / 8 * 4, column = warp % 2 * 32 + lane % 8 * 4;
    // Past the grid's edges, a thread only computes factors for the others.
    const bool has_voxels = top + row < height * grid.shape[2] && 2 * (left + column) < width;

    // The rows are the real parts of four lines' P, then the imaginary ones. The columns are the
    // cosines of four distances, then the sines.
    float sums[8][8] = {};
    const size_t first = blockIdx.y * share, end = min(first + share, scan.samples);
    for (size_t start = first; start < end; start += THREADS) {
        // A sample of weight 0 adds nothing.
        const Sample own = start + t < end ? scan.load(start + t) : Sample{};
        const float4 own_k = {TAU * own.k.x, TAU * own.k.y, TAU * own.k.z, 0.0f};
        ks[t] = own_k;
        weights[t] = own.weight;
        // Nobody may read a sample or a place before its owner has stored it.
        __syncthreads();

        const unsigned steps = div_ceil(min(end - start, size_t(THREADS)), DEPTH);
        for (unsigned step = 0; step < steps; step++) {
            const unsigned stage = step % 2;
            const float4 k = ks[step * DEPTH + own_depth];
            const float2 weight = weights[step * DEPTH + own_depth];
            alignas(16) float y[4], z[4], distance[4], of_lines[8], of_distances[8];
            copy4(y, &ys[own_first]);
            copy4(z, &zs[own_first]);
            copy4(distance, &distances[own_first]);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const float angle = dot({k.x, k.y, k.z}, {centre, y[i], z[i]});
                const float2 p = times(weight, by_hardware(angle));
                const float2 wave = by_hardware(k.x * distance[i]);
                of_lines[i] = p.x;
                of_lines[4 + i] = p.y;
                of_distances[i] = wave.x;
                of_distances[4 + i] = wave.y;
            }
#pragma unroll
            for (int part = 0; part < 2; part++) {
                const unsigned slot = part * TILE + own_first;
                copy4(&line_factors[stage][own_depth][slot], of_lines + 4 * part);
                copy4(&distance_factors[stage][own_depth][slot], of_distances + 4 * part);
            }
            // Nobody may read this stage before it is full. And whoever passes here knows that all
            // have finished with the other stage and with these samples, which are refilled next.
            __syncthreads();
            if (!has_voxels) {
                continue;
            }

#pragma unroll
            for (unsigned depth = 0; depth < DEPTH; depth++) {
                alignas(16) float p[8], waves[8];
                copy4(p, &line_factors[stage][depth][row]);
                copy4(p + 4, &line_factors[stage][depth][TILE + row]);
                copy4(waves, &distance_factors[stage][depth][column]);
                copy4(waves + 4, &distance_factors[stage][depth][TILE + column]);
#pragma unroll
                for (int i = 0; i < 8; i++) {
#pragma unroll
                    for (int j = 0; j < 8; j++) {
                        sums[i][j] += p[i] * waves[j];
                    }
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            const float2 even = {sums[i][j], sums[4 + i][j]};
            const float2 odd = {-sums[4 + i][4 + j], sums[i][4 + j]};
            add_to_mirrored_voxels(image, grid, top + row + i, left + column + j, even, odd);
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "split.cuh"

// Fills `image`, which holds rubbish at first. There may be no samples, or no voxels. All arrays
// are on the device, and `data` is null for Q.
extern "C" cudaError_t sum(
    const float* k, const float* phi, const float* data, size_t samples, Grid grid, float* image
) {
    if (grid.voxels() == 0) {
        return cudaSuccess;
    }
    CHECK(cudaMemset(image, 0, 2 * grid.voxels() * sizeof(float)));
    if (samples == 0) {
        return cudaSuccess;
    }
    const auto [width, height, depth] = grid.shape;
    const size_t tiles = div_ceil(width, 2 * TILE) * div_ceil(height * depth, TILE);
    size_t share;
    CHECK(samples_per_block(samples, tiles, BLOCKS_PER_SM, &share));

    const dim3 blocks(tiles, div_ceil(samples, share));
    add_share<<<blocks, THREADS>>>({k, phi, data, samples}, share, grid, image);
    return cudaGetLastError();
}
#endif
