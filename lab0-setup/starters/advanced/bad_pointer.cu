// An error that comes late, and stays.

// Your task: a kernel that writes through the pointer that it is given.

#ifdef WARPLAB_HOST
#include <warplab.cuh>

// Lets a kernel write through a null pointer, and keeps what each call returns from then on.
extern "C" void provoke(cudaError_t* launch, cudaError_t* wait, cudaError_t* allocation) {
    // Your task: launch your kernel on a pointer to nowhere, wait for the kernel, and then allocate
    // a small buffer. Store the three results, whatever they are.
#error TODO: provoke the error
}

// Whether the device can still be used, just after some call has failed.
extern "C" bool can_go_on() {
    // Your task: tell an error that has passed from one that stays.
#error TODO: handle the error
}
#endif
