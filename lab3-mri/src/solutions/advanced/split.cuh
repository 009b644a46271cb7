// Shares the samples out among the blocks that own the same voxels. This is for host code.

#pragma once

#include <warplab.cuh>

#include <algorithm>

#include "given/problem.cuh"

// A share is whole passes of a kernel's unrolled loop, so that only the last one is padded.
constexpr size_t GROUP = 32;
// The rounding error of a running sum grows with its length, so a long one is split on any card.
constexpr size_t MOST = 8192;

// The samples for each block, so that `tiles` tiles give each SM about `blocks_per_sm` blocks.
inline cudaError_t samples_per_block(
    size_t samples, size_t tiles, size_t blocks_per_sm, size_t* share
) {
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    const size_t shares = std::max(blocks_per_sm * sms / tiles, div_ceil(samples, MOST));
    *share = div_ceil(div_ceil(samples, shares), GROUP) * GROUP;
    return cudaSuccess;
}
