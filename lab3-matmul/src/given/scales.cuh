// Powers of two that bring each row of A and each column of B into the range of a half.
//
// Both are called lines: a line runs along K. A power of two changes no digit, and every term of an
// element of C carries the same two, so they can be taken out again at the end.

#pragma once

#include <cstdint>

// The power of two that puts a line's largest value between 2¹⁴ and 2¹⁵, just below the end of a
// half. `largest` is the bits of that value's magnitude.
__device__ inline int power_for(uint32_t largest) {
    const int exponent = max(int(largest >> 23), 1) - 127;
    return 14 - exponent;
}

// 2^power, or the nearest power of two that is a normal float.
__device__ inline float two_to(int power) {
    return __int_as_float((min(max(power, -126), 127) + 127) << 23);
}

// value·2^power, in two steps, since that power itself may be beyond a float.
__device__ inline float scaled(float value, int power) {
    return value * two_to(power / 2) * two_to(power - power / 2);
}
