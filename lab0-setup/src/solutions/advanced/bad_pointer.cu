// An error that comes late, and stays.

__global__ void write_one(float* target) {
    *target = 1.0f;
}

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Lets a kernel write through a null pointer, and keeps what each call returns from then on.
extern "C" void provoke(cudaError_t* launch, cudaError_t* wait, cudaError_t* allocation) {
    write_one<<<1, 1>>>(nullptr);
    *launch = cudaGetLastError();
    *wait = cudaDeviceSynchronize();

    float* unrelated;
    *allocation = cudaMalloc(&unrelated, sizeof(float));
    if (*allocation == cudaSuccess) {
        cudaFree(unrelated);
    }
}

// Whether the device can still be used, just after some call has failed.
extern "C" bool can_go_on() {
    // Clear the old error, or the check after the next launch would find it.
    cudaGetLastError();
    // A wait asks for nothing new, so it fails only if a kernel has faulted.
    return cudaDeviceSynchronize() == cudaSuccess;
}
#endif
