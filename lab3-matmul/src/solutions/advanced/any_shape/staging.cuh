// Brings steps of A and B into shared memory as they are, and hands each thread its share of them.
//
// A stage holds 128×32 of A and then 32×128 of B. Each row's columns are swizzled, or permuted, so
// that reading them has no bank conflicts.

#pragma once

#include "given/pieces.cuh"
#include "given/stages.cuh"

namespace fused {

// The values that a thread takes of its row of A, and of its column of B.
constexpr unsigned HALF = STEP / 2;
constexpr unsigned TILE_WORDS = LINES * STEP;
// A thread's copies from each matrix in a step.
constexpr int COPIES = TILE_WORDS / (4 * THREADS);

// This thread's line, of A's and of B's.
__device__ inline unsigned own_line() {
    return threadIdx.x / WARP_SIZE * 16 + threadIdx.x % 16;
}

// Which half of the step it takes.
__device__ inline unsigned own_half() {
    return threadIdx.x / 16 % 2;
}

// `start + offset`, or another line if that is beyond the `last`: its sums are never stored. If all
// those took the last line, the whole card would queue for it.
__device__ inline size_t inside(size_t start, unsigned offset, size_t last) {
    return min(last, start + (start + offset <= last ? offset : offset % 32));
}

// Where an element of a step lies in a stage.
template <bool OF_A> __device__ unsigned place(unsigned row, unsigned column) {
    return OF_A ? row * unsigned(STEP) + (column ^ row % 8 * 4)
                : TILE_WORDS + row * LINES + (column ^ row / HALF * 16);
}

// This thread's copies of 16 bytes from A or from B, for one piece.
template <bool OF_A> struct Copies {
    static constexpr unsigned ROWS = OF_A ? LINES : STEP, COLUMNS = OF_A ? STEP : LINES;

    // Where each copy of the first step starts.
    const float* sources[COPIES];
    // How far those move on in each step.
    size_t advance;

    // The row and the column of copy `i` within a step.
    static __device__ unsigned row(int i) {
        return 4 * (threadIdx.x % THREADS) / COLUMNS + i * (ROWS / COPIES);
    }
    static __device__ unsigned column() { return 4 * threadIdx.x % COLUMNS; }

    __device__ __forceinline__ Copies(Matrix<const float> matrix, size_t top, size_t left) {
#pragma unroll
        for (int i = 0; i < COPIES; i++) {
            sources[i] = &matrix(
                inside(top, row(i), matrix.rows - 1), inside(left, column(), matrix.columns - 4)
            );
        }
        advance = OF_A ? STEP : STEP * matrix.columns;
    }

    // Starts the copies of the first `depth` values along K of a step, and clears the rest.
    __device__ __forceinline__ void start(float* stage, unsigned step, unsigned depth) const {
#pragma unroll
        for (int i = 0; i < COPIES; i++) {
            float* to = stage + place<OF_A>(row(i), column());
            if (depth == STEP || (OF_A ? column() : row(i)) < depth) {
                __pipeline_memcpy_async(to, sources[i] + step * advance, 16);
            } else {
                reinterpret_cast<float4&>(*to) = {};
            }
        }
    }
};

// This thread's part in bringing one piece to the block. The rows of both matrices are aligned to 16 bytes, and
// filled up to that with zeros.
struct Feed {
    Copies<true> a;
    Copies<false> b;
    // How much of K the piece has.
    unsigned depth;

    __device__ __forceinline__ Feed(Matrix<const float> of_a, Matrix<const float> of_b, Piece piece)
        : a(of_a, piece.top, piece.start),
          b(of_b, piece.start, piece.left),
          depth(piece.end - piece.start) {}

    __device__ unsigned steps() const { return (depth + STEP - 1) / STEP; }

    // Starts the copies of `step` into `stage`, as one group. Past the last step the group is empty.
    __device__ __forceinline__ void fetch(float* stage, unsigned step) const {
        if (step < depth / STEP) {
            a.start(stage, step, STEP);
            b.start(stage, step, STEP);
        } else if (step < steps()) {
            a.start(stage, step, depth % STEP);
            b.start(stage, step, depth % STEP);
        }
        __pipeline_commit();
    }
};

// This thread's values of A, and those of B.
__device__ __forceinline__ void own_values(
    const float* stage, float (&of_a)[HALF], float (&of_b)[HALF]
) {
    const unsigned line = own_line(), first = own_half() * HALF;
#pragma unroll
    for (unsigned i = 0; i < HALF; i += 4) {
        const auto quad = reinterpret_cast<const Wide<4>&>(stage[place<true>(line, first + i)]);
#pragma unroll
        for (int j = 0; j < 4; j++) {
            of_a[i + j] = quad.values[j];
        }
    }
    // With B's columns in this order, a lane's sums are four neighbours in C.
    const unsigned column = line / 16 * 16 + line % 8 / 2 * 4 + line / 8 % 2 * 2 + line % 2;
    const float* own = stage + place<false>(first, column);
#pragma unroll
    for (unsigned i = 0; i < HALF; i++) {
        of_b[i] = own[i * LINES];
    }
}

}  // namespace fused
