// What `cuda_fp16.h` and `cuda_bf16.h` share: a 16-bit number `H`, and a pair `H2` of them.
//
// A `float` has more than twice their precision, so a sum, product, quotient or root that is
// rounded to a `float` first still comes out correctly rounded.
#pragma once

#define WARPLAB_HALF_OPERATOR(H, H2, op, name)         \
    WARPLAB_BUILTIN H name(H a, H b) {                 \
        return float(a) op float(b);                   \
    }                                                  \
    WARPLAB_BUILTIN H2 name##2(H2 a, H2 b) {           \
        return {name(a.x, b.x), name(a.y, b.y)};       \
    }                                                  \
    WARPLAB_BUILTIN H operator op(H a, H b) {          \
        return name(a, b);                             \
    }                                                  \
    WARPLAB_BUILTIN H2 operator op(H2 a, H2 b) {       \
        return name##2(a, b);                          \
    }                                                  \
    WARPLAB_BUILTIN H& operator op##=(H & a, H b) {    \
        return a = a op b;                             \
    }                                                  \
    WARPLAB_BUILTIN H2& operator op##=(H2 & a, H2 b) { \
        return a = a op b;                             \
    }

#define WARPLAB_HALF_COMPARISON(H, op, name)     \
    WARPLAB_BUILTIN bool name(H a, H b) {        \
        return float(a) op float(b);             \
    }                                            \
    WARPLAB_BUILTIN bool operator op(H a, H b) { \
        return name(a, b);                       \
    }

#define WARPLAB_HALF_SHUFFLE(H, H2, name)                                            \
    WARPLAB_SHUFFLE_NARROW(name, H2)                                                 \
    WARPLAB_BUILTIN H name(unsigned mask, H value, int lane, int width = warpSize) { \
        return name(mask, H2{value, value}, lane, width).x;                          \
    }

// `word` is the type's name within the names of functions, and `type` its name in PTX.
#define WARPLAB_HALVES(H, H2, word, type)                             \
    struct __align__(2) H {                                           \
        unsigned short bits;                                          \
        H() = default;                                                \
        WARPLAB_BUILTIN H(float x) {                                  \
            asm("cvt.rn." type ".f32 %0, %1;" : "=h"(bits) : "f"(x)); \
        }                                                             \
        WARPLAB_BUILTIN operator float() const {                      \
            return warplab_widen_##word(bits);                        \
        }                                                             \
    };                                                                \
    struct __align__(4) H2 {                                          \
        H x, y;                                                       \
    };                                                                \
    WARPLAB_BITS(unsigned short, __##word##_as_ushort, H)             \
    WARPLAB_BITS(short, __##word##_as_short, H)                       \
    WARPLAB_BITS(H, __ushort_as_##word, unsigned short)               \
    WARPLAB_BITS(H, __short_as_##word, short)                         \
    WARPLAB_BUILTIN H __float2##word(float x) {                       \
        return x;                                                     \
    }                                                                 \
    WARPLAB_BUILTIN H __float2##word##_rn(float x) {                  \
        return x;                                                     \
    }                                                                 \
    WARPLAB_BUILTIN float __##word##2float(H x) {                     \
        return x;                                                     \
    }                                                                 \
    WARPLAB_BUILTIN H2 make_##word##2(H x, H y) {                     \
        return {x, y};                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __halves2##word##2(H x, H y) {                 \
        return {x, y};                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __##word##2##word##2(H x) {                    \
        return {x, x};                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __float2##word##2_rn(float x) {                \
        return {x, x};                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __floats2##word##2_rn(float x, float y) {      \
        return {x, y};                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __float22##word##2_rn(float2 pair) {           \
        return {pair.x, pair.y};                                      \
    }                                                                 \
    WARPLAB_BUILTIN float2 __##word##22float2(H2 pair) {              \
        return {pair.x, pair.y};                                      \
    }                                                                 \
    WARPLAB_BUILTIN H __low2##word(H2 pair) {                         \
        return pair.x;                                                \
    }                                                                 \
    WARPLAB_BUILTIN H __high2##word(H2 pair) {                        \
        return pair.y;                                                \
    }                                                                 \
    WARPLAB_BUILTIN float __low2float(H2 pair) {                      \
        return pair.x;                                                \
    }                                                                 \
    WARPLAB_BUILTIN float __high2float(H2 pair) {                     \
        return pair.y;                                                \
    }                                                                 \
    WARPLAB_HALF_OPERATOR(H, H2, +, __hadd)                           \
    WARPLAB_HALF_OPERATOR(H, H2, -, __hsub)                           \
    WARPLAB_HALF_OPERATOR(H, H2, *, __hmul)                           \
    WARPLAB_HALF_OPERATOR(H, H2, /, __hdiv)                           \
    WARPLAB_HALF_COMPARISON(H, ==, __heq)                             \
    WARPLAB_HALF_COMPARISON(H, <, __hlt)                              \
    WARPLAB_HALF_COMPARISON(H, <=, __hle)                             \
    WARPLAB_HALF_COMPARISON(H, >, __hgt)                              \
    WARPLAB_HALF_COMPARISON(H, >=, __hge)                             \
    WARPLAB_BUILTIN bool operator!=(H a, H b) {                       \
        return !(a == b);                                             \
    }                                                                 \
    WARPLAB_BUILTIN H operator-(H x) {                                \
        return -float(x);                                             \
    }                                                                 \
    WARPLAB_BUILTIN H __hneg(H x) {                                   \
        return -x;                                                    \
    }                                                                 \
    WARPLAB_BUILTIN H __habs(H x) {                                   \
        return fabsf(x);                                              \
    }                                                                 \
    WARPLAB_BUILTIN H __hmin(H a, H b) {                              \
        return fminf(a, b);                                           \
    }                                                                 \
    WARPLAB_BUILTIN H __hmax(H a, H b) {                              \
        return fmaxf(a, b);                                           \
    }                                                                 \
    WARPLAB_BUILTIN H hsqrt(H x) {                                    \
        return sqrtf(x);                                              \
    }                                                                 \
    WARPLAB_BUILTIN H hexp(H x) {                                     \
        return expf(x);                                               \
    }                                                                 \
    WARPLAB_BUILTIN H hlog(H x) {                                     \
        return logf(x);                                               \
    }                                                                 \
    WARPLAB_BUILTIN H __hfma(H a, H b, H c) {                         \
        H result;                                                     \
        asm("fma.rn." type " %0, %1, %2, %3;"                         \
            : "=h"(result.bits)                                       \
            : "h"(a.bits), "h"(b.bits), "h"(c.bits));                 \
        return result;                                                \
    }                                                                 \
    WARPLAB_BUILTIN H2 __hfma2(H2 a, H2 b, H2 c) {                    \
        return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};        \
    }                                                                 \
    WARPLAB_HALF_SHUFFLE(H, H2, __shfl_sync)                          \
    WARPLAB_HALF_SHUFFLE(H, H2, __shfl_up_sync)                       \
    WARPLAB_HALF_SHUFFLE(H, H2, __shfl_down_sync)                     \
    WARPLAB_HALF_SHUFFLE(H, H2, __shfl_xor_sync)
