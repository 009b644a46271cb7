// What `nufft` is given: the bell, the mesh, and a sample's place on it.

#pragma once

#include <cmath>
#include <cstddef>

// The cells that a sample reaches along each axis.
constexpr int WIDTH = 8;
// Of those, the ones before the cell in which it lies.
constexpr int BEFORE = WIDTH / 2 - 1;
// The cells of a bin along x and along y. Along z it has one.
constexpr int BIN = 8;

// The bell's height at `cell`, one of the `WIDTH` that a sample reaches along an axis. The sample
// lies `offset`, from 0 to 1, past cell `BEFORE` of them.
__device__ inline float height(int cell, float offset) {
    // The bell is 2^p(d²) at a distance of d cells. This is p, from its constant term on.
    constexpr float POLYNOMIAL[] = {-1.269462f,    -0.74356854f, -1.1844909e-2f, -3.54434e-4f,
                                    -2.214375e-5f, 7.476173e-7f, -1.2617685e-7f};
    const float distance = cell - BEFORE - offset;
    float sum = POLYNOMIAL[6];
#pragma unroll
    for (int power = 5; power >= 0; power--) {
        sum = fmaf(sum, distance * distance, POLYNOMIAL[power]);
    }
    return exp2f(sum);
}

// Cells that are numbered along x first, then y, then z. Each axis wraps round.
//
// A cell is two neighbouring floats: its real and its imaginary part.
struct Mesh {
    // The cells along x, y and z. Each is a multiple of `BIN`, but a flat mesh has one along y.
    size_t shape[3];

    // Whether it is for a flat image. Samples are then spread along x and z alone.
    __host__ __device__ bool is_flat() const { return shape[1] == 1; }

    __host__ __device__ size_t cells() const { return shape[0] * shape[1] * shape[2]; }

    // Brings back an index along `axis` that is past the end, by less than the axis's length.
    __device__ unsigned wrap(int axis, unsigned index) const {
        const unsigned len = shape[axis];
        return index < len ? index : index - len;
    }

    // Where a cell's real part is.
    __device__ size_t index(unsigned x, unsigned y, unsigned z) const {
        return 2 * ((z * shape[1] + y) * shape[0] + x);
    }

    // The number of bins in a plane of one z.
    __host__ __device__ size_t bins_in_plane() const {
        return shape[0] / BIN * ((shape[1] + BIN - 1) / BIN);
    }

    // The bin that holds a cell. Bins too are numbered along x first.
    __device__ size_t bin(unsigned x, unsigned y, unsigned z) const {
        return z * bins_in_plane() + y / BIN * (shape[0] / BIN) + x / BIN;
    }
};

// A sample that is ready to be spread.
struct Placed {
    // The words that it takes in the sorted list. They fill one sector.
    static constexpr size_t WORDS = 8;

    // The first cell that it reaches along x, y and z.
    uint3 first;
    // For `height`, along each axis.
    float3 offset;
    // The real and the imaginary part.
    float2 weight;

    // Sample `s` of a list: two loads of 16 bytes.
    static __device__ Placed load(const unsigned* list, size_t s) {
        const uint4 a = *reinterpret_cast<const uint4*>(list + WORDS * s);
        const float4 b = *reinterpret_cast<const float4*>(list + WORDS * s + 4);
        return {{a.x, a.y, a.z}, {b.x, b.y, b.z}, {__uint_as_float(a.w), b.w}};
    }
};
