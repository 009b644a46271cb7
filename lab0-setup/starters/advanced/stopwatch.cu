// Times work that may only be queued when its call returns.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <algorithm>
#include <vector>

// Stores the median time of `runs` calls of `work`, once it is warm. `runs` is at least 1.
//
// `clock` tells the time, and the result is in its unit. `work` may launch kernels.
extern "C" cudaError_t median_time(
    size_t runs, double (*clock)(), cudaError_t (*work)(), double* median
) {
    // Your task: each time must hold all of one call's work, and nothing else.
#error TODO: write the stopwatch
}
#endif
