// For the host code of an exercise in C++.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>

// Tells the lab which call failed, so that its report can point there.
void warplab_note_error(const char* call, const char* file, int line);

// Returns the error of a call from the function that made it, as Rust's `?` does.
#define CHECK(...)                                                \
    do {                                                          \
        cudaError_t checked_status = (__VA_ARGS__);               \
        if (checked_status != cudaSuccess) {                      \
            warplab_note_error(#__VA_ARGS__, __FILE__, __LINE__); \
            return checked_status;                                \
        }                                                         \
    } while (false)
