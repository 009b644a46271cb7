// The lanes of a warp, together and apart.
#include <cassert>

// <<<1, 64>>>
extern "C" __global__ void shuffles_within_segments(int* x) {
    int lane = threadIdx.x % 32;
    assert(__shfl_up_sync(~0u, lane, 2, 8) == (lane % 8 < 2 ? lane : lane - 2));
    assert(__shfl_down_sync(~0u, lane, 3, 16) == (lane % 16 > 12 ? lane : lane + 3));
    assert(__shfl_sync(~0u, 0.5 * lane, 1, 4) == 0.5 * (lane / 4 * 4 + 1));
}

// <<<1, 32>>>
extern "C" __global__ void active_lanes_part_and_meet_again(int* x) {
    if (threadIdx.x % 2) {
        assert(__activemask() == 0xaaaaaaaa);
    }
    assert(__activemask() == ~0u);
#pragma unroll 1
    for (unsigned i = 0; i < threadIdx.x; i++) {
        assert(__activemask() == ~1u << i);
    }
    assert(__activemask() == ~0u);
}

// <<<1, 32>>>
extern "C" __global__ void lane_outside_its_mask(int* x) {
    x[threadIdx.x] = __ballot_sync(0xffff, 1);  //~ warp-misuse
}

// <<<1, 32>>>
extern "C" __global__ void lanes_that_never_come(int* x) {
    if (threadIdx.x < 16) {
        x[threadIdx.x] = __shfl_sync(~0u, 1, 0);  //~ warp-misuse
    }
    __syncthreads();  //~ warp-misuse
}

// <<<1, 16>>>
extern "C" __global__ void shuffle_from_an_absent_lane(int* x) {
    x[threadIdx.x] = __shfl_down_sync(0xffff, 1, 8);  //~ warning warp-misuse
}
