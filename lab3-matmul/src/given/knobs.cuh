// C = A·B through shared tiles and register tiles, with a knob for each choice.

#pragma once

#include "edges.cuh"

// One setting of the knobs:
//
//     TILE       The side of a block's part of C.
//     OUTPUTS    The side of a thread's part.
//     UNROLL     Copies of the body of the loop over a tile's depth.
//     PREFETCH   Whether the next tiles are loaded while these are multiplied.
template <unsigned TILE, unsigned OUTPUTS, unsigned UNROLL, bool PREFETCH> struct Knobs {
    // How much of K the shared tiles hold.
    static constexpr unsigned DEPTH = 16;
    // A's tile is stored transposed. These spare slots put the lanes that fill it on other banks.
    static constexpr unsigned PADDING = 2;
    // The threads of a block stand in a square of this side.
    static constexpr unsigned SIDE = TILE / OUTPUTS;
    static constexpr unsigned THREADS = SIDE * SIDE;
    // The values that a thread brings to each tile in a step.
    static constexpr unsigned LOADS = div_ceil(TILE * DEPTH, THREADS);

    static_assert(
        TILE == 16 || TILE == 32 || TILE == 64 || TILE == 128, "TILE is 16, 32, 64 or 128"
    );
    static_assert(OUTPUTS > 0 && 8 % OUTPUTS == 0, "OUTPUTS is 1, 2, 4 or 8");
    static_assert(UNROLL > 0 && DEPTH % UNROLL == 0, "UNROLL is 1, 2, 4, 8 or 16");
    static_assert(
        64 <= THREADS && THREADS <= 1024, "a block's (TILE / OUTPUTS)^2 threads must be 64 to 1,024"
    );

    // The grid for a C of `m`×`n`.
    static constexpr __host__ __device__ size_t blocks(size_t m, size_t n) {
        return div_ceil(m, TILE) * div_ceil(n, TILE);
    }

    // The body of the kernel.
    static __device__ __forceinline__ void product(
        Matrix<const float> a, Matrix<const float> b, Matrix<float> c
    ) {
        __shared__ float a_tile[DEPTH][TILE + PADDING];
        __shared__ float b_tile[DEPTH][TILE];
        const unsigned across = div_ceil(c.columns, TILE);
        const size_t top = size_t(blockIdx.x / across) * TILE,
                     left = size_t(blockIdx.x % across) * TILE;
        // A thread's outputs lie `SIDE` apart, so that neighbouring lanes touch neighbouring words.
        // The `%` changes nothing, but tells the compiler how large `t` can be.
        const unsigned t = threadIdx.x % THREADS, row = t / SIDE, column = t % SIDE;

        float next_a[LOADS], next_b[LOADS];
        const auto fetch = [&](size_t start) {
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++) {
                if (const unsigned slot = i * THREADS + t; slot < TILE * DEPTH) {
                    next_a[i] = load_or_zero(a, top + slot / DEPTH, start + slot % DEPTH);
                    next_b[i] = load_or_zero(b, start + slot / TILE, left + slot % TILE);
                }
            }
        };

        float sums[OUTPUTS][OUTPUTS] = {};
        if constexpr (PREFETCH) {
            fetch(0);
        }
        for (size_t start = 0; start < a.columns; start += DEPTH) {
            if constexpr (!PREFETCH) {
                fetch(start);
            }
#pragma unroll
            for (unsigned i = 0; i < LOADS; i++) {
                if (const unsigned slot = i * THREADS + t; slot < TILE * DEPTH) {
                    a_tile[slot % DEPTH][slot / DEPTH] = next_a[i];
                    b_tile[slot / TILE][slot % TILE] = next_b[i];
                }
            }
            // Nobody may read a slot before its owner has filled it.
            __syncthreads();

            if constexpr (PREFETCH) {
                // These loads travel while the products below are made.
                fetch(start + DEPTH);
            }
#pragma unroll UNROLL
            for (unsigned depth = 0; depth < DEPTH; depth++) {
                float from_a[OUTPUTS], from_b[OUTPUTS];
#pragma unroll
                for (unsigned i = 0; i < OUTPUTS; i++) {
                    from_a[i] = a_tile[depth][row + i * SIDE];
                    from_b[i] = b_tile[depth][column + i * SIDE];
                }
#pragma unroll
                for (unsigned i = 0; i < OUTPUTS; i++) {
#pragma unroll
                    for (unsigned j = 0; j < OUTPUTS; j++) {
                        sums[i][j] += from_a[i] * from_b[j];
                    }
                }
            }
            // Nobody may refill a slot while a slower thread still reads it.
            __syncthreads();
        }

#pragma unroll
        for (unsigned i = 0; i < OUTPUTS; i++) {
#pragma unroll
            for (unsigned j = 0; j < OUTPUTS; j++) {
                const size_t c_row = top + row + i * SIDE, c_column = left + column + j * SIDE;
                if (c.has(c_row, c_column)) {
                    c(c_row, c_column) = sums[i][j];
                }
            }
        }
    }
};
