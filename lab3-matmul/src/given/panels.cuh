// A and B as tensor cores want them: scaled, split into two halves, and packed into panels.
//
// A panel is 128 lines (rows of A, or columns of B). A run is eight values along K, which make 16
// bytes in each part. In memory a panel is:
//
//     run 0:  high parts of line 0, 1, … 127    low parts of line 0, 1, … 127
//     run 1:  high parts of line 0, 1, … 127    low parts of line 0, 1, … 127
//     …
//
// So any stretch of K is one stretch of memory, and eight neighbouring lines cover all banks. Lines
// and runs beyond the matrix are zeros, so that the product's loop needs no guards.

#pragma once

#include <cuda_fp16.h>

#include "edges.cuh"
#include "scales.cuh"

// The lines in a panel, and so the side of a block's part of C.
constexpr unsigned LINES = 128;
// The values of one line in a run.
constexpr unsigned RUN = 8;
// The 32-bit words of one run of a panel, with both parts.
constexpr unsigned RUN_WORDS = 2 * LINES * RUN / 2;
// The runs in one step along K. A panel has whole steps.
constexpr unsigned STEP_RUNS = 4;
// The words of one step of a panel.
constexpr unsigned STEP_WORDS = STEP_RUNS * RUN_WORDS;

// The part that holds a value's leading 11 bits.
constexpr unsigned HIGH = 0;
// The part that holds the next 11, times `LOW_SCALE`.
constexpr unsigned LOW = 1;
// Lifts a low part to the size of its high part, so that it keeps its bits as long as that does.
constexpr float LOW_SCALE = 2048.0f;

constexpr unsigned PACK_THREADS = 256;
// The lines that one block packs, for one step.
constexpr unsigned PACK_LINES = PACK_THREADS / STEP_RUNS;

// A value that is nearly `high + low / LOW_SCALE`.
struct Parts {
    __half high, low;
};

// One part of a line's run, which one access moves.
struct alignas(16) Run {
    uint32_t pairs[RUN / 2];
};

// How the lines of a matrix lie in memory.
struct Lines {
    size_t count, k;
    bool are_rows;
};

// The bits of the largest magnitude in each of `count` lines.
struct Largest {
    const uint32_t* bits;
    size_t count;

    // The power of two by which a line is scaled. One beyond the matrix gets that of the last.
    __device__ int power(size_t line) const { return power_for(bits[min(line, count - 1)]); }
};

// Where in a panel the 16 bytes of this run, part and line start, in words.
__device__ constexpr unsigned offset(unsigned run, unsigned part, unsigned line) {
    return run * RUN_WORDS + (part * LINES + line) * RUN / 2;
}

// The steps along K in each panel.
__host__ __device__ constexpr unsigned steps_in(size_t k) {
    return div_ceil(k, STEP_RUNS * RUN);
}

// Two halves in one word, with the first in the low bits.
__device__ inline uint32_t pair(__half first, __half second) {
    return uint32_t(__half_as_ushort(second)) << 16 | __half_as_ushort(first);
}

// Packs this thread's run of one line. `split` gives the two parts of a scaled value.
template <Parts split(float)>
__device__ void pack_run(
    const float* matrix, const uint32_t* largest, uint32_t* panels, Lines lines
) {
    // Neighbouring blocks take neighbouring memory.
    const unsigned steps = steps_in(lines.k), groups = gridDim.x / steps;
    const size_t group = lines.are_rows ? blockIdx.x / steps : blockIdx.x % groups;
    const size_t step = lines.are_rows ? blockIdx.x % steps : blockIdx.x / groups;
    // A warp takes 8 lines and 4 runs, which makes whole sectors whichever way the lines lie.
    const unsigned warp = threadIdx.x / WARP_SIZE, lane = threadIdx.x % WARP_SIZE, run = lane / 8;
    const size_t line = group * PACK_LINES + warp * 8 + lane % 8;
    const size_t start = (step * STEP_RUNS + run) * RUN;

    // Along a row each of these loads takes a sector for each lane, but all eight take the same
    // ones, so the L1 cache serves seven of them.
    const size_t first = lines.are_rows ? line * lines.k : line;
    const size_t stride = lines.are_rows ? 1 : lines.count;
    float values[RUN] = {};
#pragma unroll
    for (unsigned i = 0; i < RUN; i++) {
        if (line < lines.count && start + i < lines.k) {
            values[i] = matrix[first + (start + i) * stride];
        }
    }
    const int power = line < lines.count ? power_for(largest[line]) : 0;
    Run high, low;
#pragma unroll
    for (unsigned i = 0; i < RUN / 2; i++) {
        const Parts even = split(scaled(values[2 * i], power));
        const Parts odd = split(scaled(values[2 * i + 1], power));
        high.pairs[i] = pair(even.high, odd.high);
        low.pairs[i] = pair(even.low, odd.low);
    }
    uint32_t* to = panels + (line / LINES * steps + step) * STEP_WORDS;
    reinterpret_cast<Run&>(to[offset(run, HIGH, line % LINES)]) = high;
    reinterpret_cast<Run&>(to[offset(run, LOW, line % LINES)]) = low;
}

// Takes the scales out of a 16×8 tile that a warp holds as `mma_f16` leaves it, and stores what
// falls inside C. The tile starts at (top, left).
__device__ __forceinline__ void store_tile(
    Matrix<float> c, Largest of_a, Largest of_b, size_t top, size_t left, const float (&sums)[4]
) {
    const unsigned lane = threadIdx.x % WARP_SIZE;
    const size_t row = top + lane / 4, column = left + lane % 4 * 2;
    const int across[] = {of_b.power(column), of_b.power(column + 1)};
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int down = of_a.power(row + 8 * half);
        const Wide<2> unscaled = {
            scaled(sums[2 * half], -down - across[0]), scaled(sums[2 * half + 1], -down - across[1])
        };
        store_inside(c, row + 8 * half, column, unscaled);
    }
}
