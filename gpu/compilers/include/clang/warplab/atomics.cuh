// Each atomic function is one `atom`. Left to itself, clang makes a loop of a floating-point sum.
#pragma once

#define WARPLAB_ATOMIC(name, instruction, T, reg) \
    WARPLAB_BUILTIN T name(T* address, T value) { \
        T old;                                    \
        asm volatile(instruction " %0, [%1], %2;" \
                     : "=" reg(old)               \
                     : "l"(address), reg(value)   \
                     : "memory");                 \
        return old;                               \
    }

#define WARPLAB_SWAP(name, instruction, T, reg)                \
    WARPLAB_BUILTIN T name(T* address, T expected, T value) {  \
        T old;                                                 \
        asm volatile(instruction " %0, [%1], %2, %3;"          \
                     : "=" reg(old)                            \
                     : "l"(address), reg(expected), reg(value) \
                     : "memory");                              \
        return old;                                            \
    }

#define WARPLAB_INTEGER_ATOMICS(suffix, atom, T, sign, bits, reg)     \
    WARPLAB_ATOMIC(atomicAdd##suffix, atom ".add.u" bits, T, reg)     \
    WARPLAB_ATOMIC(atomicMin##suffix, atom ".min." sign bits, T, reg) \
    WARPLAB_ATOMIC(atomicMax##suffix, atom ".max." sign bits, T, reg) \
    WARPLAB_ATOMIC(atomicAnd##suffix, atom ".and.b" bits, T, reg)     \
    WARPLAB_ATOMIC(atomicOr##suffix, atom ".or.b" bits, T, reg)       \
    WARPLAB_ATOMIC(atomicXor##suffix, atom ".xor.b" bits, T, reg)     \
    WARPLAB_ATOMIC(atomicExch##suffix, atom ".exch.b" bits, T, reg)   \
    WARPLAB_SWAP(atomicCAS##suffix, atom ".cas.b" bits, T, reg)

#define WARPLAB_ATOMICS(suffix, atom)                                               \
    WARPLAB_INTEGER_ATOMICS(suffix, atom, int, "s", "32", "r")                      \
    WARPLAB_INTEGER_ATOMICS(suffix, atom, unsigned, "u", "32", "r")                 \
    WARPLAB_INTEGER_ATOMICS(suffix, atom, unsigned long long, "u", "64", "l")       \
    WARPLAB_ATOMIC(atomicMin##suffix, atom ".min.s64", long long, "l")              \
    WARPLAB_ATOMIC(atomicMax##suffix, atom ".max.s64", long long, "l")              \
    WARPLAB_ATOMIC(atomicAdd##suffix, atom ".add.f32", float, "f")                  \
    WARPLAB_ATOMIC(atomicAdd##suffix, atom ".add.f64", double, "d")                 \
    WARPLAB_ATOMIC(atomicExch##suffix, atom ".exch.b32", float, "f")                \
    WARPLAB_ATOMIC(atomicInc##suffix, atom ".inc.u32", unsigned, "r")               \
    WARPLAB_ATOMIC(atomicDec##suffix, atom ".dec.u32", unsigned, "r")               \
    WARPLAB_SWAP(atomicCAS##suffix, atom ".cas.b16", unsigned short, "h")           \
    WARPLAB_BUILTIN unsigned atomicSub##suffix(unsigned* address, unsigned value) { \
        return atomicAdd##suffix(address, -value);                                  \
    }                                                                               \
    WARPLAB_BUILTIN int atomicSub##suffix(int* address, int value) {                \
        return atomicAdd##suffix(address, int(-unsigned(value)));                   \
    }

WARPLAB_ATOMICS(, "atom")
WARPLAB_ATOMICS(_block, "atom.cta")
WARPLAB_ATOMICS(_system, "atom.sys")
