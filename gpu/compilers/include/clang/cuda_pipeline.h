// Asynchronous copies from global to shared memory.
#pragma once

#define WARPLAB_COPY(cache, bytes)                                                             \
    asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;" ::"r"(shared), \
                 "l"(global), "r"(read)                                                        \
                 : "memory")

// Copies 4, 8 or 16 `bytes`, of which the last `zeros` are not read but set to zero.
WARPLAB_BUILTIN void __pipeline_memcpy_async(
    void* to, const void* from, size_t bytes, size_t zeros = 0
) {
    const unsigned shared = __cvta_generic_to_shared(to), read = bytes - zeros;
    const size_t global = __cvta_generic_to_global(from);
    if (bytes == 16) {
        WARPLAB_COPY("cg", 16);
    } else if (bytes == 8) {
        WARPLAB_COPY("ca", 8);
    } else {
        assert(bytes == 4);
        WARPLAB_COPY("ca", 4);
    }
}

WARPLAB_BUILTIN void __pipeline_commit() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// The instruction takes only a constant, so this counts down to the one that is meant.
template <unsigned MOST> WARPLAB_BUILTIN void warplab_wait_for_copies(size_t pending) {
    if constexpr (MOST > 0) {
        if (pending < MOST) {
            return warplab_wait_for_copies<MOST - 1>(pending);
        }
    }
    asm volatile("cp.async.wait_group %0;" ::"n"(MOST) : "memory");
}

// Waits for all but the latest `pending` groups of copies.
WARPLAB_BUILTIN void __pipeline_wait_prior(size_t pending) {
    warplab_wait_for_copies<8>(pending);
}
