// Barriers, fences, shuffles and votes. clang has `__syncthreads` itself.
#pragma once

WARPLAB_BUILTIN void __threadfence_block() {
    asm volatile("membar.cta;" ::: "memory");
}
WARPLAB_BUILTIN void __threadfence() {
    asm volatile("membar.gl;" ::: "memory");
}
WARPLAB_BUILTIN void __threadfence_system() {
    asm volatile("membar.sys;" ::: "memory");
}

WARPLAB_BUILTIN void __syncwarp(unsigned mask = 0xffffffff) {
    asm volatile("bar.warp.sync %0;" ::"r"(mask) : "memory");
}

WARPLAB_BUILTIN unsigned __activemask() {
    unsigned mask;
    asm volatile("activemask.b32 %0;" : "=r"(mask));
    return mask;
}

// In these instructions `p` is the thread's predicate, and `%0` the result.
#define WARPLAB_WITH_PREDICATE(instructions) \
    "{ .reg .pred p, q; setp.ne.s32 p, %1, 0; " instructions " }"

#define WARPLAB_BARRIER(name, instructions)               \
    WARPLAB_BUILTIN int name(int predicate) {             \
        int result;                                       \
        asm volatile(WARPLAB_WITH_PREDICATE(instructions) \
                     : "=r"(result)                       \
                     : "r"(predicate)                     \
                     : "memory");                         \
        return result;                                    \
    }

WARPLAB_BARRIER(__syncthreads_count, "bar.red.popc.u32 %0, 0, p;")
WARPLAB_BARRIER(__syncthreads_and, "bar.red.and.pred q, 0, p; selp.s32 %0, 1, 0, q;")
WARPLAB_BARRIER(__syncthreads_or, "bar.red.or.pred q, 0, p; selp.s32 %0, 1, 0, q;")

#define WARPLAB_VOTE(T, name, instructions)                \
    WARPLAB_BUILTIN T name(unsigned mask, int predicate) { \
        T result;                                          \
        asm volatile(WARPLAB_WITH_PREDICATE(instructions)  \
                     : "=r"(result)                        \
                     : "r"(predicate), "r"(mask));         \
        return result;                                     \
    }

WARPLAB_VOTE(unsigned, __ballot_sync, "vote.sync.ballot.b32 %0, p, %2;")
WARPLAB_VOTE(int, __all_sync, "vote.sync.all.pred q, p, %2; selp.s32 %0, 1, 0, q;")
WARPLAB_VOTE(int, __any_sync, "vote.sync.any.pred q, p, %2; selp.s32 %0, 1, 0, q;")
WARPLAB_VOTE(int, __uni_sync, "vote.sync.uni.pred q, p, %2; selp.s32 %0, 1, 0, q;")

// A shuffle moves 32 bits, so a wider value takes two.
#define WARPLAB_SHUFFLE_NARROW(name, T)                                              \
    WARPLAB_BUILTIN T name(unsigned mask, T value, int lane, int width = warpSize) { \
        return __builtin_bit_cast(                                                   \
            T, name(mask, __builtin_bit_cast(unsigned, value), lane, width)          \
        );                                                                           \
    }
#define WARPLAB_SHUFFLE_WIDE(name, T)                                                  \
    WARPLAB_BUILTIN T name(unsigned mask, T value, int lane, int width = warpSize) {   \
        const unsigned long long bits = __builtin_bit_cast(unsigned long long, value); \
        const unsigned long long low = name(mask, unsigned(bits), lane, width);        \
        const unsigned long long high = name(mask, unsigned(bits >> 32), lane, width); \
        return __builtin_bit_cast(T, high << 32 | low);                                \
    }
#define WARPLAB_SHUFFLE(name, mode, last_lane)                                                     \
    WARPLAB_BUILTIN unsigned name(unsigned mask, unsigned value, int lane, int width = warpSize) { \
        const int segment = (warpSize - width) << 8 | last_lane;                                   \
        unsigned result;                                                                           \
        asm volatile("shfl.sync." mode ".b32 %0, %1, %2, %3, %4;"                                  \
                     : "=r"(result)                                                                \
                     : "r"(value), "r"(lane), "r"(segment), "r"(mask));                            \
        return result;                                                                             \
    }                                                                                              \
    WARPLAB_SHUFFLE_NARROW(name, int)                                                              \
    WARPLAB_SHUFFLE_NARROW(name, float)                                                            \
    WARPLAB_SHUFFLE_WIDE(name, long)                                                               \
    WARPLAB_SHUFFLE_WIDE(name, unsigned long)                                                      \
    WARPLAB_SHUFFLE_WIDE(name, long long)                                                          \
    WARPLAB_SHUFFLE_WIDE(name, unsigned long long)                                                 \
    WARPLAB_SHUFFLE_WIDE(name, double)

WARPLAB_SHUFFLE(__shfl_sync, "idx", 31)
WARPLAB_SHUFFLE(__shfl_up_sync, "up", 0)
WARPLAB_SHUFFLE(__shfl_down_sync, "down", 31)
WARPLAB_SHUFFLE(__shfl_xor_sync, "bfly", 31)

#define WARPLAB_MATCH(T, Bits, type, reg)                                               \
    WARPLAB_BUILTIN unsigned __match_any_sync(unsigned mask, T value) {                 \
        unsigned lanes;                                                                 \
        asm volatile("match.any.sync." type " %0, %1, %2;"                              \
                     : "=r"(lanes)                                                      \
                     : reg(__builtin_bit_cast(Bits, value)), "r"(mask));                \
        return lanes;                                                                   \
    }                                                                                   \
    WARPLAB_BUILTIN unsigned __match_all_sync(unsigned mask, T value, int* all_agree) { \
        unsigned lanes;                                                                 \
        asm volatile("match.all.sync." type " %0, %1, %2;"                              \
                     : "=r"(lanes)                                                      \
                     : reg(__builtin_bit_cast(Bits, value)), "r"(mask));                \
        *all_agree = lanes != 0;                                                        \
        return lanes;                                                                   \
    }

WARPLAB_MATCH(int, int, "b32", "r")
WARPLAB_MATCH(unsigned, int, "b32", "r")
WARPLAB_MATCH(float, int, "b32", "r")
WARPLAB_MATCH(long, long, "b64", "l")
WARPLAB_MATCH(unsigned long, long, "b64", "l")
WARPLAB_MATCH(long long, long, "b64", "l")
WARPLAB_MATCH(unsigned long long, long, "b64", "l")
WARPLAB_MATCH(double, long, "b64", "l")

#define WARPLAB_REDUCE(operation, T, type)                                  \
    WARPLAB_BUILTIN T __reduce_##operation##_sync(unsigned mask, T value) { \
        T result;                                                           \
        asm volatile("redux.sync." #operation "." type " %0, %1, %2;"       \
                     : "=r"(result)                                         \
                     : "r"(value), "r"(mask));                              \
        return result;                                                      \
    }

WARPLAB_REDUCE(add, int, "s32")
WARPLAB_REDUCE(min, int, "s32")
WARPLAB_REDUCE(max, int, "s32")
WARPLAB_REDUCE(add, unsigned, "u32")
WARPLAB_REDUCE(min, unsigned, "u32")
WARPLAB_REDUCE(max, unsigned, "u32")
WARPLAB_REDUCE(and, unsigned, "b32")
WARPLAB_REDUCE(or, unsigned, "b32")
WARPLAB_REDUCE(xor, unsigned, "b32")
