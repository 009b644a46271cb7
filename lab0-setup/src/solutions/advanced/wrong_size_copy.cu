// An error that the driver catches only some of the time.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <cstdio>

// Asks the driver to copy all of `from` to `to`, whose whole allocation is far too small. `from` is
// on the host, and `to` on the device.
extern "C" cudaError_t overflow(float* to, const float* from, size_t from_len) {
    // The driver refuses a copy that leaves its allocation, so no harm is done.
    return cudaMemcpy(to, from, from_len * sizeof(float), cudaMemcpyHostToDevice);
}

// Copies `from` to `to`. If their lengths differ it changes nothing, writes a message that gives
// both, and returns `cudaErrorInvalidValue`. `message` has room for `message_len` characters.
extern "C" cudaError_t upload(
    float* to, size_t to_len, const float* from, size_t from_len, char* message, size_t message_len
) {
    if (to_len != from_len) {
        snprintf(
            message, message_len, "cannot copy %zu values to a buffer of %zu", from_len, to_len
        );
        return cudaErrorInvalidValue;
    }
    return cudaMemcpy(to, from, from_len * sizeof(float), cudaMemcpyHostToDevice);
}
#endif
