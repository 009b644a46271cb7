// Fills an array with 0, 1, 2, …: each thread writes its own place in the grid.

#include <cstddef>

extern "C" __global__ void write_index(size_t* indices, size_t indices_len) {
    // The built-in indices have 32 bits, and their product may need more.
    const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    // The grid is rounded up to whole blocks, so the last threads may have no element.
    if (i < indices_len) {
        indices[i] = i;
    }
}
