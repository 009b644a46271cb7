// Q and FHd on a regular grid, by a non-uniform FFT. The manual is statements/nufft.md.
//
// This code is right already, but each sample makes up to 1,024 atomic additions to global memory.
// Your task: add up neighbouring samples in registers first.

#include "given/nufft.cuh"

constexpr size_t THREADS = 128;

// Each thread takes one sample, and adds its share to every cell that it reaches.
extern "C" __global__ void spread_sample(
    const unsigned* list, size_t list_len, size_t samples, Mesh mesh, float* cells, size_t cells_len
) {
    const size_t s = blockIdx.x * THREADS + threadIdx.x;
    if (s >= samples) {
        return;
    }
    const auto [first, offset, weight] = Placed::load(list, s);
    float along_x[WIDTH], along_y[WIDTH], along_z[WIDTH];
    for (int cell = 0; cell < WIDTH; cell++) {
        along_x[cell] = height(cell, offset.x);
        along_y[cell] = mesh.is_flat() ? 1.0f : height(cell, offset.y);
        along_z[cell] = height(cell, offset.z);
    }
    const int rows = mesh.is_flat() ? 1 : WIDTH;
    for (int dz = 0; dz < WIDTH; dz++) {
        for (int dy = 0; dy < rows; dy++) {
            const unsigned y = mesh.wrap(1, first.y + dy), z = mesh.wrap(2, first.z + dz);
            for (int dx = 0; dx < WIDTH; dx++) {
                const size_t index = mesh.index(mesh.wrap(0, first.x + dx), y, z);
                const float share = along_x[dx] * along_y[dy] * along_z[dz];
                atomicAdd(&cells[index], weight.x * share);
                atomicAdd(&cells[index + 1], weight.y * share);
            }
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Fills `cells`, which hold rubbish at first, with the sum of all samples' bells. There may be no
// samples. `list` has them bin by bin: bin `b` has `counts[b]`, from sample `starts[b]` on. All
// arrays are on the device.
extern "C" cudaError_t spread(
    const unsigned* list, const unsigned* counts, const unsigned* starts, size_t samples, Mesh mesh,
    float* cells
) {
    CHECK(cudaMemset(cells, 0, 2 * mesh.cells() * sizeof(float)));
    if (samples == 0) {
        return cudaSuccess;
    }
    const size_t blocks = (samples + THREADS - 1) / THREADS;
    spread_sample<<<blocks, THREADS>>>(
        list, Placed::WORDS * samples, samples, mesh, cells, 2 * mesh.cells()
    );
    return cudaGetLastError();
}
#endif
