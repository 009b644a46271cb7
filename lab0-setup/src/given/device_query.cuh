// What `device-query` returns.

#pragma once

#include <cstddef>

// What a program needs to know of a device to size its launches.
struct Properties {
    char name[256];
    // The compute capability.
    size_t major, minor;
    size_t sm_count;
    size_t warp_size;
    size_t memory_bytes;
    // Without opting in to more.
    size_t shared_bytes_per_block;
    // The most that a block may have.
    size_t threads_per_block;
    // The most warps that all SMs together hold at one time.
    size_t resident_warps;
};
