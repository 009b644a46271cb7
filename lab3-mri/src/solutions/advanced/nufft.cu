// Spreading through a window of registers that slides along z. nufft.rs explains it.

#include "given/nufft.cuh"

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
// The cells that a bin's samples reach along x or y.
constexpr int REACH = BIN + WIDTH - 1;
// Where a sample's factors for y and for z start. Before them is one for each lane.
constexpr int ALONG_Y = WARP_SIZE;
constexpr int ALONG_Z = ALONG_Y + WIDTH;
// Four more than are needed, so that the lanes' rows start in different banks.
constexpr int FACTORS = ALONG_Z + WIDTH + 4;
// A block is one warp. This many leave a thread 168 registers, and the window takes 120.
constexpr int BLOCKS_PER_SM = 12;

// The first cell of a sample's bin.
__device__ uint3 corner_of(Placed sample) {
    return {sample.first.x / BIN * BIN, sample.first.y / BIN * BIN, sample.first.z};
}

// A lane's sums for the cells that one bin reaches. A flat mesh has one row, and any other REACH.
template <int ROWS> struct Window {
    uint3 corner;
    // By z modulo 8, and by y. So a plane stays in its registers while the window slides.
    float sums[WIDTH][ROWS];

    // Adds the sample with these factors. Its first row must be a constant, once the loops are unrolled.
    __device__ __forceinline__ void add(const float* factors, int row) {
        const float own = factors[threadIdx.x];
        const float4* wide = reinterpret_cast<const float4*>(factors + ALONG_Y);
        const float4 a = wide[0], b = wide[1], c = wide[2], d = wide[3];
        const float along_y[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
        const float along_z[] = {c.x, c.y, c.z, c.w, d.x, d.y, d.z, d.w};
#pragma unroll
        for (int z = 0; z < WIDTH; z++) {
            if constexpr (ROWS == 1) {
                sums[z][0] = fmaf(own, along_z[z], sums[z][0]);
            } else {
#pragma unroll
                for (int y = 0; y < WIDTH; y++) {
                    sums[z][row + y] = fmaf(own * along_z[z], along_y[y], sums[z][row + y]);
                }
            }
        }
    }

    // Moves a lane's sums for one plane to the mesh, where its rows start at `near` and at `far`.
    static __device__ __forceinline__ void empty(
        float (&plane)[ROWS], Mesh mesh, float* near, float* far
    ) {
        // Where samples are sparse, many lanes have nothing.
        unsigned bits = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
            bits |= __float_as_uint(plane[row]);
        }
        if (bits != 0) {
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                atomicAdd((row < BIN ? near : far) + mesh.index(0, row % BIN, 0), plane[row]);
            }
#pragma unroll
            for (int row = 0; row < ROWS; row++) {
                plane[row] = 0.0f;
            }
        }
    }

    // Adds the lowest plane to the mesh. Its registers then serve for the next plane above the window.
    __device__ __forceinline__ void slide(Mesh mesh, float* cells) {
        // The mesh can end only where a bin does.
        const unsigned x = mesh.wrap(0, corner.x + threadIdx.x / 2), part = threadIdx.x % 2;
        float* near = cells + mesh.index(x, corner.y, corner.z) + part;
        float* far = cells + mesh.index(x, mesh.wrap(1, corner.y + BIN % ROWS), corner.z) + part;
        switch (corner.z % WIDTH) {
            case 0:
                empty(sums[0], mesh, near, far);
                break;
            case 1:
                empty(sums[1], mesh, near, far);
                break;
            case 2:
                empty(sums[2], mesh, near, far);
                break;
            case 3:
                empty(sums[3], mesh, near, far);
                break;
            case 4:
                empty(sums[4], mesh, near, far);
                break;
            case 5:
                empty(sums[5], mesh, near, far);
                break;
            case 6:
                empty(sums[6], mesh, near, far);
                break;
            default:
                empty(sums[7], mesh, near, far);
                break;
        }
        corner.z = mesh.wrap(2, corner.z + 1);
    }

    __device__ __forceinline__ void slide_by(unsigned planes, Mesh mesh, float* cells) {
#pragma unroll 1
        for (unsigned plane = 0; plane < planes; plane++) {
            slide(mesh, cells);
        }
    }

    // Slides to another bin, or empties the window and jumps there.
    __device__ __forceinline__ void move_to(uint3 next, Mesh mesh, float* cells) {
        const bool is_in_line = next.x == corner.x && next.y == corner.y;
        slide_by(is_in_line ? min(next.z - corner.z, unsigned(WIDTH)) : WIDTH, mesh, cells);
        corner = next;
    }
};

// Fills a lane's row of factors, from its sample.
__device__ __forceinline__ void write_factors(float* row, Placed sample, bool is_flat) {
#pragma unroll
    for (unsigned slot = 0; slot < WARP_SIZE; slot++) {
        row[slot] = 0.0f;
    }
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++) {
        const float along_x = height(cell, sample.offset.x);
        reinterpret_cast<float2*>(row
        )[sample.first.x % BIN + cell] = {sample.weight.x * along_x, sample.weight.y * along_x};
    }
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++) {
        row[ALONG_Y + cell] = is_flat ? 1.0f : height(cell, sample.offset.y);
    }
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++) {
        row[ALONG_Z + (sample.first.z + cell) % WIDTH] = height(cell, sample.offset.z);
    }
}

// Adds a share of the samples to `cells`, in batches of one for each lane.
template <int ROWS>
__device__ __forceinline__ void spread_share(
    const unsigned* list, unsigned samples, unsigned share, Mesh mesh, float* cells
) {
    __shared__ __align__(16) float factors[WARP_SIZE][FACTORS];
    const unsigned lane = threadIdx.x, first = blockIdx.x * share,
                   end = min(first + share, samples);
    Window<ROWS> window = {corner_of(Placed::load(list, first)), {}};

    for (unsigned start = first; start < end; start += WARP_SIZE) {
        const Placed sample = Placed::load(list, min(start + lane, end - 1));
        const uint3 own = corner_of(sample);
        write_factors(factors[lane], sample, ROWS == 1);
        // Every lane reads every row of factors.
        __syncwarp();

        // Sets of the batch's samples are masks of the lanes that hold them.
        unsigned waiting = __ballot_sync(FULL_MASK, start + lane < end);
        while (waiting != 0) {
            const int leader = __ffs(waiting) - 1;
            const uint3 corner = {
                __shfl_sync(FULL_MASK, own.x, leader), __shfl_sync(FULL_MASK, own.y, leader),
                __shfl_sync(FULL_MASK, own.z, leader)
            };
            window.move_to(corner, mesh, cells);
            const bool is_here =
                start + lane < end && own.x == corner.x && own.y == corner.y && own.z == corner.z;
            waiting &= ~__ballot_sync(FULL_MASK, is_here);
#pragma unroll
            for (int row = 0; row < (ROWS == 1 ? 1 : BIN); row++) {
                unsigned in_row =
                    __ballot_sync(FULL_MASK, is_here && int(sample.first.y % BIN) == row);
#pragma unroll 1
                while (in_row != 0) {
                    const int s = 31 - __clz(in_row);
                    in_row ^= 1u << s;
                    window.add(factors[s], row);
                }
            }
        }
        // No lane may overwrite its factors while another still reads them.
        __syncwarp();
    }
    window.slide_by(WIDTH, mesh, cells);
}

extern "C" __global__ void __launch_bounds__(WARP_SIZE, BLOCKS_PER_SM) spread_share_1(
    const unsigned* list, size_t list_len, size_t samples, size_t share, Mesh mesh, float* cells,
    size_t cells_len
) {
    spread_share<1>(list, samples, share, mesh, cells);
}

extern "C" __global__ void __launch_bounds__(WARP_SIZE, BLOCKS_PER_SM) spread_share_REACH(
    const unsigned* list, size_t list_len, size_t samples, size_t share, Mesh mesh, float* cells,
    size_t cells_len
) {
    spread_share<REACH>(list, samples, share, mesh, cells);
}

#ifdef WARPLAB_HOST
#include <algorithm>
#include <warplab.cuh>

// The bins in a share, on average. A share ends with the whole window's atomic additions, so it
// should have many. But the cells of all running shares should fit in the L2 cache.
constexpr size_t BINS_IN_SHARE = 24;
// Where samples are dense, longer shares gain nothing.
constexpr size_t LONGEST_SHARE = 512;

size_t div_ceil(size_t len, size_t size) {
    return (len + size - 1) / size;
}

// Fills `cells`, which hold rubbish at first, with the sum of all samples' bells.
extern "C" cudaError_t spread(
    const unsigned* list, const unsigned* counts, const unsigned* starts, size_t samples, Mesh mesh,
    float* cells
) {
    CHECK(cudaMemset(cells, 0, 2 * mesh.cells() * sizeof(float)));
    if (samples == 0) {
        return cudaSuccess;
    }
    int device, sms;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device));

    const size_t bins = mesh.bins_in_plane() * mesh.shape[2];
    const size_t longest =
        std::clamp<size_t>(BINS_IN_SHARE * samples / bins, WARP_SIZE, LONGEST_SHARE);
    // The blocks make whole waves, so that the last one is not mostly empty.
    const size_t in_wave = BLOCKS_PER_SM * sms, waves = div_ceil(samples, in_wave * longest);
    const size_t share = div_ceil(samples, in_wave * waves * WARP_SIZE) * WARP_SIZE;
    const auto kernel = mesh.is_flat() ? spread_share_1 : spread_share_REACH;
    kernel<<<div_ceil(samples, share), WARP_SIZE>>>(
        list, Placed::WORDS * samples, samples, share, mesh, cells, 2 * mesh.cells()
    );
    return cudaGetLastError();
}
#endif
