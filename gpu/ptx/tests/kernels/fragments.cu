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

__device__ constexpr bool is_crosswise(row_major*) {
    return false;
}
__device__ constexpr bool is_crosswise(col_major*) {
    return true;
}

// B is the transpose of A, as far as both go.
template <
    int M, int N, int K, typename Factor, typename Sum, typename OfA, typename OfB,
    typename Stored = Factor>
__device__ void check_product(void* factors, void* sums) {
    constexpr int STRIDE = 32;
    constexpr bool CROSSWISE = is_crosswise(static_cast<OfA*>(nullptr));
    Stored* tile = static_cast<Stored*>(factors);
    Sum* c = static_cast<Sum*>(sums);
    for (int at = threadIdx.x; at < STRIDE * max(max(M, N), K); at += 32) {
        tile[at] = at % 11;
    }
    fragment<matrix_a, M, N, K, Factor, OfA> a;
    fragment<matrix_b, M, N, K, Factor, OfB> b;
    fragment<accumulator, M, N, K, Sum> d;
    fill_fragment(d, 0);
    load_matrix_sync(a, tile, STRIDE);
    load_matrix_sync(b, tile, STRIDE);
    mma_sync(d, a, b, d);
    store_matrix_sync(c, d, N, mem_row_major);
    __syncwarp();
    for (int at = threadIdx.x; at < M * N; at += 32) {
        int sum = 0;
        for (int k = 0; k < K; k++) {
            auto element = [=](int line) {
                return (CROSSWISE ? k * STRIDE + line : line * STRIDE + k) % 11;
            };
            sum += element(at / N) * element(at % N);
        }
        assert(c[at] == sum);
    }
    __syncwarp();
}

// <<<1, 32>>>
extern "C" __global__ void other_shapes_and_types(void* x, void* y) {
    check_product<32, 8, 16, half, float, row_major, col_major>(x, y);
    check_product<8, 32, 16, half, float, col_major, row_major>(x, y);
    check_product<8, 32, 16, __nv_bfloat16, float, row_major, col_major>(x, y);
    check_product<32, 8, 16, signed char, int, col_major, row_major>(x, y);
    check_product<16, 16, 8, precision::tf32, float, col_major, row_major, float>(x, y);
    check_product<8, 8, 4, double, double, row_major, col_major>(x, y);
}
