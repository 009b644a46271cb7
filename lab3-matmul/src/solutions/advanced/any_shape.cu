// The kernels of any_shape.rs, in CUDA C++: the small tiles, and the sum of a split tile's parts.
// any_shape/small.rs and any_shape/join.rs explain them. The large tiles stay in Rust.

#include <cstdint>

constexpr int WARP_SIZE = 32;
constexpr int MOST_WARPS = 8;
constexpr int SLAB = 16;
constexpr float LOW_SCALE = 2048.0f;
constexpr int JOIN_THREADS = 256;
constexpr int BATCH = 4;

// As in given/pieces.rs.
struct Pieces {
    size_t m, n, k;
    size_t rows, columns;
    size_t breadth, whole, split, parts, depth;
};

struct Corner {
    size_t top, left;
};

template <typename T>
struct Matrix {
    T* start;
    size_t rows, columns;

    __device__ T* at(size_t row, size_t column) const { return start + row * columns + column; }

    __device__ bool has_rows_aligned_to(int values) const {
        return columns % values == 0 && reinterpret_cast<size_t>(start) % (values * sizeof(T)) == 0;
    }
};

// Neighbours that one access moves.
template <int N>
struct alignas(N * sizeof(float)) Wide {
    float values[N];
};

__device__ Corner corner(const Pieces& pieces, unsigned tile) {
    const unsigned far = tile / unsigned(pieces.breadth), near = tile % unsigned(pieces.breadth);
    const bool is_wide = pieces.m <= pieces.breadth * pieces.rows;
    return {(is_wide ? near : far) * pieces.rows, (is_wide ? far : near) * pieces.columns};
}

__device__ float4 plus(float4 a, float4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
}

// Stores as many of four neighbours as fall inside the matrix.
__device__ void store_inside(Matrix<float> matrix, size_t row, size_t column, float4 quad) {
    if (row >= matrix.rows || column >= matrix.columns) return;
    if (matrix.has_rows_aligned_to(4)) {
        *reinterpret_cast<float4*>(matrix.at(row, column)) = quad;
        return;
    }
    const float values[4] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        if (column + i < matrix.columns) *matrix.at(row, column + i) = values[i];
    }
}

// N neighbours, of which those beyond the edges count as zero.
template <int N>
__device__ Wide<N> load(Matrix<const float> matrix, size_t row, size_t column) {
    Wide<N> wide = {};
    if (matrix.has_rows_aligned_to(N)) {
        if (row < matrix.rows && column < matrix.columns) {
            wide = *reinterpret_cast<const Wide<N>*>(matrix.at(row, column));
        }
        return wide;
    }
#pragma unroll
    for (int i = 0; i < N; i++) {
        if (row < matrix.rows && column + i < matrix.columns) wide.values[i] = *matrix.at(row, column + i);
    }
    return wide;
}

// The TF32 parts of N values, as the bits that `mma` takes.
template <int N>
struct Parts {
    unsigned high[N], low[N];

    __device__ Parts(const float (&values)[N]) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            high[i] = (__float_as_uint(values[i]) + (1 << 12)) >> 13 << 13;
            low[i] = __float_as_uint((values[i] - __uint_as_float(high[i])) * LOW_SCALE);
        }
    }
};

__device__ void mma_tf32(const unsigned (&a)[4], const unsigned (&b)[2], float (&c)[4]) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Does this block's piece, whose tile is 8·DOWN × 8·ACROSS.
template <int DOWN, int ACROSS>
__device__ void product(const float* a_start, const float* b_start, float* c, float* partials,
                        const Pieces& pieces) {
    extern __shared__ float4 sums[];
    const size_t m = pieces.m, n = pieces.n, k = pieces.k;
    const bool is_whole_tile = blockIdx.x < pieces.whole;
    const unsigned slot = blockIdx.x - pieces.whole, split = pieces.split;
    const auto [top, left] = corner(pieces, is_whole_tile ? blockIdx.x : pieces.whole + slot % split);
    const size_t start = is_whole_tile ? 0 : slot / split * pieces.depth;
    const size_t end = is_whole_tile || start + pieces.depth > k ? k : start + pieces.depth;

    const int warp = threadIdx.x / WARP_SIZE, warps = blockDim.x / WARP_SIZE;
    const int lane = threadIdx.x % WARP_SIZE, g = lane / 4, t = lane % 4;
    const Matrix<const float> a{a_start, m, k}, b{b_start, end, n};
    const size_t row = top + g, column = left + ACROSS * g;
    struct Slab {
        Wide<4> a[DOWN];
        Wide<ACROSS> b[4];
    };
    const auto fetch = [&](size_t depth) {
        // Beyond the piece's end, nothing is loaded.
        const size_t first = depth < end ? row : m;
        Slab slab;
#pragma unroll
        for (int i = 0; i < DOWN; i++) slab.a[i] = load<4>(a, first + 8 * i, depth + 4 * t);
#pragma unroll
        for (int i = 0; i < 4; i++) slab.b[i] = load<ACROSS>(b, depth + 4 * t + i, column);
        return slab;
    };

    float large[DOWN / 2][ACROSS][4] = {}, small[DOWN / 2][ACROSS][4] = {};
    size_t depth = start + warp * SLAB;
    Slab next = fetch(depth);
    while (depth < end) {
        const Slab slab = next;
        depth += warps * SLAB;
        next = fetch(depth);  // These loads travel during the products below.
#pragma unroll
        for (int i = 0; i < DOWN / 2; i++) {
            // The tensor core cuts its sums off, so the large terms stay in it for one slab only.
            float partial[ACROSS][4] = {};
#pragma unroll
            for (int at = 0; at < 4; at += 2) {
                const float *upper = slab.a[2 * i].values, *lower = slab.a[2 * i + 1].values;
                const Parts<4> of_a({upper[at], lower[at], upper[at + 1], lower[at + 1]});
#pragma unroll
                for (int j = 0; j < ACROSS; j++) {
                    const Parts<2> of_b({slab.b[at].values[j], slab.b[at + 1].values[j]});
                    mma_tf32(of_a.high, of_b.low, small[i][j]);
                    mma_tf32(of_a.high, of_b.high, partial[j]);
                    mma_tf32(of_a.low, of_b.high, small[i][j]);
                }
            }
#pragma unroll
            for (int at = 0; at < 4 * ACROSS; at++) large[i][at / 4][at % 4] += partial[at / 4][at % 4];
        }
    }

    // A lane's sums make quads of four neighbours in C.
    constexpr int QUADS = DOWN * ACROSS / 2, IN_ROW = ACROSS / 2;
#pragma unroll
    for (int quad = 0; quad < QUADS; quad++) {
        const auto sum = [&](int offset) {
            const int row = quad / IN_ROW, column = quad % IN_ROW * 4 + offset;
            const int i = row / 2, j = column % ACROSS, at = row % 2 * 2 + column / ACROSS;
            return large[i][j][at] + small[i][j][at] / LOW_SCALE;
        };
        sums[(warp * QUADS + quad) * WARP_SIZE + lane] = {sum(0), sum(1), sum(2), sum(3)};
    }
    __syncthreads();  // Nobody may add up the warps' sums before all have stored theirs.

    for (int quad = warp; quad < QUADS; quad += warps) {
        float4 total = {};
        for (int other = 0; other < warps; other++) {
            total = plus(total, sums[(other * QUADS + quad) * WARP_SIZE + lane]);
        }
        const int down = quad / IN_ROW * 8 + g, across = 2 * ACROSS * t + quad % IN_ROW * 4;
        if (is_whole_tile) {
            store_inside({c, m, n}, top + down, left + across, total);
        } else {
            float* tile = partials + size_t(slot) * 64 * DOWN * ACROSS;
            store_inside({tile, 8 * DOWN, 8 * ACROSS}, down, across, total);
        }
    }
}

// One function for each of the Rust kernel's `instances`.
#define SMALL_TILES(DOWN, ACROSS)                                                                  \
    extern "C" __global__ void __launch_bounds__(MOST_WARPS * WARP_SIZE, DOWN * ACROSS < 16 ? 2 : 1) \
    small_tiles_##DOWN##_##ACROSS(const float* a, size_t a_len, const float* b, size_t b_len,      \
                                  float* c, size_t c_len, float* partials, size_t partials_len,    \
                                  Pieces pieces) {                                                 \
        product<DOWN, ACROSS>(a, b, c, partials, pieces);                                          \
    }
SMALL_TILES(2, 2)
SMALL_TILES(2, 4)
SMALL_TILES(4, 2)
SMALL_TILES(4, 4)

// Each column of a block takes four neighbours of a tile, and its rows share the parts.
extern "C" __global__ void __launch_bounds__(JOIN_THREADS) join_parts(
    const float* partials, size_t partials_len,
    float* c, size_t c_len,
    Pieces pieces)
{
    __shared__ float4 sums[JOIN_THREADS];
    const unsigned rows = pieces.rows, columns = pieces.columns;
    const Matrix<const float> parts{partials, pieces.parts, pieces.split * rows * columns};
    const unsigned at = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    const bool is_inside = at < parts.columns;

    float4 total = {};
    for (size_t first = threadIdx.y * BATCH; is_inside && first < parts.rows; first += blockDim.y * BATCH) {
        float4 values[BATCH] = {};
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (first + i < parts.rows) values[i] = *reinterpret_cast<const float4*>(parts.at(first + i, at));
        }
        total = plus(total, plus(plus(values[0], values[1]), plus(values[2], values[3])));
    }
    sums[threadIdx.y * blockDim.x + threadIdx.x] = total;
    __syncthreads();  // The first row may not add up the others' sums before they are stored.

    if (is_inside && threadIdx.y == 0) {
        for (unsigned other = 1; other < blockDim.y; other++) {
            total = plus(total, sums[other * blockDim.x + threadIdx.x]);
        }
        const auto [top, left] = corner(pieces, pieces.whole + at / (rows * columns));
        store_inside({c, pieces.m, pieces.n}, top + at / columns % rows, left + at % columns, total);
    }
}
