// CUB's sum behind a C function, for `cub.rs` to load.

#include <climits>
#include <cub/device/device_reduce.cuh>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

// With a null `scratch` it only sets `*scratch_bytes`. Returns a `cudaError_t`.
extern "C" EXPORT int cub_sum(
    void* scratch, size_t* scratch_bytes, const float* x, float* result, size_t len
) {
    // CUB takes its index type from the count's, and most programs pass an `int`.
    if (len <= INT_MAX) {
        return cub::DeviceReduce::Sum(scratch, *scratch_bytes, x, result, static_cast<int>(len));
    }
    return cub::DeviceReduce::Sum(scratch, *scratch_bytes, x, result, len);
}
