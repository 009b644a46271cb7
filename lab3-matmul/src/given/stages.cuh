// The copies that bring panels into shared memory.

#pragma once

#include <cuda_pipeline.h>

#include "panels.cuh"

// The threads in a block.
constexpr unsigned THREADS = 256;
// A stage holds a step of A's panel, and then one of B's.
constexpr unsigned STAGE_WORDS = 2 * STEP_WORDS;

// The panel of A and the panel of B that a block multiplies.
struct Panels {
    const uint32_t *a, *b;
    unsigned steps;

    // Starts this thread's share of the copies of `step` into `stage`, as one group. Past the last
    // step the group is empty, which keeps the count that `__pipeline_wait_prior` goes by.
    __device__ __forceinline__ void fetch_step(uint32_t* stage, unsigned step) const {
        if (step < steps) {
            const size_t start = size_t(step) * STEP_WORDS;
#pragma unroll
            for (unsigned i = 0; i < STEP_WORDS / (4 * THREADS); i++) {
                const unsigned word = 4 * (i * THREADS + threadIdx.x);
                __pipeline_memcpy_async(stage + word, a + start + word, 16);
                __pipeline_memcpy_async(stage + STEP_WORDS + word, b + start + word, 16);
            }
        }
        __pipeline_commit();
    }
};

// Where one of `panels` starts.
__device__ inline const uint32_t* panel(const uint32_t* panels, size_t number, unsigned steps) {
    return panels + number * steps * STEP_WORDS;
}
