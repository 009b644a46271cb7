// C++ as compilers turn it into PTX.
#include <cassert>
#include <cmath>
#include <cstdint>
#include <cstdio>

struct Mixed {
    signed char small;
    short middle;
    double large;
    float values[5];
};

__device__ __noinline__ Mixed changed(Mixed mixed, int index, bool negates) {
    mixed.values[index] = negates ? -mixed.small : mixed.small;
    mixed.large += mixed.middle;
    return mixed;
}

// <<<1, 5>>>
extern "C" __global__ void structs_by_value(int* x) {
    Mixed before = {-3, -300, 0.5, {1, 1, 1, 1, 1}};
    Mixed after = changed(before, threadIdx.x, x[0] == 0);
    assert(after.values[threadIdx.x] == 3 && after.values[(threadIdx.x + 1) % 5] == 1);
    assert(after.small == -3 && after.large == -299.5 && before.values[threadIdx.x] == 1);
}

__device__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// <<<1, 2>>>
extern "C" __global__ void recursion(int* x) {
    assert(fibonacci(x[0] + 15) == 610);
}

struct Shape {
    __device__ virtual int corners() const { return 0; }
};

struct Square : Shape {
    __device__ int corners() const override { return 4; }
};

__device__ int twice(int n) {
    return 2 * n;
}

__device__ int square(int n) {
    return n * n;
}

__device__ int (*functions[])(int) = {twice, square};

// <<<1, 4>>>
extern "C" __global__ void calls_through_pointers(int* x) {
    Shape circle;
    Square box;
    const Shape* shapes[] = {&circle, &box};
    assert(shapes[threadIdx.x % 2]->corners() == threadIdx.x % 2 * 4);
    assert(functions[threadIdx.x % 2](5) == (threadIdx.x % 2 ? 25 : 10));
}

template <int N, class T, class F> __device__ T fold(const T (&values)[N], F combine) {
    T result = values[0];
    for (int i = 1; i < N; i++) {
        result = combine(result, values[i]);
    }
    return result;
}

// <<<1, 1>>>
extern "C" __global__ void templates_and_lambdas(int* x) {
    int64_t values[] = {x[0] - 2, 3, 1LL << 40};
    int calls = 0;
    assert(fold(values, [&](int64_t a, int64_t b) { return ++calls, a * b; }) == -(6LL << 40));
    assert(calls == 2);
}

// <<<1, 8>>>
extern "C" __global__ void branches_and_loops(int* x) {
    int sum = 0, i = 0;
    if (threadIdx.x % 2) {
        goto inside;
    }
    for (; i < 6; i++) {
        sum += 100;
    inside:
        switch (i) {
            case 0:
                continue;
            case 1:
                sum += 1;
                [[fallthrough]];
            case 2:
                sum += 2;
                break;
            case 3:
                sum += 4;
                break;
            default:
                sum += 10;
        }
    }
    assert(sum == (threadIdx.x % 2 ? 529 : 629));
}

// <<<1, 1>>>
extern "C" __global__ void values_that_swap_in_a_loop(int* x) {
    int a = 1, b = 2, previous = 0;
    for (int i = x[0]; i < 3; i++) {
        previous = i;
        int kept = a;
        a = b;
        b = kept;
    }
    assert(a == 2 && b == 1 && previous == 2);
}

// <<<1, 1>>>
extern "C" __global__ void narrow_and_wide_accesses(signed char* bytes, int4* vectors) {
    bytes[0] = -1;
    bytes[1] = 2;
    assert(bytes[threadIdx.x] == -1 && reinterpret_cast<unsigned short*>(bytes)[0] == 0x02ff);
    vectors[1] = int4{1, -2, 3, -4};
    int4 loaded = vectors[threadIdx.x + 1];
    assert(loaded.y == -2 && loaded.w == -4 && reinterpret_cast<short*>(vectors)[11] == -1);
}

__device__ const char greeting[] = "hello";
__device__ const char* tail = greeting + 3;
__constant__ double scales[] = {0.5, -2};

// <<<1, 2>>>
extern "C" __global__ void variables_with_first_values(int* x) {
    assert(tail[threadIdx.x] == "lo"[threadIdx.x]);
    assert(scales[threadIdx.x] == (threadIdx.x ? -2 : 0.5));
}

// <<<1, 1>>>
extern "C" __global__ void mathematics(int* x) {
    float one = x[0] + 1;
    assert(fabsf(expf(one) - 2.7182818f) < 1e-6f && fabsf(sinf(1e6f * one) + 0.3499935f) < 1e-6f);
    assert(fabs(pow(2.0 * one, 0.5) - 1.4142135623730951) < 1e-15 && sqrtf(9 * one) == 3);
    assert(fabs(cos(1e10 * one) - 0.873119622676856) < 1e-15 && fmodf(7 * one, 4) == 3);
}

// <<<1, 2>>>
extern "C" __global__ void printing(int* x) {
    printf("%d %5.2f|%-4s|%c %lld %#x%%\n", -int(threadIdx.x), 0.5f, "ab", 'z', 1LL << 40, 255u);
    //> 0  0.50|ab  |z 1099511627776 0xff%
    //> -1  0.50|ab  |z 1099511627776 0xff%
    if (threadIdx.x == 0) {
        printf("%*d %e %g %u %hhu\n", 3, 7, 12345.678, 1e-5, -1, 257);
        //>   7 1.234568e+04 1e-05 4294967295 1
        printf("%c%c %.*f\n", 0xc3, 0xa9, -1, 0.5);
        //> é 0.500000
    }
}

// <<<1, 1>>>
extern "C" __global__ void waiting_for_the_clock(int* x) {
    long long start = clock64();
    while (clock64() - start < 2000000000) {
    }
}
