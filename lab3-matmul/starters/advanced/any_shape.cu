// C = A·B to the accuracy of float, by the method that suits the shape and the card.
//
// given/pieces.cuh keeps the books of split-K. The two kernels below are a start: add your own.

#include "given/edges.cuh"
#include "given/pieces.cuh"
#include "given/tensor.cuh"
#include "mma.cu"

// For products that are small or thin. Each block does one piece, with no pre-pass.
extern "C" __global__ void small_tiles(
    const float* a, size_t a_len, const float* b, size_t b_len, float* c, size_t c_len,
    float* partials, size_t partials_len, Pieces pieces
) {
    const auto [m, n, k] = pieces.size;
    const auto [top, left, start, end] = pieces.piece(blockIdx.x);
    const Target target = pieces.target(blockIdx.x, c, partials);

    // Your task: sum the tile at (top, left) from `start` to `end` of K, and store it in `target`.
#error TODO: multiply a piece
}

// Runs after a product in which `pieces.split` is not 0.
extern "C" __global__ void join_parts(
    const float* partials, size_t partials_len, float* c, size_t c_len, Pieces pieces
) {
    const Matrix<const float> parts{
        partials, pieces.parts, pieces.split * pieces.rows * pieces.columns
    };

    // Your task: add up the parts of each split tile, and store what falls inside C. Split tile `i`
    // lies at `pieces.corner(pieces.whole + i)`.
#error TODO: add up the parts
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

#include "given/prepass.cuh"

// The launches of `tensor-cores`, with the kernels of your mma.cu. No size is 0.
cudaError_t tensor_cores(const float* a, const float* b, float* c, Size size, Take take) {
    prepass::Packed of_a, of_b;
    CHECK(prepass::pack_both<pack>(a, b, size, take, &of_a, &of_b));

    // A kernel must ask for more than 48 KiB of shared memory.
    constexpr size_t BYTES = STAGES * STAGE_WORDS * sizeof(uint32_t);
    CHECK(cudaFuncSetAttribute(product, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES));
    product<<<tiles(size, LINES, LINES), THREADS, BYTES>>>(
        of_a.panels, of_a.panels_len, of_b.panels, of_b.panels_len, of_a.largest, size.m,
        of_b.largest, size.n, c, size.m * size.n, size
    );
    return cudaGetLastError();
}

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0. C holds rubbish at first.
extern "C" cudaError_t matmul(
    const float* a, const float* b, float* c, size_t m, size_t n, size_t k, Take take
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    if (k == 0) {
        return cudaMemset(c, 0, m * n * sizeof(float));
    }
    int sms;
    CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));

    // Your task:
    //   1. Choose between small tiles and the large ones of `tensor_cores`, by the size and `sms`.
    //   2. Choose how many tiles to split, and into how many parts, and call `Pieces::of`.
    //   3. Get the partials with `take_array`, and launch the product. If it split any tile, join
    //      them.
#error TODO: choose a method
}
#endif
