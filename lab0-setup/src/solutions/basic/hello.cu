// Each thread says where it is.

#include <cstdio>

extern "C" __global__ void greet() {
    const unsigned warp = threadIdx.x / warpSize;
    printf("Hello from thread %u of block %u, in warp %u\n", threadIdx.x, blockIdx.x, warp);
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Launches `blocks` blocks of `threads` threads each.
extern "C" cudaError_t hello(size_t blocks, size_t threads) {
    greet<<<blocks, threads>>>();
    // A launch returns nothing, so ask for its error. `CHECK` returns any error to the caller.
    CHECK(cudaGetLastError());
    // A launch only queues the kernel. Its text appears once the host has waited for it.
    return cudaDeviceSynchronize();
}

// What CUDA promises about the order in which threads run, and so print.
extern "C" void promises(
    bool* blocks_run_in_order, bool* warps_of_a_block_run_in_order, bool* launches_run_in_order
) {
    // Blocks go to whichever SM has room, and SMs do not wait for each other.
    *blocks_run_in_order = false;
    // An SM runs whichever of its warps is ready.
    *warps_of_a_block_run_in_order = false;
    // Launches join one queue, and each starts when the one before it has ended.
    *launches_run_in_order = true;
}
#endif
