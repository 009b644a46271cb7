// The upper half of a `float`.
#pragma once

#include "warplab/halves.cuh"

WARPLAB_BUILTIN float warplab_widen_bfloat16(unsigned short bits) {
    return __uint_as_float(unsigned(bits) << 16);
}
WARPLAB_HALVES(__nv_bfloat16, __nv_bfloat162, bfloat16, "bf16")

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
