// Thrust's vectors and algorithms.

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include "cases.cuh"

struct LookUp {
    const int* table;

    __device__ int operator()(int index) const {
        return table[index];  //~ a_functor_overruns: out-of-bounds
    }
};

int sum_of_entries(int count, int first) {
    thrust::device_vector<int> table(count), x(count);
    thrust::sequence(table.begin(), table.end(), 0, 2);
    thrust::sequence(x.begin(), x.end(), first);
    thrust::transform(x.begin(), x.end(), x.begin(), LookUp{table.data().get()});
    return thrust::reduce(x.begin(), x.end());
}

CASE(transform_and_reduce) {
    REQUIRE(sum_of_entries(1000, 0) == 999 * 1000);
}

CASE(a_functor_overruns) {
    // Thrust throws from destructors after a fault, so nothing may be destroyed.
    auto& x = *new thrust::device_vector<int>(10, 10);
    try {
        thrust::transform(x.begin(), x.end(), x.begin(), LookUp{x.data().get()});
    } catch (const thrust::system_error& error) {
        REQUIRE(error.code().value() == cudaErrorIllegalAddress);
    }
}
