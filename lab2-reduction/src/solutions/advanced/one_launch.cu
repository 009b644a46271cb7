// A sum of any length in one launch, with 16-byte loads and the same bits on every run.
//
// Each block posts its sum to a mailbox, and the grid's last block collects them by number. A sum
// and the flag that announces it share one 64-bit atomic, so no fence is needed. That saves the
// trips to memory that taking a ticket costs, which count when the input is short.

#include <cstddef>
#include <cstdint>

#include "given/block.cuh"

constexpr size_t THREADS = 512;
// The loads that a thread starts before it waits for the first.
constexpr int LOADS = 4;
// The values that a block takes in one pass, at four in each load.
constexpr size_t TILE = THREADS * LOADS * 4;

using Mail = unsigned long long;
constexpr Mail EMPTY = 0;
// Set above the bits of a sum, so that even a sum of zero differs from `EMPTY`.
constexpr Mail POSTED = Mail(1) << 32;

// The sum of this thread's share of `x`.
__device__ float thread_sum(const float* x, size_t len) {
    // An input that starts between two 16-byte boundaries is left to the plain loads below.
    const size_t tiles = reinterpret_cast<uintptr_t>(x) % 16 == 0 ? len / TILE : 0;

    // A whole tile needs no guards, so nothing keeps its loads from being in flight together.
    float4 sums = {};
    for (size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const float4* groups = reinterpret_cast<const float4*>(x + tile * TILE);
        float4 loaded[LOADS];
#pragma unroll
        for (int load = 0; load < LOADS; load++) {
            loaded[load] = groups[load * THREADS + threadIdx.x];
        }
#pragma unroll
        for (const float4& group : loaded) {
            sums = {sums.x + group.x, sums.y + group.y, sums.z + group.z, sums.w + group.w};
        }
    }
    float sum = (sums.x + sums.y) + (sums.z + sums.w);

    const size_t first = tiles * TILE + blockIdx.x * THREADS + threadIdx.x;
    for (size_t i = first; i < len; i += gridDim.x * THREADS) {
        sum += x[i];
    }
    return sum;
}

// Waits for a block's sum, and leaves its mailbox empty for the next launch.
__device__ float collect(Mail* mailbox) {
    Mail mail;
    do {
        mail = atomicExch(mailbox, EMPTY);
    } while (mail == EMPTY);
    return __uint_as_float(uint32_t(mail));
}

extern "C" __global__ void __launch_bounds__(THREADS) grid_sum(
    const float* x, size_t x_len, Mail* mailboxes, size_t mailboxes_len, float* result,
    size_t result_len
) {
    __shared__ float own_slots[MAX_WARPS];
    __shared__ float collected_slots[MAX_WARPS];

    const float sum = block_sum(thread_sum(x, x_len), own_slots);
    if (threadIdx.x == 0) {
        atomicExch(&mailboxes[blockIdx.x], POSTED | __float_as_uint(sum));
    }
    // Only one block ever waits, so the others end and make room for those that have yet to start.
    if (blockIdx.x != gridDim.x - 1) {
        return;
    }

    // The order of these additions follows the blocks' numbers, never their arrival.
    float total = 0.0f;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += THREADS) {
        total += collect(&mailboxes[block]);
    }
    total = block_sum(total, collected_slots);
    if (threadIdx.x == 0) {
        result[0] = total;
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

// Together they are as many threads as any SM holds.
constexpr size_t BLOCKS_PER_SM = 4;

// The device memory that `sum` needs. It is made once, and serves many calls of any length.
struct Scratch {
    // One for each block. All are `EMPTY` between launches.
    Mail* mailboxes;
    size_t blocks;
};

extern "C" cudaError_t scratch_new(Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    scratch->blocks = BLOCKS_PER_SM * sms;
    CHECK(cudaMalloc(&scratch->mailboxes, scratch->blocks * sizeof(Mail)));
    return cudaMemset(scratch->mailboxes, 0, scratch->blocks * sizeof(Mail));
}

extern "C" void scratch_free(Scratch* scratch) {
    cudaFree(scratch->mailboxes);
    delete scratch;
}

// `x` may have any length, and `result` has room for one value. Both are on the device.
extern "C" cudaError_t sum(const float* x, size_t len, Scratch* scratch, float* result) {
    const size_t blocks = std::clamp<size_t>((len + TILE - 1) / TILE, 1, scratch->blocks);
    grid_sum<<<blocks, THREADS>>>(x, len, scratch->mailboxes, blocks, result, 1);
    return cudaGetLastError();
}
#endif
