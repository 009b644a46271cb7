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
    // The first call also loads the kernel and touches fresh memory.
    CHECK(work());
    CHECK(cudaDeviceSynchronize());

    std::vector<double> times(runs);
    for (double& time : times) {
        const double start = clock();
        CHECK(work());
        // Without the wait, this would be the time that it takes to queue the work.
        CHECK(cudaDeviceSynchronize());
        time = clock() - start;
    }
    std::sort(times.begin(), times.end());
    *median = times[runs / 2];
    return cudaSuccess;
}
#endif
