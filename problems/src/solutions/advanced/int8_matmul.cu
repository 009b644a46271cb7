// C = A·B for bytes, with `__dp4a`.
//
// Both shared tiles hold words of four bytes that are neighbours along K. A's rows are such words
// already. B's are made on the way in, by transposing squares of 4×4 bytes in registers. From there
// on it is a product with register tiles, in which each multiply-add is a `__dp4a`.

#include <cstddef>
#include <cstdint>

// The side of a block's part of C. A thread owns 4×4 of each quarter of it.
constexpr unsigned TILE = 128;
constexpr unsigned HALF = TILE / 2;
// How much of K the shared tiles hold, in words. Each thread fetches one square of A and one of B.
constexpr unsigned WORDS = 8;
constexpr unsigned THREADS = WORDS * TILE / 4;
// Neighbouring lanes fill different lines of A's tile. These spare words put them on other banks.
constexpr unsigned PADDING = 4;

// Four words. They are `int`s, because `__dp4a` goes by its operands' sign.
struct alignas(16) Four {
    int words[4];
};

// Moves four neighbours in one access. Both places are multiples of 16 bytes.
__device__ __forceinline__ void copy4(int* to, const int* from) {
    *reinterpret_cast<int4*>(to) = *reinterpret_cast<const int4*>(from);
}

// A row-major matrix of bytes.
struct Matrix {
    const int8_t* start;
    size_t height, width;
};

// The tiles that cover `len` rows or columns.
__host__ __device__ constexpr unsigned tiles_for(size_t len) {
    return (len + TILE - 1) / TILE;
}

// The 4×4 bytes from (top, left) on, as a word for each row, with zeros beyond the edges.
template <bool ALIGNED>
__device__ __forceinline__ Four load_square(Matrix matrix, size_t top, size_t left) {
    const auto [bytes, height, width] = matrix;
    const int* words = reinterpret_cast<const int*>(bytes);
    Four square = {};
    if constexpr (ALIGNED) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (top + i < height && left < width) {
                square.words[i] = *reinterpret_cast<const int*>(bytes + (top + i) * width + left);
            }
        }
    } else if (top + 4 <= height && left + 8 <= width) {
        // Four bytes that start anywhere lie within two neighbouring words.
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const size_t at = (top + i) * width + left;
            const unsigned selector = 0x3210 + 0x1111 * (at % 4);
            square.words[i] = __byte_perm(words[at / 4], words[at / 4 + 1], selector);
        }
    } else if (top < height && left < width) {
#pragma unroll
        for (int at = 0; at < 16; at++) {
            const int i = at / 4, byte = at % 4;
            if (top + i < height && left + byte < width) {
                const unsigned bits = uint8_t(bytes[(top + i) * width + left + byte]);
                square.words[i] |= bits << (8 * byte);
            }
        }
    }
    return square;
}

// The columns of the square that has these rows.
__device__ __forceinline__ Four transpose(Four rows) {
    const auto [a, b, c, d] = rows.words;
    // From the lowest byte up, these are a0 b0 a1 b1 and a2 b2 a3 b3, and the same of c and d.
    const unsigned ab[] = {__byte_perm(a, b, 0x5140), __byte_perm(a, b, 0x7362)};
    const unsigned cd[] = {__byte_perm(c, d, 0x5140), __byte_perm(c, d, 0x7362)};
    Four columns;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        columns.words[2 * half] = __byte_perm(ab[half], cd[half], 0x5410);
        columns.words[2 * half + 1] = __byte_perm(ab[half], cd[half], 0x7632);
    }
    return columns;
}

// `ALIGNED` says that K and N are multiples of 4, so that four elements of a row can move at once.
template <bool ALIGNED>
__global__ void __launch_bounds__(THREADS, 2) product(Matrix a, Matrix b, int* c) {
    // Each is indexed by stage, by word along K, and by A's row or B's column.
    __shared__ __align__(16) int a_words[2][WORDS][TILE + PADDING];
    __shared__ __align__(16) int b_words[2][WORDS][TILE];
    const size_t m = a.height, n = b.width, k = a.width;
    const size_t top = size_t(blockIdx.x / tiles_for(n)) * TILE;
    const size_t left = size_t(blockIdx.x % tiles_for(n)) * TILE;

    // Neighbouring lanes fetch squares that lie side by side in global memory.
    const unsigned t = threadIdx.x;
    const unsigned a_word = t % WORDS, a_row = t / WORDS * 4;
    const unsigned b_word = t / (TILE / 4), b_column = t % (TILE / 4) * 4;
    Four from_a, from_b;
    const auto fetch = [&](size_t start) {
        from_a = load_square<ALIGNED>(a, top + a_row, start + 4 * a_word);
        from_b = load_square<ALIGNED>(b, start + 4 * b_word, left + b_column);
    };

    const unsigned row = t / (HALF / 4) * 4, column = t % (HALF / 4) * 4;
    alignas(16) int sums[8][8] = {};
    fetch(0);
    for (size_t start = 0; start < k; start += 4 * WORDS) {
        const unsigned stage = start / (4 * WORDS) % 2;
        copy4(&a_words[stage][a_word][a_row], from_a.words);
        copy4(&b_words[stage][b_word][b_column], transpose(from_b).words);
        // This stage must be full before anyone reads it. The other one, which the next pass
        // overwrites, has had its last reader by now.
        __syncthreads();
        fetch(start + 4 * WORDS);

#pragma unroll
        for (unsigned word = 0; word < WORDS; word++) {
            alignas(16) int of_rows[8], of_columns[8];
            copy4(of_rows, &a_words[stage][word][row]);
            copy4(of_rows + 4, &a_words[stage][word][HALF + row]);
            copy4(of_columns, &b_words[stage][word][column]);
            copy4(of_columns + 4, &b_words[stage][word][HALF + column]);
#pragma unroll
            for (int i = 0; i < 8; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    sums[i][j] = __dp4a(of_rows[i], of_columns[j], sums[i][j]);
                }
            }
        }
    }

#pragma unroll
    for (int at = 0; at < 16; at++) {
        const int i = at / 2, half = at % 2;
        const size_t y = top + i / 4 * HALF + row + i % 4, x = left + half * HALF + column;
        if constexpr (!ALIGNED) {
#pragma unroll
            for (int j = 0; j < 4; j++) {
                if (y < m && x + j < n) {
                    c[y * n + x + j] = sums[i][4 * half + j];
                }
            }
        } else if (y < m && x < n) {
            copy4(&c[y * n + x], &sums[i][4 * half]);
        }
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// A is `m`×`k`, B is `k`×`n` and C is `m`×`n`, all row-major and on the device. Any of the sizes
// may be 0.
extern "C" cudaError_t matmul(
    const int8_t* a, const int8_t* b, int* c, size_t m, size_t n, size_t k
) {
    if (m == 0 || n == 0) {
        return cudaSuccess;
    }
    const unsigned blocks = tiles_for(m) * tiles_for(n);
    if (k % 4 == 0 && n % 4 == 0) {
        product<true><<<blocks, THREADS>>>({a, m, k}, {b, k, n}, c);
    } else {
        product<false><<<blocks, THREADS>>>({a, m, k}, {b, k, n}, c);
    }
    return cudaGetLastError();
}
#endif
