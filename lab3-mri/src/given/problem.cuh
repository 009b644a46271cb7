// What every exercise is given. Nothing here needs editing.
//
// Both sums of the lab have one form. For the voxel at x they are Σ w·e^{+2πi k·x} over the
// samples, where Q has the weights w = |φ|² and FHd has w = conj(φ)·d.
//
// Vectors lie in planes: all first components, then all second ones. So `positions` holds every x,
// then every y, then every z, and `image` holds every real part, then every imaginary part. In
// registers a complex number is a `float2`, whose x is the real part.

#pragma once

#include <cstddef>

// One turn, 2π.
constexpr float TAU = 6.2831853f;

// How many pieces of `size` cover `len`.
__host__ __device__ constexpr size_t div_ceil(size_t len, size_t size) {
    return (len + size - 1) / size;
}

// The scalar product.
__device__ inline float dot(float3 a, float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

// The product of two complex numbers.
__device__ inline float2 times(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

// What one sample adds to the image.
struct Sample {
    // In turns for each unit of length.
    float3 k;
    // For Q the imaginary part is 0.
    float2 weight;
};

// The samples of a scan, on the device.
struct Scan {
    // Where each sample lies in k-space: three planes.
    const float* k;
    // φ: two planes.
    const float* phi;
    // d: two planes for FHd, and null for Q.
    const float* data;
    size_t samples;

    // Sample `s`: five loads from global memory for Q, and seven for FHd.
    __device__ Sample load(size_t s) const {
        const float re = phi[s], im = phi[samples + s];
        const float2 weight =
            data ? times({re, -im}, {data[s], data[samples + s]}) : float2{re * re + im * im, 0.0f};
        return {{k[s], k[samples + s], k[2 * samples + s]}, weight};
    }
};

// The position of one of the `voxels` voxels.
__device__ inline float3 load_position(const float* positions, size_t voxels, size_t voxel) {
    return {positions[voxel], positions[voxels + voxel], positions[2 * voxels + voxel]};
}

// Evenly spaced voxels. They are numbered along x first, then y, then z.
struct Grid {
    // The voxels along x, y and z.
    size_t shape[3];
    // The position of voxel 0.
    float origin[3];
    // The distance between neighbours along x, y and z.
    float spacing[3];

    __host__ __device__ size_t voxels() const { return shape[0] * shape[1] * shape[2]; }

    // The coordinate along `axis` at `index`, which may lie between two voxels.
    __device__ float coordinate(int axis, float index) const {
        return fmaf(index, spacing[axis], origin[axis]);
    }

    __device__ float3 position(size_t voxel) const {
        const size_t line = voxel / shape[0];
        return {
            coordinate(0, voxel % shape[0]), coordinate(1, line % shape[1]),
            coordinate(2, line / shape[1])
        };
    }
};
