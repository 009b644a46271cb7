// An error that the launch itself causes.

#include <cstddef>

// Your task: a kernel that doubles each element in place.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Doubles `values`, which are on the device. `len` is not 0. Stores the driver's refusal of the
// first try in `refusal`, or `cudaSuccess` if there was none.
extern "C" cudaError_t double_values(float* values, size_t len, cudaError_t* refusal) {
    // Your task: first try one block with a thread for each element, however many there are. If the
    // driver refuses that, keep its error, and get the work done with a launch that it accepts.
#error TODO: provoke the error, and recover
}
#endif
