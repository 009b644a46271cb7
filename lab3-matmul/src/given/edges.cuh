// Matrices, and accesses that may hang over their edges.

#pragma once

#include <cstddef>
#include <cstdint>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;

// How many pieces of `size` cover `len`.
__host__ __device__ constexpr size_t div_ceil(size_t len, size_t size) {
    return (len + size - 1) / size;
}

// A is m×k, B is k×n and C is m×n.
struct Size {
    size_t m, n, k;
};

// A view of a row-major matrix.
template <typename T> struct Matrix {
    T* start;
    size_t rows, columns;

    __device__ T& operator()(size_t row, size_t column) const {
        return start[row * columns + column];
    }

    __device__ bool has(size_t row, size_t column) const { return row < rows && column < columns; }

    // Whether `count` neighbours can move in one access, from any multiple of `count` in any row.
    __device__ bool is_aligned(int count) const {
        return columns % count == 0
               && reinterpret_cast<uintptr_t>(start) % (count * sizeof(T)) == 0;
    }
};

// Moves four neighbours in one access. Both places are multiples of 16 bytes.
__device__ __forceinline__ void copy4(float* to, const float* from) {
    *reinterpret_cast<float4*>(to) = *reinterpret_cast<const float4*>(from);
}

// Neighbours that `store_inside` moves together.
template <int N> struct alignas(N * sizeof(float)) Wide {
    float values[N];
};

// The element at (row, column), or zero beyond the edges.
__device__ inline float load_or_zero(Matrix<const float> matrix, size_t row, size_t column) {
    return matrix.has(row, column) ? matrix(row, column) : 0.0f;
}

// Stores as many of `N` neighbours as fall inside `matrix`: in one access, if its rows are aligned
// for that. `column` is a multiple of `N`.
template <int N>
__device__ void store_inside(Matrix<float> matrix, size_t row, size_t column, const Wide<N>& wide) {
    if (matrix.is_aligned(N)) {
        if (matrix.has(row, column)) {
            reinterpret_cast<Wide<N>&>(matrix(row, column)) = wide;
        }
    } else {
#pragma unroll
        for (int i = 0; i < N; i++) {
            if (matrix.has(row, column + i)) {
                matrix(row, column + i) = wide.values[i];
            }
        }
    }
}
