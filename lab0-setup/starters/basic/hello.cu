// Each thread says where it is.

#include <cstdio>

extern "C" __global__ void greet() {
    // Your task: print one line, with this thread's own numbers in it:
    //   Hello from thread 37 of block 2, in warp 1
    // A block's warps are counted from 0, and each has `warpSize` threads.
#error TODO: print the greeting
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

// What CUDA promises about the order in which threads run, and so print: what a program may rely
// on, on every GPU and in every run.
extern "C" void promises(
    bool* blocks_run_in_order, bool* warps_of_a_block_run_in_order, bool* launches_run_in_order
) {
    // Your task: store `true` or `false` in each. The manual has experiments that help you decide.
    //   1. Does block 0 print before block 1?
    //   2. In one block, does warp 0 print before warp 1?
    //   3. Of two plain launches, do all threads of the first run before any of the second?
#error TODO: say what is promised
}
#endif
