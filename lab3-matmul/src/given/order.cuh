// Which block works on which tile of C.

#pragma once

// The rows of tiles in a band.
constexpr unsigned BAND = 8;

// A place among the tiles of C.
struct TileIndex {
    unsigned row, column;
};

// This block's tile, among `down`×`across`, in a grid of one dimension.
//
// Blocks go down a band before they go across it. Those that run together then cover a patch, not
// a long row, and find more of each other's A and B in the L2 cache.
__device__ inline TileIndex tile_of_block(unsigned down, unsigned across) {
    const unsigned band = blockIdx.x / (BAND * across), in_band = blockIdx.x % (BAND * across);
    const unsigned height = min(BAND, down - band * BAND);
    return {band * BAND + in_band % height, in_band / height};
}
