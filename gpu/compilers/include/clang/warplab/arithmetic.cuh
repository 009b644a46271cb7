// The integer and floating-point intrinsics, and the functions of `<cmath>`.
#pragma once

// A function that is one instruction. `out` and `in` are the kinds of its registers.
#define WARPLAB_UNARY(R, name, T, instruction, out, in)        \
    WARPLAB_BUILTIN R name(T x) {                              \
        R result;                                              \
        asm(instruction " %0, %1;" : "=" out(result) : in(x)); \
        return result;                                         \
    }
#define WARPLAB_BINARY(T, name, instruction, reg)                           \
    WARPLAB_BUILTIN T name(T x, T y) {                                      \
        T result;                                                           \
        asm(instruction " %0, %1, %2;" : "=" reg(result) : reg(x), reg(y)); \
        return result;                                                      \
    }
#define WARPLAB_TERNARY(T, name, instruction, reg)                                      \
    WARPLAB_BUILTIN T name(T x, T y, T z) {                                             \
        T result;                                                                       \
        asm(instruction " %0, %1, %2, %3;" : "=" reg(result) : reg(x), reg(y), reg(z)); \
        return result;                                                                  \
    }

// Integers.

WARPLAB_UNARY(int, __popc, unsigned, "popc.b32", "r", "r")
WARPLAB_UNARY(int, __popcll, unsigned long long, "popc.b64", "r", "l")
WARPLAB_UNARY(int, __clz, int, "clz.b32", "r", "r")
WARPLAB_UNARY(int, __clzll, long long, "clz.b64", "r", "l")
WARPLAB_UNARY(unsigned, __brev, unsigned, "brev.b32", "r", "r")
WARPLAB_UNARY(unsigned long long, __brevll, unsigned long long, "brev.b64", "l", "l")
WARPLAB_UNARY(int, abs, int, "abs.s32", "r", "r")
WARPLAB_UNARY(long, abs, long, "abs.s64", "l", "l")
WARPLAB_UNARY(long, labs, long, "abs.s64", "l", "l")
WARPLAB_UNARY(long long, abs, long long, "abs.s64", "l", "l")
WARPLAB_UNARY(long long, llabs, long long, "abs.s64", "l", "l")
WARPLAB_BINARY(int, __mulhi, "mul.hi.s32", "r")
WARPLAB_BINARY(unsigned, __umulhi, "mul.hi.u32", "r")
WARPLAB_BINARY(long long, __mul64hi, "mul.hi.s64", "l")
WARPLAB_BINARY(unsigned long long, __umul64hi, "mul.hi.u64", "l")
WARPLAB_BINARY(int, __mul24, "mul24.lo.s32", "r")
WARPLAB_BINARY(unsigned, __umul24, "mul24.lo.u32", "r")
WARPLAB_TERNARY(unsigned, __usad, "sad.u32", "r")
WARPLAB_TERNARY(int, __dp4a, "dp4a.s32.s32", "r")
WARPLAB_TERNARY(unsigned, __dp4a, "dp4a.u32.u32", "r")
WARPLAB_TERNARY(unsigned, __funnelshift_l, "shf.l.wrap.b32", "r")
WARPLAB_TERNARY(unsigned, __funnelshift_lc, "shf.l.clamp.b32", "r")
WARPLAB_TERNARY(unsigned, __funnelshift_r, "shf.r.wrap.b32", "r")
WARPLAB_TERNARY(unsigned, __funnelshift_rc, "shf.r.clamp.b32", "r")
WARPLAB_TERNARY(unsigned, warplab_permute, "prmt.b32", "r")

// The instruction has a fourth bit in each selector, which the function ignores.
WARPLAB_BUILTIN unsigned __byte_perm(unsigned x, unsigned y, unsigned selectors) {
    return warplab_permute(x, y, selectors & 0x7777);
}
WARPLAB_BUILTIN int __ffs(int x) {
    return x == 0 ? 0 : __clz(__brev(x)) + 1;
}
WARPLAB_BUILTIN int __ffsll(long long x) {
    return x == 0 ? 0 : __clzll(__brevll(x)) + 1;
}

// As with NVRTC, a mixed pair is compared as unsigned, and `min(size_t, int)` is ambiguous.
#define WARPLAB_EXTREMES(R, T, U)     \
    WARPLAB_BUILTIN R min(T x, U y) { \
        return (R)x < (R)y ? x : y;   \
    }                                 \
    WARPLAB_BUILTIN R max(T x, U y) { \
        return (R)x > (R)y ? x : y;   \
    }
#define WARPLAB_INTEGER_EXTREMES(T)                      \
    WARPLAB_EXTREMES(T, T, T)                            \
    WARPLAB_EXTREMES(unsigned T, unsigned T, unsigned T) \
    WARPLAB_EXTREMES(unsigned T, unsigned T, T)          \
    WARPLAB_EXTREMES(unsigned T, T, unsigned T)

WARPLAB_INTEGER_EXTREMES(int)
WARPLAB_INTEGER_EXTREMES(long)
WARPLAB_INTEGER_EXTREMES(long long)
WARPLAB_BINARY(unsigned, umin, "min.u32", "r")
WARPLAB_BINARY(unsigned, umax, "max.u32", "r")

// The bits of a number.

#define WARPLAB_BITS(R, name, T)         \
    WARPLAB_BUILTIN R name(T x) {        \
        return __builtin_bit_cast(R, x); \
    }

WARPLAB_BITS(int, __float_as_int, float)
WARPLAB_BITS(unsigned, __float_as_uint, float)
WARPLAB_BITS(float, __int_as_float, int)
WARPLAB_BITS(float, __uint_as_float, unsigned)
WARPLAB_BITS(long long, __double_as_longlong, double)
WARPLAB_BITS(double, __longlong_as_double, long long)

// Arithmetic and conversions with a chosen rounding.

#define WARPLAB_ROUNDED(suffix, mode)                                                         \
    WARPLAB_BINARY(float, __fadd##suffix, "add." mode ".f32", "f")                            \
    WARPLAB_BINARY(float, __fsub##suffix, "sub." mode ".f32", "f")                            \
    WARPLAB_BINARY(float, __fmul##suffix, "mul." mode ".f32", "f")                            \
    WARPLAB_BINARY(float, __fdiv##suffix, "div." mode ".f32", "f")                            \
    WARPLAB_TERNARY(float, __fmaf##suffix, "fma." mode ".f32", "f")                           \
    WARPLAB_UNARY(float, __frcp##suffix, float, "rcp." mode ".f32", "f", "f")                 \
    WARPLAB_UNARY(float, __fsqrt##suffix, float, "sqrt." mode ".f32", "f", "f")               \
    WARPLAB_BINARY(double, __dadd##suffix, "add." mode ".f64", "d")                           \
    WARPLAB_BINARY(double, __dsub##suffix, "sub." mode ".f64", "d")                           \
    WARPLAB_BINARY(double, __dmul##suffix, "mul." mode ".f64", "d")                           \
    WARPLAB_BINARY(double, __ddiv##suffix, "div." mode ".f64", "d")                           \
    WARPLAB_TERNARY(double, __fma##suffix, "fma." mode ".f64", "d")                           \
    WARPLAB_UNARY(double, __drcp##suffix, double, "rcp." mode ".f64", "d", "d")               \
    WARPLAB_UNARY(double, __dsqrt##suffix, double, "sqrt." mode ".f64", "d", "d")             \
    WARPLAB_UNARY(int, __float2int##suffix, float, "cvt." mode "i.s32.f32", "r", "f")         \
    WARPLAB_UNARY(unsigned, __float2uint##suffix, float, "cvt." mode "i.u32.f32", "r", "f")   \
    WARPLAB_UNARY(long long, __float2ll##suffix, float, "cvt." mode "i.s64.f32", "l", "f")    \
    WARPLAB_UNARY(int, __double2int##suffix, double, "cvt." mode "i.s32.f64", "r", "d")       \
    WARPLAB_UNARY(unsigned, __double2uint##suffix, double, "cvt." mode "i.u32.f64", "r", "d") \
    WARPLAB_UNARY(long long, __double2ll##suffix, double, "cvt." mode "i.s64.f64", "l", "d")  \
    WARPLAB_UNARY(float, __double2float##suffix, double, "cvt." mode ".f32.f64", "f", "d")    \
    WARPLAB_UNARY(float, __int2float##suffix, int, "cvt." mode ".f32.s32", "f", "r")          \
    WARPLAB_UNARY(float, __uint2float##suffix, unsigned, "cvt." mode ".f32.u32", "f", "r")    \
    WARPLAB_UNARY(float, __ll2float##suffix, long long, "cvt." mode ".f32.s64", "f", "l")

WARPLAB_ROUNDED(_rn, "rn")
WARPLAB_ROUNDED(_rz, "rz")
WARPLAB_ROUNDED(_ru, "rp")
WARPLAB_ROUNDED(_rd, "rm")

// The special function units.

WARPLAB_UNARY(float, __sinf, float, "sin.approx.f32", "f", "f")
WARPLAB_UNARY(float, __cosf, float, "cos.approx.f32", "f", "f")
WARPLAB_UNARY(float, __log2f, float, "lg2.approx.f32", "f", "f")
WARPLAB_UNARY(float, exp2f, float, "ex2.approx.f32", "f", "f")
WARPLAB_UNARY(float, rsqrtf, float, "rsqrt.approx.f32", "f", "f")
WARPLAB_UNARY(float, __saturatef, float, "cvt.sat.f32.f32", "f", "f")
WARPLAB_BINARY(float, __fdividef, "div.approx.f32", "f")

WARPLAB_BUILTIN float __expf(float x) {
    return exp2f(x * 1.44269504f);
}
WARPLAB_BUILTIN float __exp10f(float x) {
    return exp2f(x * 3.32192809f);
}
WARPLAB_BUILTIN float __logf(float x) {
    return __log2f(x) * 0.693147181f;
}
WARPLAB_BUILTIN float __log10f(float x) {
    return __log2f(x) * 0.301029996f;
}
WARPLAB_BUILTIN float __powf(float x, float y) {
    return exp2f(y * __log2f(x));
}
WARPLAB_BUILTIN float __tanf(float x) {
    return __fdividef(__sinf(x), __cosf(x));
}
WARPLAB_BUILTIN void __sincosf(float x, float* sine, float* cosine) {
    *sine = __sinf(x);
    *cosine = __cosf(x);
}

// `<cmath>`. A function such as `sin` also has the name `sinf`, and takes an integer as a `double`.

#define WARPLAB_OVERLOADS(name)                                                      \
    WARPLAB_BUILTIN float name(float x) {                                            \
        return name##f(x);                                                           \
    }                                                                                \
    template <class T, class = decltype(T() % 1)> WARPLAB_BUILTIN double name(T x) { \
        return name(double(x));                                                      \
    }
#define WARPLAB_OVERLOADS_2(name)                                            \
    WARPLAB_BUILTIN float name(float x, float y) {                           \
        return name##f(x, y);                                                \
    }                                                                        \
    template <class T, class U, class = decltype(double(T()) + double(U()))> \
    WARPLAB_BUILTIN double name(T x, U y) {                                  \
        return name(double(x), double(y));                                   \
    }

#define WARPLAB_EXACT(name, instruction)                               \
    WARPLAB_UNARY(float, name##f, float, instruction("f32"), "f", "f") \
    WARPLAB_UNARY(double, name, double, instruction("f64"), "d", "d")  \
    WARPLAB_OVERLOADS(name)
#define WARPLAB_ABS(type) "abs." type
#define WARPLAB_SQRT(type) "sqrt.rn." type
#define WARPLAB_FLOOR(type) "cvt.rmi." type "." type
#define WARPLAB_CEIL(type) "cvt.rpi." type "." type
#define WARPLAB_TRUNC(type) "cvt.rzi." type "." type
#define WARPLAB_RINT(type) "cvt.rni." type "." type

WARPLAB_EXACT(fabs, WARPLAB_ABS)
WARPLAB_EXACT(sqrt, WARPLAB_SQRT)
WARPLAB_EXACT(floor, WARPLAB_FLOOR)
WARPLAB_EXACT(ceil, WARPLAB_CEIL)
WARPLAB_EXACT(trunc, WARPLAB_TRUNC)
WARPLAB_EXACT(rint, WARPLAB_RINT)
WARPLAB_EXACT(nearbyint, WARPLAB_RINT)

WARPLAB_BINARY(float, fminf, "min.f32", "f")
WARPLAB_BINARY(float, fmaxf, "max.f32", "f")
WARPLAB_BINARY(double, fmin, "min.f64", "d")
WARPLAB_BINARY(double, fmax, "max.f64", "d")
WARPLAB_OVERLOADS_2(fmin)
WARPLAB_OVERLOADS_2(fmax)
WARPLAB_TERNARY(float, fmaf, "fma.rn.f32", "f")
WARPLAB_TERNARY(float, fma, "fma.rn.f32", "f")
WARPLAB_TERNARY(double, fma, "fma.rn.f64", "d")

#define WARPLAB_FLOAT_EXTREMES(R, T, U) \
    WARPLAB_BUILTIN R min(T x, U y) {   \
        return fmin(R(x), R(y));        \
    }                                   \
    WARPLAB_BUILTIN R max(T x, U y) {   \
        return fmax(R(x), R(y));        \
    }

WARPLAB_FLOAT_EXTREMES(float, float, float)
WARPLAB_FLOAT_EXTREMES(double, double, double)
WARPLAB_FLOAT_EXTREMES(double, float, double)
WARPLAB_FLOAT_EXTREMES(double, double, float)

// These stay calls of undefined functions, under the names of NVIDIA's libdevice. The emulator has them.
#define WARPLAB_LIBRARY(name)                          \
    extern "C" __device__ float __nv_##name##f(float); \
    extern "C" __device__ double __nv_##name(double);  \
    WARPLAB_BUILTIN float name##f(float x) {           \
        return __nv_##name##f(x);                      \
    }                                                  \
    WARPLAB_BUILTIN double name(double x) {            \
        return __nv_##name(x);                         \
    }                                                  \
    WARPLAB_OVERLOADS(name)
#define WARPLAB_LIBRARY_2(name)                               \
    extern "C" __device__ float __nv_##name##f(float, float); \
    extern "C" __device__ double __nv_##name(double, double); \
    WARPLAB_BUILTIN float name##f(float x, float y) {         \
        return __nv_##name##f(x, y);                          \
    }                                                         \
    WARPLAB_BUILTIN double name(double x, double y) {         \
        return __nv_##name(x, y);                             \
    }                                                         \
    WARPLAB_OVERLOADS_2(name)

WARPLAB_LIBRARY(sin)
WARPLAB_LIBRARY(cos)
WARPLAB_LIBRARY(tan)
WARPLAB_LIBRARY(sinpi)
WARPLAB_LIBRARY(cospi)
WARPLAB_LIBRARY(asin)
WARPLAB_LIBRARY(acos)
WARPLAB_LIBRARY(atan)
WARPLAB_LIBRARY(sinh)
WARPLAB_LIBRARY(cosh)
WARPLAB_LIBRARY(tanh)
WARPLAB_LIBRARY(asinh)
WARPLAB_LIBRARY(acosh)
WARPLAB_LIBRARY(atanh)
WARPLAB_LIBRARY(exp)
WARPLAB_LIBRARY(exp10)
WARPLAB_LIBRARY(expm1)
WARPLAB_LIBRARY(log)
WARPLAB_LIBRARY(log2)
WARPLAB_LIBRARY(log10)
WARPLAB_LIBRARY(log1p)
WARPLAB_LIBRARY(cbrt)
WARPLAB_LIBRARY(erf)
WARPLAB_LIBRARY(erfc)
WARPLAB_LIBRARY(tgamma)
WARPLAB_LIBRARY(lgamma)
WARPLAB_LIBRARY(round)
WARPLAB_LIBRARY_2(pow)
WARPLAB_LIBRARY_2(atan2)
WARPLAB_LIBRARY_2(hypot)
WARPLAB_LIBRARY_2(fmod)
WARPLAB_LIBRARY_2(remainder)

WARPLAB_BUILTIN double exp2(double x) {
    return pow(2.0, x);
}
WARPLAB_BUILTIN double rsqrt(double x) {
    return 1.0 / sqrt(x);
}
WARPLAB_OVERLOADS(exp2)
WARPLAB_OVERLOADS(rsqrt)

// What follows from the functions above. `f` is the ending of the names for `T`.
#define WARPLAB_DERIVED(T, f)                                   \
    WARPLAB_BUILTIN T abs(T x) {                                \
        return fabs(x);                                         \
    }                                                           \
    WARPLAB_BUILTIN bool isnan(T x) {                           \
        return x != x;                                          \
    }                                                           \
    WARPLAB_BUILTIN bool isinf(T x) {                           \
        return fabs(x) == __builtin_inf();                      \
    }                                                           \
    WARPLAB_BUILTIN bool isfinite(T x) {                        \
        return fabs(x) < __builtin_inf();                       \
    }                                                           \
    WARPLAB_BUILTIN bool signbit(T x) {                         \
        return __builtin_signbit(x);                            \
    }                                                           \
    WARPLAB_BUILTIN T copysign##f(T size, T sign) {             \
        return __builtin_copysign##f(size, sign);               \
    }                                                           \
    WARPLAB_BUILTIN long lrint##f(T x) {                        \
        return long(rint(x));                                   \
    }                                                           \
    WARPLAB_BUILTIN long lround##f(T x) {                       \
        return long(round(x));                                  \
    }                                                           \
    WARPLAB_BUILTIN void sincos##f(T x, T* sine, T* cosine) {   \
        *sine = sin(x);                                         \
        *cosine = cos(x);                                       \
    }                                                           \
    WARPLAB_BUILTIN void sincospi##f(T x, T* sine, T* cosine) { \
        *sine = sinpi(x);                                       \
        *cosine = cospi(x);                                     \
    }

WARPLAB_DERIVED(float, f)
WARPLAB_DERIVED(double, )
WARPLAB_OVERLOADS_2(copysign)
