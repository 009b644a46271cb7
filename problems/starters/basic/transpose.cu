// A matrix with its rows and columns exchanged. The statement is statements/transpose.md.

#include <cstddef>

// A block has a thread for each element of a square of this side.
constexpr size_t TILE = 32;

extern "C" __global__ void transpose_tiles(
    const float* x, size_t x_len, size_t rows, size_t columns, float* y, size_t y_len
) {
    // Where this block's tile starts in `x`. It may hang over the edges.
    const size_t top = blockIdx.y * TILE, left = blockIdx.x * TILE;

    // Your task: make `y[column * rows + row]` equal to `x[row * columns + column]` for each
    // element of the tile, so that both the loads and the stores of a warp are coalesced.
#error TODO: transpose the tile of this block
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// `x` is `rows`×`columns` and `y` is `columns`×`rows`. Both are row-major, and on the device.
extern "C" cudaError_t transpose(const float* x, size_t rows, size_t columns, float* y) {
    const size_t len = rows * columns;
    if (len == 0) {
        return cudaSuccess;
    }
    const dim3 grid((columns + TILE - 1) / TILE, (rows + TILE - 1) / TILE), block(TILE, TILE);
    transpose_tiles<<<grid, block>>>(x, len, rows, columns, y, len);
    return cudaGetLastError();
}
#endif
