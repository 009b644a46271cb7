// The linker sends the host code's call of each `NAME` here to `__wrap_NAME`, and `__real_NAME` is
// then NVIDIA's. `watched.rs` is the other side, and has the same structs.

#include <cuda_runtime_api.h>
#include <cxxabi.h>

#include <cstdlib>
#include <map>
#include <string>

namespace {

struct Work {
    cudaError_t (*run)(void*);
    void* arguments;
};

struct Launch {
    const char* name;
    cudaFunction_t function;
    size_t threads;
    size_t shared_bytes;
    cudaStream_t stream;
};

struct Watcher {
    cudaError_t (*launch)(const Launch&, const Work&);
    cudaError_t (*copy)(const Work&);
    bool (*poisons)();
};

Watcher watcher;

struct Kernel {
    const void* stub;
    std::string name;
};

// By the address of its stub on the host, and by its handle. Static constructors fill it.
std::map<const void*, Kernel>& kernels() {
    static std::map<const void*, Kernel> known;
    return known;
}

// Such as `reduce<Sum>`.
std::string short_name(const char* symbol) {
    char* demangled =
        symbol[0] == '_' ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
    std::string name = demangled != nullptr ? demangled : symbol;
    std::free(demangled);
    name = name.substr(0, name.rfind('('));
    return name.rfind("void ", 0) == 0 ? name.substr(5) : name;
}

template <class Call> Work work_of(Call& call) {
    return {[](void* erased) { return (*static_cast<Call*>(erased))(); }, &call};
}

template <class Call>
cudaError_t launch(
    const void* key, dim3 block, size_t shared_bytes, cudaStream_t stream, Call call
) {
    auto kernel = kernels().find(key);
    cudaFunction_t function;
    if (watcher.launch == nullptr || kernel == kernels().end()
        || cudaGetFuncBySymbol(&function, kernel->second.stub) != cudaSuccess) {
        return call();
    }
    size_t threads = size_t{block.x} * block.y * block.z;
    return watcher.launch(
        {kernel->second.name.c_str(), function, threads, shared_bytes, stream}, work_of(call)
    );
}

}  // namespace

extern "C" {

void warplab_watch(const Watcher* given) {
    watcher = *given;
}

void __real___cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*, dim3*, int*);
void __wrap___cudaRegisterFunction(
    void** module, const char* stub, char* entry, const char* symbol, int thread_limit,
    uint3* thread, uint3* block, dim3* block_size, dim3* grid_size, int* warp_size
) {
    kernels()[stub] = {stub, short_name(symbol)};
    __real___cudaRegisterFunction(
        module, stub, entry, symbol, thread_limit, thread, block, block_size, grid_size, warp_size
    );
}

cudaError_t __real_cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t);
cudaError_t __wrap_cudaLaunchKernel(
    const void* stub, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
    cudaStream_t stream
) {
    return launch(stub, block, shared_bytes, stream, [&] {
        return __real_cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, stream);
    });
}

// From CUDA 13 on, `<<<…>>>` launches by a handle.
#if CUDART_VERSION >= 13000
cudaError_t __real___cudaGetKernel(cudaKernel_t*, const void*);
cudaError_t __wrap___cudaGetKernel(cudaKernel_t* handle, const void* stub) {
    cudaError_t status = __real___cudaGetKernel(handle, stub);
    if (status == cudaSuccess) {
        kernels()[*handle] = kernels()[stub];
    }
    return status;
}

cudaError_t __real___cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);
cudaError_t __wrap___cudaLaunchKernel(
    cudaKernel_t handle, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
    cudaStream_t stream
) {
    return launch(handle, block, shared_bytes, stream, [&] {
        return __real___cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
    });
}
#endif

cudaError_t __real_cudaMalloc(void**, size_t);
cudaError_t __wrap_cudaMalloc(void** memory, size_t bytes) {
    cudaError_t status = __real_cudaMalloc(memory, bytes);
    if (status != cudaSuccess || bytes == 0 || watcher.poisons == nullptr || !watcher.poisons()) {
        return status;
    }
    // The wait keeps the poison ahead of work on a stream that does not block.
    status = cudaMemset(*memory, 0xFF, bytes);
    return status != cudaSuccess ? status : cudaStreamSynchronize(nullptr);
}

cudaError_t __real_cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t __wrap_cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    auto copy = [&] { return __real_cudaMemcpy(to, from, bytes, kind); };
    bool crosses_bus = kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyHostToHost;
    return crosses_bus && watcher.copy != nullptr ? watcher.copy(work_of(copy)) : copy();
}

}  // extern "C"
