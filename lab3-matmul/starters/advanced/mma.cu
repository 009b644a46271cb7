// C = A·B to the accuracy of float, from three products of halves on tensor cores.
//
// Finish `split` first. given/panels.cuh says how its parts lie in memory. The course launches
// `pack` for A and for B, and then `product` with a block for each tile of C.

#include "given/order.cuh"
#include "given/stages.cuh"
#include "given/tensor.cuh"

// The launch has shared memory for three stages: 96 KiB, which every card from `sm_80` on has.
constexpr unsigned STAGES = 3;

// The high and the low part of `value`, so that it is nearly `high + low / LOW_SCALE`.
__device__ Parts split(float value) {
    // Your task: round `value` to a `__half`, and then make a second one from what that left out.
#error TODO: split the value
}

extern "C" __global__ void pack(
    const float* matrix, size_t matrix_len, const uint32_t* largest, size_t largest_len,
    uint32_t* panels, size_t panels_len, Lines lines
) {
    pack_run<split>(matrix, largest, panels, lines);
}

// Each block multiplies one panel of A by one of B.
extern "C" __global__ void __launch_bounds__(THREADS) product(
    const uint32_t* a, size_t a_len, const uint32_t* b, size_t b_len, const uint32_t* a_largest,
    size_t a_largest_len, const uint32_t* b_largest, size_t b_largest_len, float* c, size_t c_len,
    Size size
) {
    extern __shared__ __align__(128) uint32_t stages[][STAGE_WORDS];
    const TileIndex tile = tile_of_block(div_ceil(size.m, LINES), div_ceil(size.n, LINES));
    const unsigned steps = steps_in(size.k);
    const Panels panels{panel(a, tile.row, steps), panel(b, tile.column, steps), steps};

    // Your task:
    //   1. Bring the steps of both panels into `stages`, in a pipeline of `panels.fetch_step`.
    //   2. Give each warp some tiles of 16×8. Fetch their operands with `load_matrices`, at
    //      `offset`, and add up high·high, high·low and low·high with `mma_f16`.
    //   3. Join the sums, and hand each tile to `store_tile`.
#error TODO: multiply the panels
}
