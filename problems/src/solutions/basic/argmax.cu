// The index of the largest number: a reduction of pairs, each a value and its index.

#include <cmath>
#include <cstddef>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
constexpr size_t THREADS = 512;
constexpr unsigned WARPS = THREADS / WARP_SIZE;
// The loads that a thread starts before it waits for the first.
constexpr int LOADS = 4;
// The values that a block takes in one pass, at four in each load.
constexpr size_t TILE = THREADS * LOADS * 4;

// The best number so far, and its place.
struct Best {
    float value;
    unsigned index;

    // It loses to each of `len` numbers: even minus infinity has a lower index.
    static __device__ Best none(size_t len) { return {-INFINITY, unsigned(len)}; }

    // Ties go by index, so the order of the calls does not matter. A NaN fails both tests.
    __device__ void consider(float other, unsigned other_index) {
        if (other > value || (other == value && other_index < index)) {
            value = other;
            index = other_index;
        }
    }
};

// Writes the index of the block's best to the block's element of `winners`.
__device__ void report(Best best, unsigned* winners) {
    __shared__ float values[WARPS];
    __shared__ unsigned indices[WARPS];
#pragma unroll
    for (unsigned distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        const float value = __shfl_xor_sync(FULL_MASK, best.value, distance);
        best.consider(value, __shfl_xor_sync(FULL_MASK, best.index, distance));
    }
    if (threadIdx.x % WARP_SIZE == 0) {
        values[threadIdx.x / WARP_SIZE] = best.value;
        indices[threadIdx.x / WARP_SIZE] = best.index;
    }
    // Thread 0 must not read a warp's pair before that warp has written it.
    __syncthreads();

    if (threadIdx.x == 0) {
        for (unsigned warp = 1; warp < WARPS; warp++) {
            best.consider(values[warp], indices[warp]);
        }
        winners[blockIdx.x] = best.index;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    block_winners(const float* x, size_t x_len, unsigned* winners, size_t winners_len) {
    const size_t whole_tiles = x_len / TILE;
    Best best = Best::none(x_len);

    for (size_t tile = blockIdx.x; tile < whole_tiles; tile += gridDim.x) {
        const size_t first = tile * TILE + 4 * threadIdx.x;
        float4 groups[LOADS];
#pragma unroll
        for (int load = 0; load < LOADS; load++) {
            groups[load] = *reinterpret_cast<const float4*>(x + first + 4 * THREADS * load);
        }
#pragma unroll
        for (int load = 0; load < LOADS; load++) {
            const unsigned i = first + 4 * THREADS * load;
            best.consider(groups[load].x, i);
            best.consider(groups[load].y, i + 1);
            best.consider(groups[load].z, i + 2);
            best.consider(groups[load].w, i + 3);
        }
    }
    const size_t rest = whole_tiles * TILE + blockIdx.x * THREADS + threadIdx.x;
    for (size_t i = rest; i < x_len; i += gridDim.x * THREADS) {
        best.consider(x[i], i);
    }
    report(best, winners);
}

// One block.
extern "C" __global__ void overall_winner(
    const float* x, size_t x_len, const unsigned* winners, size_t winners_len, unsigned* result,
    size_t result_len
) {
    Best best = Best::none(x_len);
    for (size_t block = threadIdx.x; block < winners_len; block += THREADS) {
        // A block that saw only NaNs has no winner.
        if (const unsigned index = winners[block]; index < x_len) {
            best.consider(x[index], index);
        }
    }
    report(best, result);
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>

constexpr size_t BLOCKS_PER_SM = 4;

// The device memory that `argmax` needs. It is made once, and serves many calls.
struct Scratch {
    // An index into `x` for each block.
    unsigned* winners;
    size_t blocks;
};

// For inputs of `len` values.
extern "C" cudaError_t scratch_new(size_t len, Scratch** made) {
    Scratch* scratch = new Scratch{};
    *made = scratch;
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    scratch->blocks = std::clamp<size_t>((len + TILE - 1) / TILE, 1, BLOCKS_PER_SM * sms);
    return cudaMalloc(&scratch->winners, scratch->blocks * sizeof(unsigned));
}

extern "C" void scratch_free(Scratch* scratch) {
    cudaFree(scratch->winners);
    delete scratch;
}

// `x` and `result` are on the device, and `result` has room for one index.
extern "C" cudaError_t argmax(const float* x, size_t len, Scratch* scratch, unsigned* result) {
    const auto [winners, blocks] = *scratch;
    block_winners<<<blocks, THREADS>>>(x, len, winners, blocks);
    CHECK(cudaGetLastError());
    overall_winner<<<1, THREADS>>>(x, len, winners, blocks, result, 1);
    return cudaGetLastError();
}
#endif
