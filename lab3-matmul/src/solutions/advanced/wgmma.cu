// The three products of halves on Hopper, whose tensor cores read shared memory themselves.
//
// A block owns 128×128 of C, and each of its two warpgroups 64 rows of that.

#include "given/order.cuh"
#include "given/stages.cuh"
#include "given/warpgroup.cuh"

constexpr unsigned STAGES = 6;
// How many steps ahead the copies run. Of the other two stages, one is this step's, and the last
// step's products may still be reading the other.
constexpr unsigned AHEAD = STAGES - 2;

__device__ constexpr unsigned after(unsigned stage) {
    return stage + 1 == STAGES ? 0 : stage + 1;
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
    // Descriptors live in registers that a warp shares. The shuffle tells the compiler that all its
    // lanes have the same row.
    const unsigned row = __shfl_sync(FULL_MASK, threadIdx.x / warpgroup::THREADS * 64, 0);

#pragma unroll
    for (unsigned step = 0; step < AHEAD; step++) {
        panels.fetch_step(stages[step], step);
    }
    warpgroup::Sums large = {}, partial = {}, small = {};
    unsigned stage = 0, spare = AHEAD;
    for (unsigned step = 0; step < steps; step++) {
        __pipeline_wait_prior(AHEAD - 1);
        warpgroup::publish_operands();
        // Nobody may read this stage before all threads' copies are in. And whoever passes here
        // knows that the products of the step before last are done with the spare one.
        __syncthreads();

        // One product takes two runs, from `run` on.
        const auto of_a = [&](unsigned run, unsigned part) {
            return warpgroup::operand(&stages[stage][offset(run, part, row)], RUN_WORDS);
        };
        const auto of_b = [&](unsigned run, unsigned part) {
            return warpgroup::operand(&stages[stage][STEP_WORDS + offset(run, part, 0)], RUN_WORDS);
        };
        // The tensor core cuts its sums off, so the large terms stay in it for one step only.
        warpgroup::begin(partial);
        warpgroup::multiply(partial, of_a(0, HIGH), of_b(0, HIGH), /*keeps=*/false);
        warpgroup::multiply(partial, of_a(2, HIGH), of_b(2, HIGH));
        warpgroup::commit();

        panels.fetch_step(stages[spare], step + AHEAD);

        warpgroup::begin(small);
#pragma unroll
        for (unsigned run = 0; run < STEP_RUNS; run += 2) {
            warpgroup::multiply(small, of_a(run, HIGH), of_b(run, LOW));
            warpgroup::multiply(small, of_a(run, LOW), of_b(run, HIGH));
        }
        warpgroup::commit();

        // The small terms keep the tensor cores busy through these additions and the next barrier.
        warpgroup::wait<1>(partial);
#pragma unroll
        for (int at = 0; at < 64; at++) {
            large[at / 4][at % 4] += partial[at / 4][at % 4];
        }
        stage = after(stage);
        spare = after(spare);
    }
    warpgroup::wait<0>(small);

    const size_t top = size_t(tile.row) * LINES + threadIdx.x / WARP_SIZE * 16;
    const size_t left = size_t(tile.column) * LINES;
#pragma unroll
    for (int j = 0; j < 16; j++) {
#pragma unroll
        for (int at = 0; at < 4; at++) {
            large[j][at] += small[j][at] / LOW_SCALE;
        }
        store_tile(
            {c, size.m, size.n}, {a_largest, size.m}, {b_largest, size.n}, top, left + 8 * j,
            large[j]
        );
    }
}
