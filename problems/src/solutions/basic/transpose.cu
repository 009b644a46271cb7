// A transposition through shared memory, so that a warp both reads and writes along rows.

#include <cstddef>

// The rows of `x` that a block moves. They become the length of its runs in `y`. Long runs matter
// more there: one that starts or ends inside a sector writes only a part of it, which is slow.
constexpr unsigned HEIGHT = 128;
// The columns of `x` that a block moves.
constexpr unsigned WIDTH = 64;
constexpr unsigned THREADS = 1024;
// The elements that one thread moves.
constexpr int PASSES = HEIGHT * WIDTH / THREADS;

struct Place {
    unsigned row, column;
};

// This thread's place in a tile of `width` columns, which the block covers row by row.
__device__ Place place(int pass, unsigned width) {
    return {pass * (THREADS / width) + threadIdx.x / width, threadIdx.x % width};
}

extern "C" __global__ void __launch_bounds__(THREADS) transpose_tiles(
    const float* x, size_t x_len, size_t rows, size_t columns, float* y, size_t y_len
) {
    // The spare element moves each row on by one bank, so a column is spread over all banks.
    __shared__ float tile[HEIGHT][WIDTH + 1];
    // Neighbouring blocks go down `x`, and so write neighbouring runs of `y` at about the same
    // time.
    const size_t top = size_t(blockIdx.x) * HEIGHT, left = size_t(blockIdx.y) * WIDTH;

    // All loads start before the first is used: it takes many in flight to keep memory busy.
    float values[PASSES] = {};
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const auto [row, column] = place(pass, WIDTH);
        if (top + row < rows && left + column < columns) {
            values[pass] = x[(top + row) * columns + left + column];
        }
    }
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const auto [row, column] = place(pass, WIDTH);
        tile[row][column] = values[pass];
    }
    // A thread goes on to read what other warps wrote.
    __syncthreads();

    // Now the block covers the transposed tile, whose rows are the columns of `tile`.
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        const auto [column, row] = place(pass, HEIGHT);
        const float value = tile[row][column];
        if (top + row < rows && left + column < columns) {
            y[(left + column) * rows + top + row] = value;
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` is `rows`×`columns` and `y` is `columns`×`rows`. Both are row-major, and on the device.
extern "C" cudaError_t transpose(const float* x, size_t rows, size_t columns, float* y) {
    const size_t len = rows * columns;
    if (len == 0) {
        return cudaSuccess;
    }
    const dim3 grid((rows + HEIGHT - 1) / HEIGHT, (columns + WIDTH - 1) / WIDTH);
    transpose_tiles<<<grid, THREADS>>>(x, len, rows, columns, y, len);
    return cudaGetLastError();
}
#endif
