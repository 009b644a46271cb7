// The kernel of nufft.rs, in CUDA C++: spreading through a window of registers that slides along z.

#include <cstdint>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
constexpr int WIDTH = 8;
constexpr int BEFORE = WIDTH / 2 - 1;
constexpr int BIN = 8;
constexpr int REACH = BIN + WIDTH - 1;
// Where a sample's factors for y and for z start. Before them is one for each lane.
constexpr int ALONG_Y = WARP_SIZE;
constexpr int ALONG_Z = ALONG_Y + WIDTH;
// Four more than are needed, so that the lanes' rows start in different banks.
constexpr int FACTORS = ALONG_Z + WIDTH + 4;
constexpr int BLOCKS_PER_SM = 12;

struct Mesh {
    size_t shape[3];

    __device__ unsigned wrap(int axis, unsigned index) const
    {
        const unsigned len = shape[axis];
        return index < len ? index : index - len;
    }

    // Where a cell's real part is.
    __device__ size_t index(unsigned x, unsigned y, unsigned z) const
    {
        return 2 * ((z * shape[1] + y) * shape[0] + x);
    }
};

// A sample as the sort leaves it.
struct alignas(16) Placed {
    uint3 first;
    float re;
    float3 offset;
    float im;

    // The first cell of its bin.
    __device__ uint3 corner() const { return {first.x / BIN * BIN, first.y / BIN * BIN, first.z}; }
};

// The bell's height at one of the cells that a sample reaches along an axis.
__device__ float height(int cell, float offset)
{
    constexpr float POLYNOMIAL[] = {
        -1.269462f, -0.74356854f, -1.1844909e-2f, -3.54434e-4f, -2.214375e-5f, 7.476173e-7f, -1.2617685e-7f};
    const float distance = cell - BEFORE - offset;
    float sum = POLYNOMIAL[6];
#pragma unroll
    for (int power = 5; power >= 0; power--)
        sum = fmaf(sum, distance * distance, POLYNOMIAL[power]);
    return exp2f(sum);
}

// A lane's sums for the cells that one bin reaches. A flat mesh has one row, and any other REACH.
template <int ROWS>
struct Window {
    uint3 corner;
    // By z modulo 8, and by y. So a plane stays in its registers while the window slides.
    float sums[WIDTH][ROWS];

    // Adds the sample with these factors. Its first row must be a constant, once the loops are unrolled.
    __device__ __forceinline__ void add(const float* factors, int row)
    {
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
                for (int y = 0; y < WIDTH; y++)
                    sums[z][row + y] = fmaf(own * along_z[z], along_y[y], sums[z][row + y]);
            }
        }
    }

    // Moves a lane's sums for one plane to the mesh, where its rows start at `near` and at `far`.
    static __device__ __forceinline__ void empty(float (&plane)[ROWS], Mesh mesh, float* near, float* far)
    {
        // Where samples are sparse, many lanes have nothing.
        unsigned bits = 0;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            bits |= __float_as_uint(plane[row]);
        if (bits != 0) {
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                atomicAdd((row < BIN ? near : far) + mesh.index(0, row % BIN, 0), plane[row]);
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                plane[row] = 0.0f;
        }
    }

    // Adds the lowest plane to the mesh. Its registers then serve for the next plane above the window.
    __device__ __forceinline__ void slide(Mesh mesh, float* cells)
    {
        // The mesh can end only where a bin does.
        const unsigned x = mesh.wrap(0, corner.x + threadIdx.x / 2), part = threadIdx.x % 2;
        float* near = cells + mesh.index(x, corner.y, corner.z) + part;
        float* far = cells + mesh.index(x, mesh.wrap(1, corner.y + BIN % ROWS), corner.z) + part;
        switch (corner.z % WIDTH) {
        case 0: empty(sums[0], mesh, near, far); break;
        case 1: empty(sums[1], mesh, near, far); break;
        case 2: empty(sums[2], mesh, near, far); break;
        case 3: empty(sums[3], mesh, near, far); break;
        case 4: empty(sums[4], mesh, near, far); break;
        case 5: empty(sums[5], mesh, near, far); break;
        case 6: empty(sums[6], mesh, near, far); break;
        default: empty(sums[7], mesh, near, far); break;
        }
        corner.z = mesh.wrap(2, corner.z + 1);
    }

    __device__ __forceinline__ void slide_by(unsigned planes, Mesh mesh, float* cells)
    {
#pragma unroll 1
        for (unsigned plane = 0; plane < planes; plane++)
            slide(mesh, cells);
    }

    // Slides to another bin, or empties the window and jumps there.
    __device__ __forceinline__ void move_to(uint3 next, Mesh mesh, float* cells)
    {
        const bool is_in_line = next.x == corner.x && next.y == corner.y;
        slide_by(is_in_line ? min(next.z - corner.z, unsigned(WIDTH)) : WIDTH, mesh, cells);
        corner = next;
    }
};

// Fills a lane's row of factors, from its sample.
__device__ __forceinline__ void write_factors(float* row, Placed sample, bool is_flat)
{
#pragma unroll
    for (int slot = 0; slot < WARP_SIZE; slot++)
        row[slot] = 0.0f;
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++) {
        const float along_x = height(cell, sample.offset.x);
        reinterpret_cast<float2*>(row)[sample.first.x % BIN + cell] = {sample.re * along_x, sample.im * along_x};
    }
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++)
        row[ALONG_Y + cell] = is_flat ? 1.0f : height(cell, sample.offset.y);
#pragma unroll
    for (int cell = 0; cell < WIDTH; cell++)
        row[ALONG_Z + (sample.first.z + cell) % WIDTH] = height(cell, sample.offset.z);
}

// Adds a share of the samples to `cells`, in batches of one for each lane.
template <int ROWS>
__device__ __forceinline__ void spread_share(
    const Placed* list, unsigned samples, unsigned share, Mesh mesh, float* cells)
{
    __shared__ __align__(16) float factors[WARP_SIZE][FACTORS];
    const unsigned lane = threadIdx.x, first = blockIdx.x * share, end = min(first + share, samples);
    Window<ROWS> window = {list[first].corner(), {}};

    for (unsigned start = first; start < end; start += WARP_SIZE) {
        const Placed sample = list[min(start + lane, end - 1)];
        const uint3 own = sample.corner();
        write_factors(factors[lane], sample, ROWS == 1);
        // Every lane reads every row of factors.
        __syncwarp();

        // Sets of the batch's samples are masks of the lanes that hold them.
        unsigned waiting = __ballot_sync(FULL_MASK, start + lane < end);
        while (waiting != 0) {
            const int leader = __ffs(waiting) - 1;
            const uint3 corner = {
                __shfl_sync(FULL_MASK, own.x, leader),
                __shfl_sync(FULL_MASK, own.y, leader),
                __shfl_sync(FULL_MASK, own.z, leader)};
            window.move_to(corner, mesh, cells);
            const bool is_here = start + lane < end && own.x == corner.x && own.y == corner.y && own.z == corner.z;
            waiting &= ~__ballot_sync(FULL_MASK, is_here);
#pragma unroll
            for (int row = 0; row < (ROWS == 1 ? 1 : BIN); row++) {
                unsigned in_row = __ballot_sync(FULL_MASK, is_here && sample.first.y % BIN == row);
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
    const unsigned* list, size_t list_len,
    size_t samples,
    size_t share,
    Mesh mesh,
    float* cells, size_t cells_len)
{
    spread_share<1>(reinterpret_cast<const Placed*>(list), samples, share, mesh, cells);
}

extern "C" __global__ void __launch_bounds__(WARP_SIZE, BLOCKS_PER_SM) spread_share_REACH(
    const unsigned* list, size_t list_len,
    size_t samples,
    size_t share,
    Mesh mesh,
    float* cells, size_t cells_len)
{
    spread_share<REACH>(reinterpret_cast<const Placed*>(list), samples, share, mesh, cells);
}
