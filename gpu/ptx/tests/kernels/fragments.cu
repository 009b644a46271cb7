// The functions of `nvcuda::wmma`.
#include <mma.h>

#include <cassert>

using namespace nvcuda::wmma;

// <<<1, 32>>>
extern "C" __global__ void product_replaces_its_factors(float* x) {
    alignas(32) __shared__ half tile[256];
    for (int at = threadIdx.x; at < 256; at += 32) {
        tile[at] = at % 7;
    }
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, row_major> b;
    fragment<accumulator, 16, 16, 16, half> c;
    fill_fragment(c, 1);
    load_matrix_sync(a, tile, 16);
    load_matrix_sync(b, tile, 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(tile, c, 16, mem_col_major);
    __syncwarp();
    for (int at = threadIdx.x; at < 256; at += 32) {
        int row = at % 16, column = at / 16, sum = 1;
        for (int k = 0; k < 16; k++) {
            sum += (16 * row + k) % 7 * ((16 * k + column) % 7);
        }
        assert(int(tile[at]) == sum);
    }
}

// <<<1, 32>>>
extern "C" __global__ void fragment_past_its_buffer(float* x) {
    fragment<accumulator, 16, 16, 16, float> c;
    load_matrix_sync(c, x, 80, mem_row_major);  //~ out-of-bounds
}

// <<<1, 64>>>
extern "C" __global__ void two_warps_store_one_tile(float* x) {
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, threadIdx.x / 32);
    store_matrix_sync(x, c, 16, mem_row_major);  //~ data-race
}
