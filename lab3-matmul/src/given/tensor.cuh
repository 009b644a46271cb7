// The tensor-core instructions of a warp. CUDA C++ has no names for them, so they are inline PTX.
//
// All 32 lanes must make each call together. Below, g is `lane / 4` and t is `lane % 4`. A pair is
// two neighbouring halves along K in one word, with the first in the low bits.

#pragma once

#include <cstdint>

// Loads four matrices of 8×8 halves. Lane `8 * i + r` says where in shared memory the 16 bytes of
// row `r` of matrix `i` start. Each lane gets pair t of row g of each matrix. It needs `sm_75`.
__device__ __forceinline__ void load_matrices(uint32_t (&pairs)[4], const uint32_t* row) {
    const uint32_t address = __cvta_generic_to_shared(row);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                 : "r"(address)
                 : "memory");
}

// C += A·B, where A is 16×16 and B is 16×8, both of halves. It needs `sm_80`. This lane holds:
//
//     a          the pairs that start at (g, 2t), (g + 8, 2t), (g, 2t + 8) and (g + 8, 2t + 8)
//     b0, b1     the pairs that run down from (2t, g) and (2t + 8, g)
//     c          (g, 2t), (g, 2t + 1), (g + 8, 2t) and (g + 8, 2t + 1)
__device__ __forceinline__ void mma_f16(
    float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1
) {
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1)
    );
}

// The nearest TF32, which is a float with 11 significant bits. It needs `sm_80`.
__device__ __forceinline__ float to_tf32(float value) {
    uint32_t bits;
    asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return __uint_as_float(bits);
}

// C += A·B, where A is 16×8 and B is 8×8. Only the bits of a TF32 count in A and B, so round them
// with `to_tf32` first. It needs `sm_80`. This lane holds:
//
//     a          (g, t), (g + 8, t), (g, t + 4) and (g + 8, t + 4)
//     b0, b1     (t, g) and (t + 4, g)
//     c          as in `mma_f16`
__device__ __forceinline__ void mma_tf32(float (&c)[4], const float (&a)[4], float b0, float b1) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(__float_as_uint(a[0])), "r"(__float_as_uint(a[1])), "r"(__float_as_uint(a[2])),
          "r"(__float_as_uint(a[3])), "r"(__float_as_uint(b0)), "r"(__float_as_uint(b1))
    );
}
