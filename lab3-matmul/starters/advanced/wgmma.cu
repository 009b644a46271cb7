// The three products of halves on Hopper, whose tensor cores read shared memory themselves.
//
// Start from your mma.cu. The pre-pass, the copies and the stores stay as they are.

#include "given/order.cuh"
#include "given/stages.cuh"
#include "given/warpgroup.cuh"

// The launch has shared memory for six stages.
constexpr unsigned STAGES = 6;

// Each block multiplies one panel of A by one of B, and each warpgroup takes 64 rows of A.
extern "C" __global__ void __launch_bounds__(THREADS) product(
    const uint32_t* a, size_t a_len, const uint32_t* b, size_t b_len, const uint32_t* a_largest,
    size_t a_largest_len, const uint32_t* b_largest, size_t b_largest_len, float* c, size_t c_len,
    Size size
) {
    extern __shared__ __align__(128) uint32_t stages[][STAGE_WORDS];
    const TileIndex tile = tile_of_block(div_ceil(size.m, LINES), div_ceil(size.n, LINES));
    const unsigned steps = steps_in(size.k);
    const Panels panels{panel(a, tile.row, steps), panel(b, tile.column, steps), steps};

    // Your task: replace each warp's `load_matrices` and `mma_f16` by `warpgroup::multiply`.
    // Its products run in the background, so decide what each wait and each barrier must cover.
#error TODO: multiply the panels
}
