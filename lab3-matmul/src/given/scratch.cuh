// Device memory for a product's pre-pass. This is for host code.

#pragma once

#include <warplab.cuh>

// Hands out device memory that holds rubbish, and is aligned as an allocation is. It is kept from
// one call of a product to the next, so never free it. Allocating and freeing it anew can take
// longer than the product, which is why cuBLAS keeps a workspace too.
using Take = cudaError_t (*)(size_t bytes, void** memory);

// Takes room for `len` elements.
template <typename T> cudaError_t take_array(Take take, size_t len, T** array) {
    return take(len * sizeof(T), reinterpret_cast<void**>(array));
}
