// Stands in for NVIDIA's runtime library. It is compiled with each program, against the headers that the
// program saw, so it also fills the structures whose layout differs between releases of CUDA.

#include <cuda_runtime_api.h>
#include <stdlib.h>

typedef void (*Function)(void);

// Gives Warplab's function of a name. The loader sets it before it loads the program.
Function (*warplab_find)(const char* name);

// Runs the program. The stack seems to start here, so an exception that nobody catches ends the program
// where it was thrown, as it does in a process of its own.
void warplab_enter(int (*program)(int, char**, char**), int count, char** arguments) {
    extern char** environ;
#ifdef __x86_64__
    __asm__(".cfi_undefined rip");
#else
    __asm__(".cfi_undefined x30");
#endif
    exit(program(count, arguments, environ));
}

// Binds the program's calls of `name` straight to Warplab's function, whatever its signature.
#define FORWARD(name)                   \
    static Function find_##name(void) { \
        return warplab_find(#name);     \
    }                                   \
    void forwarded_##name(void) __asm__(#name) __attribute__((ifunc("find_" #name)));

// Lets a program link, and run until it calls `name`.
#define UNSUPPORTED(name)                                                         \
    int unsupported_##name(void) __asm__(#name);                                  \
    int unsupported_##name(void) {                                                \
        return ((int (*)(const char*))warplab_find("warplabUnsupported"))(#name); \
    }

#define ATTRIBUTE(name) ((int (*)(int))warplab_find("warplabAttribute"))(cudaDevAttr##name)

cudaError_t cudaRuntimeGetVersion(int* version) {
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int* version) {
    return cudaRuntimeGetVersion(version);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* properties, int device) {
    typedef cudaError_t (*Describe)(const void*, int, char(*)[256], size_t*);
    struct cudaDeviceProp filled = {
        .sharedMemPerBlock = ATTRIBUTE(MaxSharedMemoryPerBlock),
        .regsPerBlock = ATTRIBUTE(MaxRegistersPerBlock),
        .warpSize = ATTRIBUTE(WarpSize),
        .memPitch = ATTRIBUTE(MaxPitch),
        .maxThreadsPerBlock = ATTRIBUTE(MaxThreadsPerBlock),
        .maxThreadsDim =
            {ATTRIBUTE(MaxBlockDimX), ATTRIBUTE(MaxBlockDimY), ATTRIBUTE(MaxBlockDimZ)},
        .maxGridSize = {ATTRIBUTE(MaxGridDimX), ATTRIBUTE(MaxGridDimY), ATTRIBUTE(MaxGridDimZ)},
        .totalConstMem = ATTRIBUTE(TotalConstantMemory),
        .major = ATTRIBUTE(ComputeCapabilityMajor),
        .minor = ATTRIBUTE(ComputeCapabilityMinor),
        .textureAlignment = ATTRIBUTE(TextureAlignment),
        .multiProcessorCount = ATTRIBUTE(MultiProcessorCount),
        .canMapHostMemory = ATTRIBUTE(CanMapHostMemory),
        .concurrentKernels = ATTRIBUTE(ConcurrentKernels),
        .asyncEngineCount = ATTRIBUTE(AsyncEngineCount),
        .unifiedAddressing = ATTRIBUTE(UnifiedAddressing),
        .maxThreadsPerMultiProcessor = ATTRIBUTE(MaxThreadsPerMultiProcessor),
        .streamPrioritiesSupported = ATTRIBUTE(StreamPrioritiesSupported),
        .sharedMemPerMultiprocessor = ATTRIBUTE(MaxSharedMemoryPerMultiprocessor),
        .regsPerMultiprocessor = ATTRIBUTE(MaxRegistersPerMultiprocessor),
        .managedMemory = ATTRIBUTE(ManagedMemory),
        .concurrentManagedAccess = ATTRIBUTE(ConcurrentManagedAccess),
        .canUseHostPointerForRegisteredMem = ATTRIBUTE(CanUseHostPointerForRegisteredMem),
        .cooperativeLaunch = ATTRIBUTE(CooperativeLaunch),
        .sharedMemPerBlockOptin = ATTRIBUTE(MaxSharedMemoryPerBlockOptin),
        .maxBlocksPerMultiProcessor = ATTRIBUTE(MaxBlocksPerMultiprocessor),
#if CUDART_VERSION >= 12000
        .hostRegisterSupported = ATTRIBUTE(HostRegisterSupported),
        .memoryPoolsSupported = ATTRIBUTE(MemoryPoolsSupported),
#endif
#if CUDART_VERSION < 13000
        .deviceOverlap = ATTRIBUTE(GpuOverlap),
#endif
    };
    const cudaError_t status = ((Describe)warplab_find("warplabDescribeDevice"))(
        properties, device, &filled.name, &filled.totalGlobalMem
    );
    if (status == cudaSuccess) {
        *properties = filled;
    }
    return status;
}

// The fields up to `preferredShmemCarveout` are the same in every release, and the others are 0.
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes* attributes, const void* kernel) {
    typedef cudaError_t (*Describe)(struct cudaFuncAttributes*, const void*);
    if (attributes != NULL) {
        *attributes = (struct cudaFuncAttributes){0};
    }
    return ((Describe)warplab_find("warplabDescribeKernel"))(attributes, kernel);
}

// Warplab appends a FORWARD or an UNSUPPORTED for each other function that the program names.
