// The sum of an input that the device has no room for.
//
// This code is right already, and keeps to its memory. But the host, the bus and the GPU take
// turns. Rewrite `Buffers` and its functions, so that one chunk is copied while another is summed.

#include <cstddef>

#include "given/block.cuh"

constexpr size_t THREADS = 256;

// Each block adds the sum of its share of `x` to its own element of `totals`.
extern "C" __global__ void accumulate(
    const float* x, size_t x_len, float* totals, size_t totals_len
) {
    __shared__ float slots[MAX_WARPS];
    float sum = 0.0f;
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < x_len; i += gridDim.x * THREADS) {
        sum += x[i];
    }
    sum = block_sum(sum, slots);
    if (threadIdx.x == 0) {
        totals[blockIdx.x] += sum;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>
#include <numeric>
#include <vector>

// The bus is far slower than device memory, so a small grid keeps up with it.
constexpr size_t BLOCKS = 256;

// The grid of `accumulate` for `len` values.
size_t blocks_for(size_t len) {
    return std::clamp<size_t>((len + 16 * THREADS - 1) / (16 * THREADS), 1, BLOCKS);
}

// The memory that `sum` needs. It is made once, and serves many calls.
struct Buffers {
    std::vector<float> on_host;
    float* on_device;
    float* totals;
};

// All device buffers together may take `cap_bytes`, which is at least 128 KiB.
extern "C" cudaError_t buffers_new(size_t cap_bytes, Buffers** made) {
    Buffers* buffers = new Buffers{};
    *made = buffers;
    const size_t chunk_len = cap_bytes / sizeof(float) - BLOCKS;
    buffers->on_host.resize(chunk_len);
    CHECK(cudaMalloc(&buffers->on_device, chunk_len * sizeof(float)));
    return cudaMalloc(&buffers->totals, BLOCKS * sizeof(float));
}

extern "C" void buffers_free(Buffers* buffers) {
    cudaFree(buffers->on_device);
    cudaFree(buffers->totals);
    delete buffers;
}

// The input is on the host, and may have any length. `read` copies `count` of its values, from
// `start` on, to `part`. If the input lies in pinned memory, `pinned` points to it. If not, that is
// null. `total` is on the host.
extern "C" cudaError_t sum(
    size_t len, const float* pinned, void (*read)(size_t start, size_t count, float* part),
    Buffers* buffers, float* total
) {
    auto& [on_host, on_device, totals] = *buffers;
    CHECK(cudaMemset(totals, 0, BLOCKS * sizeof(float)));

    for (size_t start = 0; start < len; start += on_host.size()) {
        const size_t count = std::min(on_host.size(), len - start);
        read(start, count, on_host.data());
        CHECK(cudaMemcpy(on_device, on_host.data(), count * sizeof(float), cudaMemcpyHostToDevice));
        accumulate<<<blocks_for(count), THREADS>>>(on_device, count, totals, BLOCKS);
        CHECK(cudaGetLastError());
    }
    float sums[BLOCKS];
    CHECK(cudaMemcpy(sums, totals, sizeof(sums), cudaMemcpyDeviceToHost));
    *total = std::accumulate(sums, sums + BLOCKS, 0.0f);
    return cudaSuccess;
}
#endif
