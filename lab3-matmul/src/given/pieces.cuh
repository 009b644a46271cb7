// The bookkeeping of split-K. A piece is a tile of C, with all of K or with a part of it.
//
// The sums of a whole tile go straight to C. Those of a part go to scratch memory, the partials,
// which a second kernel must add up. With three whole tiles, and two that are split in two:
//
//     piece      0  1  2    3  4    5  6
//     tile       0  1  2    3  4    3  4
//     K          all        first   second half
//     goes to    C          partials, one tile after another
//
// Pieces that run together then read the same stretch of K, and share it in the L2 cache.

#pragma once

#include "edges.cuh"

// A part of K is a whole number of these steps, so that only the matrix's own end is ragged.
constexpr size_t STEP = 32;

// The first row and column of a tile.
struct Corner {
    size_t top, left;
};

// The tile of C whose corner is (top, left), summed over K from `start` to just before `end`.
struct Piece {
    size_t top, left, start, end;
};

// The matrix that takes a piece's sums, and the row and the column at which they start.
struct Target {
    Matrix<float> matrix;
    size_t top, left;
};

// How many tiles of `rows`×`columns` cover C.
__host__ __device__ constexpr size_t tiles(Size size, size_t rows, size_t columns) {
    return div_ceil(size.m, rows) * div_ceil(size.n, columns);
}

// All the pieces of a product. Their numbers are `unsigned`: a GPU divides 32 bits several times
// faster than 64.
struct Pieces {
    Size size;
    // The shape of a tile.
    size_t rows, columns;
    // The tiles along the shorter side of C.
    size_t breadth;
    // The tiles that keep all of K.
    size_t whole;
    // The tiles that do not.
    size_t split;
    // The parts of each of those.
    size_t parts;
    // How much of K a part has. The last may have less.
    size_t depth;

    // Splits the last `split` tiles into `parts` each, or into fewer if K is too short for that.
    // Neither `parts` nor any size is 0.
    static __host__ __device__ Pieces
    of(Size size, size_t rows, size_t columns, size_t split, size_t parts) {
        const size_t depth = div_ceil(div_ceil(size.k, parts), STEP) * STEP;
        const size_t all = tiles(size, rows, columns);
        parts = div_ceil(size.k, depth);
        split = parts > 1 ? min(split, all) : 0;
        const size_t breadth = min(div_ceil(size.m, rows), div_ceil(size.n, columns));
        return {size, rows, columns, breadth, all - split, split, parts, depth};
    }

    __host__ __device__ size_t count() const { return whole + split * parts; }

    // The elements in the partials: `parts` rows, each of which holds all the split tiles.
    __host__ __device__ size_t partials_len() const { return parts * split * rows * columns; }

    // Tiles are numbered along the shorter side of C first, so that those of a wave share as many
    // rows of A and columns of B as they can.
    __device__ Corner corner(unsigned tile) const {
        const unsigned far = tile / unsigned(breadth), near = tile % unsigned(breadth);
        const bool is_wide = size.m <= breadth * rows;
        return {(is_wide ? near : far) * rows, (is_wide ? far : near) * columns};
    }

    __device__ Piece piece(unsigned number) const {
        if (number < whole) {
            const auto [top, left] = corner(number);
            return {top, left, 0, size.k};
        }
        const unsigned slot = number - whole, part = slot / unsigned(split);
        const auto [top, left] = corner(whole + slot % unsigned(split));
        return {top, left, part * depth, min(size.k, (part + 1) * depth)};
    }

    // Where the sums of piece `number` go.
    __device__ Target target(unsigned number, float* c, float* partials) const {
        if (number < whole) {
            const auto [top, left] = corner(number);
            return {{c, size.m, size.n}, top, left};
        }
        return {{partials + (number - whole) * rows * columns, rows, columns}, 0, 0};
    }
};
