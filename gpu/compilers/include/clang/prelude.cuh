// What NVRTC has built in, for a clang that has none of NVIDIA's headers. Every file starts with it.
//
// Instructions are spelled out in PTX, because clang's own built-ins change from version to version.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
// clang has no such cap, and the emulator has no registers to count.
#define __maxnreg__(registers)
// Only a real call tells the emulator who called: clang's PTX does not say where code was inlined.
#define __forceinline__ inline

// Such a function has no lines of its own, so a finding points at the line that calls it.
#define WARPLAB_BUILTIN __device__ inline __attribute__((always_inline, nodebug))

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
#define NULL nullptr

#define WARPLAB_VECTORS(name, T)                                          \
    struct name##1 {                                                      \
        T x;                                                              \
    };                                                                    \
    struct __align__(2 * sizeof(T)) name##2 {                             \
        T x, y;                                                           \
    };                                                                    \
    struct name##3 {                                                      \
        T x, y, z;                                                        \
    };                                                                    \
    struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {        \
        T x, y, z, w;                                                     \
    };                                                                    \
    __host__ WARPLAB_BUILTIN name##1 make_##name##1(T x) {                \
        return {x};                                                       \
    }                                                                     \
    __host__ WARPLAB_BUILTIN name##2 make_##name##2(T x, T y) {           \
        return {x, y};                                                    \
    }                                                                     \
    __host__ WARPLAB_BUILTIN name##3 make_##name##3(T x, T y, T z) {      \
        return {x, y, z};                                                 \
    }                                                                     \
    __host__ WARPLAB_BUILTIN name##4 make_##name##4(T x, T y, T z, T w) { \
        return {x, y, z, w};                                              \
    }

WARPLAB_VECTORS(char, signed char)
WARPLAB_VECTORS(uchar, unsigned char)
WARPLAB_VECTORS(short, short)
WARPLAB_VECTORS(ushort, unsigned short)
WARPLAB_VECTORS(int, int)
WARPLAB_VECTORS(uint, unsigned)
WARPLAB_VECTORS(long, long)
WARPLAB_VECTORS(ulong, unsigned long)
WARPLAB_VECTORS(longlong, long long)
WARPLAB_VECTORS(ulonglong, unsigned long long)
WARPLAB_VECTORS(float, float)
WARPLAB_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

// `threadIdx.x` looks like a field, and reads a special register.
#define WARPLAB_AXIS(reg, axis)                            \
    __declspec(property(get = read_##axis)) unsigned axis; \
    static WARPLAB_BUILTIN unsigned read_##axis() {        \
        return __nvvm_read_ptx_sreg_##reg##_##axis();      \
    }
#define WARPLAB_INDEX(name, reg)                 \
    struct warplab_##name {                      \
        WARPLAB_AXIS(reg, x)                     \
        WARPLAB_AXIS(reg, y)                     \
        WARPLAB_AXIS(reg, z)                     \
        WARPLAB_BUILTIN operator uint3() const { \
            return {x, y, z};                    \
        }                                        \
        WARPLAB_BUILTIN operator dim3() const {  \
            return {x, y, z};                    \
        }                                        \
    };                                           \
    static constexpr __device__ warplab_##name name{};

WARPLAB_INDEX(threadIdx, tid)
WARPLAB_INDEX(blockIdx, ctaid)
WARPLAB_INDEX(blockDim, ntid)
WARPLAB_INDEX(gridDim, nctaid)
constexpr int warpSize = 32;

// clang turns this call into `vprintf`.
extern "C" __device__ int printf(const char* format, ...);
extern "C" __device__ void __assertfail(
    const char* condition, const char* file, unsigned line, const char* function, size_t char_size
);
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)          \
    ((__VA_ARGS__) ? (void)0 \
                   : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif

WARPLAB_BUILTIN void* memcpy(void* to, const void* from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}
WARPLAB_BUILTIN void* memset(void* to, int byte, size_t bytes) {
    return __builtin_memset(to, byte, bytes);
}
WARPLAB_BUILTIN void __trap() {
    asm volatile("trap;");
}
WARPLAB_BUILTIN void __nanosleep(unsigned time) {
    asm volatile("nanosleep.u32 %0;" ::"r"(time));
}
WARPLAB_BUILTIN long long clock64() {
    return __nvvm_read_ptx_sreg_clock64();
}
WARPLAB_BUILTIN long clock() {
    return __nvvm_read_ptx_sreg_clock();
}

// These loads and stores differ from plain ones only in how they are cached.
#define WARPLAB_LOAD(name)                                        \
    template <class T> WARPLAB_BUILTIN T name(const T* address) { \
        return *address;                                          \
    }
#define WARPLAB_STORE(name)                                                      \
    template <class T, class U> WARPLAB_BUILTIN void name(T* address, U value) { \
        *address = value;                                                        \
    }

WARPLAB_LOAD(__ldg)
WARPLAB_LOAD(__ldca)
WARPLAB_LOAD(__ldcg)
WARPLAB_LOAD(__ldcs)
WARPLAB_LOAD(__ldlu)
WARPLAB_STORE(__stcg)
WARPLAB_STORE(__stcs)
WARPLAB_STORE(__stwb)
WARPLAB_STORE(__stwt)

#define WARPLAB_SPACE(space)                                                  \
    WARPLAB_BUILTIN size_t __cvta_generic_to_##space(const void* pointer) {   \
        size_t address;                                                       \
        asm("cvta.to." #space ".u64 %0, %1;" : "=l"(address) : "l"(pointer)); \
        return address;                                                       \
    }                                                                         \
    WARPLAB_BUILTIN void* __cvta_##space##_to_generic(size_t address) {       \
        void* pointer;                                                        \
        asm("cvta." #space ".u64 %0, %1;" : "=l"(pointer) : "l"(address));    \
        return pointer;                                                       \
    }

WARPLAB_SPACE(shared)
WARPLAB_SPACE(global)

#include "warplab/arithmetic.cuh"
#include "warplab/atomics.cuh"
#include "warplab/warps.cuh"
