// C = A·B to the accuracy of float, from three products of halves on tensor cores.
//
// A block owns 128×128 of C, and a warp 64×32 of that, as 4×4 tiles of 16×8.

#include "given/order.cuh"
#include "given/stages.cuh"
#include "given/tensor.cuh"

// Three stages take 96 KiB, which every card from `sm_80` on has.
constexpr unsigned STAGES = 3;
// A warp's tiles.
constexpr int DOWN = 4;
constexpr int ACROSS = 4;
// One `mma_f16` takes two runs.
constexpr int SLICES = STEP_RUNS / 2;

// The high and the low part of `value`, so that it is nearly `high + low / LOW_SCALE`.
__device__ Parts split(float value) {
    const __half high = __float2half_rn(value);
    // The difference is exact: it is the bits that the rounding left out.
    return {high, __float2half_rn((value - __half2float(high)) * LOW_SCALE)};
}

extern "C" __global__ void pack(
    const float* matrix, size_t matrix_len, const uint32_t* largest, size_t largest_len,
    uint32_t* panels, size_t panels_len, Lines lines
) {
    pack_run<split>(matrix, largest, panels, lines);
}

extern "C" __global__ void __launch_bounds__(THREADS) product(
    const uint32_t* a, size_t a_len, const uint32_t* b, size_t b_len, const uint32_t* a_largest,
    size_t a_largest_len, const uint32_t* b_largest, size_t b_largest_len, float* c, size_t c_len,
    Size size
) {
    extern __shared__ __align__(128) uint32_t stages[][STAGE_WORDS];
    const TileIndex tile = tile_of_block(div_ceil(size.m, LINES), div_ceil(size.n, LINES));
    const unsigned steps = steps_in(size.k);
    const Panels panels{panel(a, tile.row, steps), panel(b, tile.column, steps), steps};

    // The warps stand 2×4 in the block.
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE;
    const unsigned row = warp / 4 * 16 * DOWN, column = warp % 4 * 8 * ACROSS;
    // Where in a stage this lane points `load_matrices`, for the first tile of A and two of B.
    const unsigned a_first = offset(lane / 16, HIGH, row + lane % 16);
    const unsigned b_first =
        STEP_WORDS + offset(lane / 8 % 2, HIGH, column + lane / 16 * 8 + lane % 8);

#pragma unroll
    for (unsigned step = 0; step < STAGES - 1; step++) {
        panels.fetch_step(stages[step], step);
    }
    float large[DOWN][ACROSS][4] = {}, small[DOWN][ACROSS][4] = {};
    unsigned stage = 0, spare = STAGES - 1;
    for (unsigned step = 0; step < steps; step++) {
        __pipeline_wait_prior(STAGES - 2);
        // Nobody may read this stage before all threads' copies are in. And whoever passes here
        // knows that all have finished reading the spare one, which is refilled below.
        __syncthreads();

        // Each load brings the operands of two neighbouring tiles of B.
        uint32_t b_high[SLICES][ACROSS / 2][4], b_low[SLICES][ACROSS / 2][4];
#pragma unroll
        for (int slice = 0; slice < SLICES; slice++) {
#pragma unroll
            for (int j = 0; j < ACROSS / 2; j++) {
                load_matrices(
                    b_high[slice][j], &stages[stage][b_first + offset(2 * slice, HIGH, 16 * j)]
                );
                load_matrices(
                    b_low[slice][j], &stages[stage][b_first + offset(2 * slice, LOW, 16 * j)]
                );
            }
        }
#pragma unroll
        for (int i = 0; i < DOWN; i++) {
            // The tensor core cuts its sums off, so the large terms stay in it for one step only.
            float partial[ACROSS][4] = {};
#pragma unroll
            for (int slice = 0; slice < SLICES; slice++) {
                uint32_t a_high[4], a_low[4];
                load_matrices(a_high, &stages[stage][a_first + offset(2 * slice, HIGH, 16 * i)]);
                load_matrices(a_low, &stages[stage][a_first + offset(2 * slice, LOW, 16 * i)]);
#pragma unroll
                for (int j = 0; j < ACROSS; j++) {
                    const uint32_t* high = b_high[slice][j / 2] + j % 2 * 2;
                    const uint32_t* low = b_low[slice][j / 2] + j % 2 * 2;
                    mma_f16(partial[j], a_high, high[0], high[1]);
                    mma_f16(small[i][j], a_high, low[0], low[1]);
                    mma_f16(small[i][j], a_low, high[0], high[1]);
                }
            }
#pragma unroll
            for (int at = 0; at < 4 * ACROSS; at++) {
                large[i][at / 4][at % 4] += partial[at / 4][at % 4];
            }
            // By now the tensor core has work queued, which hides the cost of starting the copies.
            if (i == 0) {
                panels.fetch_step(stages[spare], step + STAGES - 1);
            }
        }
        spare = stage;
        stage = stage + 1 == STAGES ? 0 : stage + 1;
    }

    const size_t top = size_t(tile.row) * LINES + row, left = size_t(tile.column) * LINES + column;
#pragma unroll
    for (int i = 0; i < DOWN; i++) {
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
#pragma unroll
            for (int at = 0; at < 4; at++) {
                large[i][j][at] += small[i][j][at] / LOW_SCALE;
            }
            store_tile(
                {c, size.m, size.n}, {a_largest, size.m}, {b_largest, size.n}, top + 16 * i,
                left + 8 * j, large[i][j]
            );
        }
    }
}
