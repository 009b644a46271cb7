// The launches that turn A and B into panels, as the course makes them for `tensor-cores`. This is
// for host code.

#pragma once

#include "panels.cuh"
#include "scratch.cuh"

namespace prepass {

constexpr size_t THREADS = 256;
// How much of a column one thread looks through.
constexpr size_t STRETCH = 64;

// The bits of a magnitude. They order as the magnitudes do, with infinity and NaN on top.
__device__ inline uint32_t size_bits(float value) {
    return __float_as_uint(value) & 0x7fffffff;
}

// Each warp looks through one row.
static __global__ void largest_in_rows(const float* a, uint32_t* largest, size_t m, size_t k) {
    const size_t row = (blockIdx.x * THREADS + threadIdx.x) / WARP_SIZE;
    const unsigned lane = threadIdx.x % WARP_SIZE;
    if (row >= m) {
        return;
    }
    uint32_t most = 0;
#pragma unroll 16
    for (size_t i = lane; i < k; i += WARP_SIZE) {
        most = max(most, size_bits(a[row * k + i]));
    }
    most = __reduce_max_sync(FULL_MASK, most);
    if (lane == 0) {
        largest[row] = most;
    }
}

// Each thread looks through a stretch of one column.
static __global__ void largest_in_columns(const float* b, uint32_t* largest, size_t n, size_t k) {
    const size_t thread = blockIdx.x * THREADS + threadIdx.x;
    const size_t start = thread / n * STRETCH, end = min(k, start + STRETCH), column = thread % n;
    if (start >= k) {
        return;
    }
    uint32_t most = 0;
#pragma unroll 16
    for (size_t i = start; i < end; i++) {
        most = max(most, size_bits(b[i * n + column]));
    }
    atomicMax(&largest[column], most);
}

// One of the two matrices, packed.
struct Packed {
    // Its panels, one after another.
    uint32_t* panels;
    size_t panels_len;
    // The bits of the largest magnitude in each line.
    uint32_t* largest;
};

// Fills the panels of a matrix whose `largest` values are known. `kernel` is the `pack` of mma.cu.
template <auto kernel>
cudaError_t pack_one(const float* matrix, Lines lines, Take take, Packed* packed) {
    const size_t panel_steps = div_ceil(lines.count, LINES) * steps_in(lines.k);
    packed->panels_len = panel_steps * STEP_WORDS;
    CHECK(take_array(take, packed->panels_len, &packed->panels));
    kernel<<<panel_steps * LINES / PACK_LINES, PACK_THREADS>>>(
        matrix, lines.count * lines.k, packed->largest, lines.count, packed->panels,
        packed->panels_len, lines
    );
    return cudaGetLastError();
}

// Packs A and B. No size is 0. `kernel` is the `pack` of mma.cu.
template <auto kernel>
cudaError_t pack_both(
    const float* a, const float* b, Size size, Take take, Packed* of_a, Packed* of_b
) {
    const auto [m, n, k] = size;
    CHECK(take_array(take, m, &of_a->largest));
    CHECK(take_array(take, n, &of_b->largest));
    CHECK(cudaMemset(of_b->largest, 0, n * sizeof(uint32_t)));
    largest_in_rows<<<div_ceil(m * WARP_SIZE, THREADS), THREADS>>>(a, of_a->largest, m, k);
    CHECK(cudaGetLastError());
    largest_in_columns<<<div_ceil(n * div_ceil(k, STRETCH), THREADS), THREADS>>>(
        b, of_b->largest, n, k
    );
    CHECK(cudaGetLastError());

    // B first: it was read last, so some of it is still in the L2 cache.
    CHECK(pack_one<kernel>(b, {n, k, false}, take, of_b));
    return pack_one<kernel>(a, {m, k, true}, take, of_a);
}

}  // namespace prepass
