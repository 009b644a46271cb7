// IEEE half precision.
#pragma once

#include "warplab/halves.cuh"

WARPLAB_UNARY(float, warplab_widen_half, unsigned short, "cvt.f32.f16", "f", "h")
WARPLAB_HALVES(__half, __half2, half, "f16")

typedef __half half;
typedef __half2 half2;

WARPLAB_BUILTIN half atomicAdd(half* address, half value) {
    half old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;"
                 : "=h"(old.bits)
                 : "l"(address), "h"(value.bits)
                 : "memory");
    return old;
}
