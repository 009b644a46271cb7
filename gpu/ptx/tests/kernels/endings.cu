// The ways in which a launch ends early.
#include <cassert>

// <<<2, 32>>>
extern "C" __global__ void failed_assertion(int* x) {
    assert(blockIdx.x == 0 || threadIdx.x != 5);  //~ panic
}

// <<<1, 1>>>
extern "C" __global__ void trap(int* x) {
    asm volatile("trap;");  //~ panic
}

// <<<1, 32>>>
extern "C" __global__ void endless_loop(int* x) {
    for (int i = 0; i < 2; i++) {
        while (x[threadIdx.x] == 0) {  //~ timeout
        }
    }
}

__device__ int descend(int* x, int depth) {
    return x[0] ? 0 : descend(x, depth + 1) * depth + x[1];  //~ panic
}

// <<<1, 1>>>
extern "C" __global__ void endless_recursion(int* x) {
    x[2] = descend(x, 0);
}

// <<<1, 1>>>
extern "C" __global__ void call_through_a_null_pointer(void (**functions)()) {
    functions[0]();  //~ panic
}

__device__ void width_of(unsigned long long texture, int* width) {
    asm("txq.width.b32 %0, [%1];" : "=r"(*width) : "l"(texture));  //~ unsupported
}

// <<<1, 1>>>
extern "C" __global__ void texture(int* x) {
    width_of(1, x);
}

// <<<1, 1>>>
extern "C" __global__ void texture_that_is_never_read(int* x) {
    if (x[1] != 0) {
        width_of(1, x);
    }
}

// <<<1, 1>>>
extern "C" __global__ void unknown_instruction(int* x) {
    asm volatile("griddepcontrol.wait;");  //~ unsupported
}
