// Determinants modulo a prime, by elimination in registers.
//
// A group of lanes owns a matrix. Each lane holds one row of its transpose, which has the same
// determinant and can be loaded coalesced. No row ever moves: a vote finds the pivot's lane, and
// shuffles hand its row to the others. Nothing is divided until the end.

#include <cstddef>
#include <cstdint>

constexpr unsigned WARP_SIZE = 32;
constexpr unsigned FULL_MASK = 0xffffffff;
constexpr size_t THREADS = 128;

// Both words of a product, in one instruction.
__device__ uint64_t mul_wide(unsigned a, unsigned b) {
    return uint64_t(a) * b;
}

__device__ unsigned of_lane(unsigned lane, unsigned value) {
    return __shfl_sync(FULL_MASK, value, lane);
}

// Montgomery's arithmetic with R = 2^32, modulo an odd prime below 2^30.
struct Field {
    unsigned prime;
    // Its product with the prime is -1 modulo R.
    unsigned negated_inverse;
    // R modulo the prime, which stands for 1.
    unsigned one;

    // x / R modulo the prime. The prime's two spare bits let `x` be a sum of four products.
    __device__ unsigned reduce(uint64_t x) const {
        const unsigned rest = (x + mul_wide(unsigned(x) * negated_inverse, prime)) >> 32;
        // If `rest` is below the prime already, the difference wraps round and is the larger.
        return min(rest, rest - prime);
    }

    __device__ unsigned multiply(unsigned a, unsigned b) const { return reduce(mul_wide(a, b)); }

    __device__ unsigned power(unsigned base, unsigned exponent) const {
        unsigned power = one;
        for (; exponent > 0; exponent /= 2) {
            if (exponent % 2 == 1) {
                power = multiply(power, base);
            }
            base = multiply(base, base);
        }
        return power;
    }
};

struct Pivot {
    unsigned value, lane;
};

// Each group of `LANES` lanes computes the determinant of one matrix, with `n` at most `LANES`.
//
// The entries are taken to be in Montgomery's form as they stand, which divides each by R.
// `r_to_the_n` makes up for that.
template <int LANES>
__global__ void __launch_bounds__(THREADS) eliminate(
    const unsigned* matrices, unsigned* results, size_t count, int n, Field field,
    unsigned r_to_the_n
) {
    const size_t matrix = (blockIdx.x * THREADS + threadIdx.x) / LANES;
    const int member = threadIdx.x % LANES;
    const unsigned leader = threadIdx.x % WARP_SIZE - member;
    const bool has_row = matrix < count && member < n;

    // A lane without a row holds zeros. It takes part in every vote and shuffle, but never has the
    // pivot. Columns go in pairs, so an odd matrix gets a column of zeros and a row of ones, which
    // change nothing.
    const unsigned filler = member == n && n % 2 == 1 ? field.one : 0;
    unsigned row[LANES];
#pragma unroll
    for (int j = 0; j < LANES; j++) {
        row[j] = has_row && j < n ? matrices[matrix * n * n + (j * n + member)] : filler;
    }

    // Picks the pivot from the lanes' entries in a column.
    unsigned own_pivot = field.one, used = 0, swaps = 0;
    const auto choose = [&](int column, unsigned entry) {
        const unsigned votes = __ballot_sync(FULL_MASK, entry != 0);
        const unsigned candidates = (votes >> leader) & (FULL_MASK >> (WARP_SIZE - LANES));
        // In a singular matrix there may be none. Member 0 then gives a pivot of 0.
        const unsigned chosen = 31 - __clz(candidates | 1);
        // To bring the pivots onto the diagonal, this row must pass each used row before it.
        swaps += __popc(used << (31 - chosen));
        used |= 1u << chosen;
        const Pivot pivot{of_lane(leader + chosen, entry), leader + chosen};
        if (member == column) {
            own_pivot = pivot.value;
        }
        return pivot;
    };

    // A step clears the last column: row = pivot·row - row[last]·(the pivot's row). It clears all
    // of the pivot's own row, which is thus never a candidate again. Two steps at once take five
    // multiplications for each entry, where one by one they would take eight.
#pragma unroll
    for (int next = LANES - 2; next >= 0; next -= 2) {
        if (next < n) {
            const int last = next + 1;
            const auto [p, lane_p] = choose(last, row[last]);
            const unsigned f = field.prime - row[last];
            const unsigned entry =
                field.reduce(mul_wide(p, row[next]) + mul_wide(f, of_lane(lane_p, row[next])));
            const auto [q, lane_q] = choose(next, entry);
            const unsigned g = field.prime - entry;

            // With P and Q for the pivots' rows as they stand, the two steps make
            // q·(p·row + f·P) + g·(p·Q + (Q's f)·P).
            const unsigned times_own = field.multiply(q, p), times_q = field.multiply(g, p);
            const unsigned times_p = field.reduce(mul_wide(q, f) + mul_wide(g, of_lane(lane_q, f)));
#pragma unroll
            for (int j = 0; j < next; j++) {
                const unsigned from_p = of_lane(lane_p, row[j]), from_q = of_lane(lane_q, row[j]);
                row[j] = field.reduce(
                    mul_wide(times_own, row[j]) + mul_wide(times_p, from_p)
                    + mul_wide(times_q, from_q)
                );
            }
        }
    }

    // The pivot of column c is a factor of the determinant, but it also scaled the c rows that were
    // left. So its exponent is 1 - c. By Fermat's theorem, that may be moved to 1 … prime - 1.
    const unsigned period = field.prime - 1;
    unsigned product = field.power(own_pivot, period - (member + period - 1) % period);
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        product = field.multiply(product, __shfl_xor_sync(FULL_MASK, product, distance));
    }
    if (matrix < count && member == 0) {
        const unsigned with_sign = swaps % 2 == 1 ? field.prime - product : product;
        results[matrix] = field.multiply(with_sign, r_to_the_n);
    }
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

Field field_of(unsigned prime) {
    // An odd number is its own inverse in the lowest 3 bits. Each of Newton's steps doubles that.
    unsigned inverse = prime;
    for (int step = 0; step < 4; step++) {
        inverse *= 2 - prime * inverse;
    }
    return {prime, -inverse, unsigned((uint64_t(1) << 32) % prime)};
}

// Sets `results[i]` to the determinant, modulo `prime`, of the `i`th of `count` matrices of
// `n`×`n`.
extern "C" cudaError_t determinants(
    const unsigned* matrices, unsigned* results, size_t count, size_t n, unsigned prime
) {
    if (count == 0) {
        return cudaSuccess;
    }
    unsigned r_to_the_n = 1;
    for (size_t i = 0; i < n; i++) {
        r_to_the_n = (uint64_t(r_to_the_n) << 32) % prime;
    }
    const size_t lanes = n <= 8 ? 8 : n <= 16 ? 16 : 32;
    const auto kernel = lanes == 8 ? eliminate<8> : lanes == 16 ? eliminate<16> : eliminate<32>;
    const size_t blocks = (count * lanes + THREADS - 1) / THREADS;
    kernel<<<blocks, THREADS>>>(matrices, results, count, n, field_of(prime), r_to_the_n);
    return cudaGetLastError();
}
#endif
