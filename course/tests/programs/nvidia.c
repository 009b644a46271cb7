// Stands in for NVIDIA's driver, with one V100, and for the NVRTC and the cuBLAS of CUDA `MAJOR`.

#include <stdio.h>

#ifndef MAJOR
#define MAJOR 13
#endif

static int answer(int* place, int value) {
    *place = value;
    return 0;
}

int cuInit(unsigned flags) {
    return 0;
}
int cuDriverGetVersion(int* version) {
    return answer(version, 13000);
}
int cuDeviceGetCount(int* count) {
    return answer(count, 1);
}
int cuDeviceGet(int* device, int ordinal) {
    return answer(device, ordinal);
}
int cuDevicePrimaryCtxRetain(void** context, int device) {
    return 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) {
    return 0;
}

int cuDeviceGetName(char* name, int len, int device) {
    return snprintf(name, len, "V100") < 0;
}

// Attributes 75 and 76 are the two parts of the compute capability.
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    return answer(value, attribute == 75 ? 7 : 0);
}

int nvrtcVersion(int* major, int* minor) {
    return answer(major, MAJOR) | answer(minor, 0);
}
int cublasGetProperty(int property, int* value) {
    return answer(value, property == 0 ? MAJOR : 0);
}
