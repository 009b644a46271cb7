// Comes before a file with host code, and lets the lab find its functions and read its errors.
#include <cuda_runtime.h>

#define WARPLAB_EXPORT extern "C" __attribute__((visibility("default")))

// The first `CHECK` that has failed since the lab last asked.
struct warplab_check {
    const char* call;
    const char* file;
    int line;
};
static warplab_check warplab_failed_check;

void warplab_note_error(const char* call, const char* file, int line) {
    if (warplab_failed_check.call == nullptr) {
        warplab_failed_check = {call, file, line};
    }
}

WARPLAB_EXPORT void warplab_take_check(warplab_check* taken) {
    *taken = warplab_failed_check;
    warplab_failed_check = {};
}

WARPLAB_EXPORT void warplab_explain(cudaError_t status, const char** name, const char** reason) {
    *name = cudaGetErrorName(status);
    *reason = cudaGetErrorString(status);
}

// Gives the codes of a function's signature, and its address.
template <class Function> const int* warplab_describe(Function* function, void** address) {
    static const warplab_probe::warplab_codes<Function> codes{};
    *address = reinterpret_cast<void*>(function);
    return codes.warplab_values;
}

// For a name that is no function.
inline const int* warplab_describe(int, void**) {
    return nullptr;
}
