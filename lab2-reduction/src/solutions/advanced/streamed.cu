// The sum of an input that the device has no room for.
//
// The chunks go to several pipelines in turn. While the host fills one, the bus carries another's
// chunk and the GPU sums a third's.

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

// Two are enough to overlap. With a third, the bus has work in hand when the host is held up.
constexpr size_t PIPELINES = 3;
// The bus is far slower than device memory, so a small grid keeps up with it.
constexpr size_t BLOCKS = 256;

// The grid of `accumulate` for `len` values.
size_t blocks_for(size_t len) {
    return std::clamp<size_t>((len + 16 * THREADS - 1) / (16 * THREADS), 1, BLOCKS);
}

// All that one chunk needs on its way. Pipelines share nothing, so their streams need no order.
struct Pipeline {
    cudaStream_t stream;
    float* staging;
    float* on_device;
    float* totals;

    // Queues the copy and the sum of `count` values in pinned memory.
    cudaError_t feed(const float* values, size_t count) {
        CHECK(cudaMemcpyAsync(
            on_device, values, count * sizeof(float), cudaMemcpyHostToDevice, stream
        ));
        accumulate<<<blocks_for(count), THREADS, 0, stream>>>(on_device, count, totals, BLOCKS);
        return cudaGetLastError();
    }
};

// The memory that `sum` needs. It is made once, and serves many calls.
struct Buffers {
    Pipeline pipelines[PIPELINES];
    size_t chunk_len;
};

// All device buffers together may take `cap_bytes`, which is at least 128 KiB.
extern "C" cudaError_t buffers_new(size_t cap_bytes, Buffers** made) {
    Buffers* buffers = new Buffers{};
    *made = buffers;
    buffers->chunk_len = cap_bytes / sizeof(float) / PIPELINES - BLOCKS;
    for (Pipeline& pipeline : buffers->pipelines) {
        CHECK(cudaStreamCreate(&pipeline.stream));
        CHECK(cudaMallocHost(&pipeline.staging, buffers->chunk_len * sizeof(float)));
        CHECK(cudaMalloc(&pipeline.on_device, buffers->chunk_len * sizeof(float)));
        CHECK(cudaMalloc(&pipeline.totals, BLOCKS * sizeof(float)));
    }
    return cudaSuccess;
}

extern "C" void buffers_free(Buffers* buffers) {
    for (Pipeline& pipeline : buffers->pipelines) {
        cudaFree(pipeline.totals);
        cudaFree(pipeline.on_device);
        cudaFreeHost(pipeline.staging);
        if (pipeline.stream) {
            cudaStreamDestroy(pipeline.stream);
        }
    }
    delete buffers;
}

// The input is on the host, and may have any length. `read` copies `count` of its values, from
// `start` on, to `part`. If the input lies in pinned memory, `pinned` points to it. If not, that is
// null. `total` is on the host.
extern "C" cudaError_t sum(
    size_t len, const float* pinned, void (*read)(size_t start, size_t count, float* part),
    Buffers* buffers, float* total
) {
    auto& [pipelines, chunk_len] = *buffers;
    for (Pipeline& pipeline : pipelines) {
        CHECK(cudaMemsetAsync(pipeline.totals, 0, BLOCKS * sizeof(float), pipeline.stream));
    }
    for (size_t start = 0; start < len; start += chunk_len) {
        Pipeline& pipeline = pipelines[start / chunk_len % PIPELINES];
        const size_t count = std::min(chunk_len, len - start);
        if (pinned) {
            // Staging costs the host a read and a write of every value, which can outlast the bus.
            CHECK(pipeline.feed(pinned + start, count));
        } else {
            // The host must not refill the buffer while its last chunk is still being copied.
            CHECK(cudaStreamSynchronize(pipeline.stream));
            read(start, count, pipeline.staging);
            CHECK(pipeline.feed(pipeline.staging, count));
        }
    }
    CHECK(cudaDeviceSynchronize());

    *total = 0.0f;
    for (Pipeline& pipeline : pipelines) {
        float sums[BLOCKS];
        CHECK(cudaMemcpy(sums, pipeline.totals, sizeof(sums), cudaMemcpyDeviceToHost));
        *total += std::accumulate(sums, sums + BLOCKS, 0.0f);
    }
    return cudaSuccess;
}
#endif
