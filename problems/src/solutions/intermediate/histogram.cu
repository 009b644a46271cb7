// A histogram whose speed does not depend on the data.
//
// Each block counts in shared memory, with a copy of the bins for each lane. A lane's copy lies in
// a bank of its own, so the lanes of a warp never wait for each other, whatever bytes they hold.

#include <cstddef>
#include <cstdint>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned BINS = 256;
constexpr size_t THREADS = 1024;
// The loads that a thread starts before it waits for the first.
constexpr int LOADS = 2;
// The bytes that a block takes in one pass.
constexpr size_t TILE = THREADS * LOADS * sizeof(uint4);

extern "C" __global__ void __launch_bounds__(THREADS)
    count_bytes(const uint8_t* x, size_t x_len, unsigned* counts, size_t counts_len) {
    __shared__ unsigned copies[BINS][WARP_SIZE];
    const unsigned t = threadIdx.x, lane = t % WARP_SIZE;
    for (unsigned bin = t / WARP_SIZE; bin < BINS; bin += THREADS / WARP_SIZE) {
        copies[bin][lane] = 0;
    }
    // No warp may count into a bin that another has yet to clear.
    __syncthreads();

    // All warps of the block share these copies, so the additions must still be atomic.
    const size_t whole_tiles = x_len / TILE;
    for (size_t tile = blockIdx.x; tile < whole_tiles; tile += gridDim.x) {
        const uint4* groups = reinterpret_cast<const uint4*>(x + tile * TILE);
        uint4 loaded[LOADS];
#pragma unroll
        for (int load = 0; load < LOADS; load++) {
            loaded[load] = groups[load * THREADS + t];
        }
#pragma unroll
        for (const uint4& group : loaded) {
            const unsigned words[] = {group.x, group.y, group.z, group.w};
#pragma unroll
            for (int byte = 0; byte < 16; byte++) {
                const uint8_t bin = words[byte / 4] >> (byte % 4 * 8);
                atomicAdd(&copies[bin][lane], 1);
            }
        }
    }
    const size_t rest = whole_tiles * TILE + blockIdx.x * THREADS + t;
    for (size_t i = rest; i < x_len; i += gridDim.x * THREADS) {
        atomicAdd(&copies[x[i]][lane], 1);
    }
    // A bin is not complete until every warp has counted.
    __syncthreads();

    if (t < BINS) {
        // Each lane starts at another copy, and so in another bank.
        unsigned count = 0;
        for (unsigned step = 0; step < WARP_SIZE; step++) {
            count += copies[t][(lane + step) % WARP_SIZE];
        }
        atomicAdd(&counts[t], count);
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

constexpr size_t BLOCKS_PER_SM = 2;

// `x` starts at a multiple of 16 bytes. `counts` has `BINS` elements, which start out as garbage.
// Both are on the device.
extern "C" cudaError_t histogram(const uint8_t* x, size_t len, unsigned* counts) {
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaMemset(counts, 0, BINS * sizeof(unsigned)));
    const size_t blocks = std::clamp<size_t>((len + TILE - 1) / TILE, 1, BLOCKS_PER_SM * sms);
    count_bytes<<<blocks, THREADS>>>(x, len, counts, BINS);
    return cudaGetLastError();
}
#endif
