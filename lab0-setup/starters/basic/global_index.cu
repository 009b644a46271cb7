// Fills an array with 0, 1, 2, …: each thread writes its own place in the grid.

#include <cstddef>

// The course launches enough blocks of 256 threads to cover `indices`.
extern "C" __global__ void write_index(size_t* indices, size_t indices_len) {
    // Your task: work out this thread's index in the whole grid, and store it in the element of
    // `indices` with that index. The grid may have more threads than `indices_len`.
#error TODO: write the kernel
}
