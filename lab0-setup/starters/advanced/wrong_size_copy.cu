// An error that the driver catches only some of the time.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include <cstdio>

// Asks the driver to copy all of `from` to `to`, whose whole allocation is far too small. `from` is
// on the host, and `to` on the device.
extern "C" cudaError_t overflow(float* to, const float* from, size_t from_len) {
    // Your task: make the copy, and return the driver's answer.
#error TODO: provoke the error
}

// Copies `from` to `to`. If their lengths differ it changes nothing, writes a message that gives
// both, and returns `cudaErrorInvalidValue`. `message` has room for `message_len` characters.
extern "C" cudaError_t upload(
    float* to, size_t to_len, const float* from, size_t from_len, char* message, size_t message_len
) {
    // Your task: a copy that does not leave the check to the driver.
#error TODO: handle the error
}
#endif
