// C = A·B with shared tiles and register tiles.
//
// A block owns 128×128 of C, a warp 32×64 of that, and a thread 8×8, as four squares of 4×4. For
// each k a thread loads 8 values of A and 8 of B from shared memory, and makes 64 products of them.

#include <cstddef>

constexpr unsigned WARP_SIZE = 32;
// The side of a block's part of C.
constexpr unsigned TILE = 128;
// How much of K the shared tiles hold.
constexpr unsigned DEPTH = 16;
constexpr unsigned THREADS = 256;
// How much of K the block fetches when each thread loads four values of A and four of B.
constexpr unsigned SLICE = 4 * THREADS / TILE;
constexpr unsigned SLICES = DEPTH / SLICE;
// A's tile is stored transposed. These spare slots put the lanes that fill it on different banks.
constexpr unsigned PADDING = 4;
// How far a thread's second square lies from its first: past the first squares of the whole warp.
constexpr unsigned ROW_GAP = 16;
constexpr unsigned COLUMN_GAP = 32;

// The tiles that cover `len` rows or columns.
__host__ __device__ constexpr unsigned tiles_for(size_t len) {
    return (len + TILE - 1) / TILE;
}

// Moves four neighbours in one access. Both places are multiples of 16 bytes.
__device__ __forceinline__ void copy4(float* to, const float* from) {
    *reinterpret_cast<float4*>(to) = *reinterpret_cast<const float4*>(from);
}

// A row-major matrix. `WIDE` says that every row starts at a multiple of 16 bytes.
template <typename T, bool WIDE> struct Matrix {
    T* start;
    size_t rows, columns;

    // Loads four neighbours in a row, with zeros beyond the edges.
    __device__ __forceinline__ void load_four(float* values, size_t row, size_t column) const {
        values[0] = values[1] = values[2] = values[3] = 0.0f;
        if constexpr (WIDE) {
            if (row < rows && column < columns) {
                copy4(values, &start[row * columns + column]);
            }
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                if (row < rows && column + i < columns) {
                    values[i] = start[row * columns + column + i];
                }
            }
        }
    }

    // Stores as many of four neighbours as fall inside.
    __device__ __forceinline__ void store_four(size_t row, size_t column, const float* values)
        const {
        if constexpr (WIDE) {
            if (row < rows && column < columns) {
                copy4(&start[row * columns + column], values);
            }
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                if (row < rows && column + i < columns) {
                    start[row * columns + column + i] = values[i];
                }
            }
        }
    }
};

template <bool WIDE>
__global__ void __launch_bounds__(THREADS, 2)
    product(Matrix<const float, WIDE> a, Matrix<const float, WIDE> b, Matrix<float, WIDE> c) {
    // Two stages of each tile: one is read while the other is filled.
    __shared__ __align__(16) float a_tiles[2][DEPTH][TILE + PADDING];
    __shared__ __align__(16) float b_tiles[2][DEPTH][TILE];
    const size_t top = size_t(blockIdx.x / tiles_for(c.columns)) * TILE;
    const size_t left = size_t(blockIdx.x % tiles_for(c.columns)) * TILE;

    // Where in a slice this thread's four values of A and of B belong.
    const unsigned t = threadIdx.x;
    const unsigned a_row = t / (SLICE / 4), a_column = t % (SLICE / 4) * 4;
    const unsigned b_row = t / (TILE / 4), b_column = t % (TILE / 4) * 4;
    // Where its first square lies. The warps stand 4×2 in the block, and the lanes 4×8 in the warp.
    const unsigned warp = t / WARP_SIZE, lane = t % WARP_SIZE;
    const unsigned row = warp / 2 * 2 * ROW_GAP + lane / 8 * 4;
    const unsigned column = warp % 2 * 2 * COLUMN_GAP + lane % 8 * 4;

    alignas(16) float next_a[SLICES][4], next_b[SLICES][4];
    const auto fetch = [&](size_t start) {
#pragma unroll
        for (unsigned slice = 0; slice < SLICES; slice++) {
            a.load_four(next_a[slice], top + a_row, start + slice * SLICE + a_column);
            b.load_four(next_b[slice], start + slice * SLICE + b_row, left + b_column);
        }
    };

    alignas(16) float sums[8][8] = {};
    fetch(0);
    for (size_t start = 0; start < a.columns; start += DEPTH) {
        const unsigned stage = start / DEPTH % 2;
#pragma unroll
        for (unsigned slice = 0; slice < SLICES; slice++) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                a_tiles[stage][slice * SLICE + a_column + i][a_row] = next_a[slice][i];
            }
            copy4(&b_tiles[stage][slice * SLICE + b_row][b_column], next_b[slice]);
        }
        // Nobody may read this stage before it is full. And whoever passes here knows that all have
        // finished reading the other stage, which the next step refills.
        __syncthreads();

        // These loads travel while the products below are made.
        fetch(start + DEPTH);

#pragma unroll
        for (unsigned depth = 0; depth < DEPTH; depth++) {
            alignas(16) float from_a[8], from_b[8];
            copy4(from_a, &a_tiles[stage][depth][row]);
            copy4(from_a + 4, &a_tiles[stage][depth][row + ROW_GAP]);
            copy4(from_b, &b_tiles[stage][depth][column]);
            copy4(from_b + 4, &b_tiles[stage][depth][column + COLUMN_GAP]);
#pragma unroll
            for (int i = 0; i < 8; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    sums[i][j] += from_a[i] * from_b[j];
                }
            }
        }
    }

#pragma unroll
    for (int i = 0; i < 8; i++) {
        const size_t c_row = top + row + i / 4 * ROW_GAP + i % 4;
        c.store_four(c_row, left + column, sums[i]);
        c.store_four(c_row, left + column + COLUMN_GAP, sums[i] + 4);
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    // An allocation starts at a multiple of 16 bytes. Its later rows do if they are whole fours.
    const unsigned blocks = tiles_for(m) * tiles_for(n);
    if (k % 4 == 0 && n % 4 == 0) {
        product<true><<<blocks, THREADS>>>({a, m, k}, {b, k, n}, {c, m, n});
    } else {
        product<false><<<blocks, THREADS>>>({a, m, k}, {b, k, n}, {c, m, n});
    }
    return cudaGetLastError();
}
#endif
