//! The solution in CUDA C++, and mistakes in it.

use common::attempt::Attempt;
use common::attempt::Verdict::{Fails, Misses, Passes};
use warplab::emulator::Kind::{CompileError, DataRace, WrongResult};

/// Its kernel reads A and B in unified memory, and copies what the host has made of them.
const HOST_MULTIPLIES: &str = r#"
__global__ void touch(const float* all, size_t inputs, float* c, size_t outputs) {
    float unused = 0;
    for (size_t i = threadIdx.x; i < inputs; i += blockDim.x) unused += all[i];
    for (size_t i = threadIdx.x; i < outputs; i += blockDim.x) c[i] = all[inputs + i] + 0 * unused;
}

#ifdef WARPLAB_HOST
extern "C" cudaError_t matmul(const float* a, const float* b, float* c, size_t m, size_t n, size_t k) {
    size_t inputs = (m + n) * k, outputs = m * n;
    float* all;
    cudaMallocManaged(&all, (inputs + 2 * outputs + 1) * sizeof(float));
    for (size_t i = 0; i < inputs; i++) all[i] = i < m * k ? a[i] : b[i - m * k];
    for (size_t at = 0; at < outputs; at++) {
        all[inputs + at] = 0;
        for (size_t i = 0; i < k; i++) all[inputs + at] += a[at / n * k + i] * b[i * n + at % n];
    }
    touch<<<1, 64>>>(all, inputs, all + inputs + outputs, outputs);
    cudaDeviceSynchronize();
    for (size_t at = 0; at < outputs; at++) c[at] = all[inputs + outputs + at];
    return cudaFree(all);
}
#endif
"#;

pub fn all() -> Vec<Attempt> {
    // Without the host code it needs no nvcc, which takes many times as long as NVRTC.
    let (right, _) = include_str!("../intermediate.cu").split_once("#ifdef WARPLAB_HOST").unwrap();
    let with = |name, old, new, verdict| {
        Attempt::edited_cuda("any-size", name, right, (old, new), verdict)
    };
    let swapped = right.replace("threadIdx.x", "ROW").replace("threadIdx.y", "threadIdx.x");
    vec![
        Attempt::edited_cuda(
            "any-size",
            "rows-along-x",
            &swapped,
            ("ROW", "threadIdx.y"),
            Misses("wavefronts"),
        ),
        Attempt::edited_cuda(
            "register-tiles",
            "not-unrolled",
            include_str!("../advanced.cu"),
            ("#pragma unroll", "#pragma unroll 1"),
            Misses("estimated ms"),
        )
        .and(|report| assert!(report.text.contains("local memory"), "{}", report.text)),
        Attempt::in_cuda(
            "any-size",
            "host-multiplies",
            HOST_MULTIPLIES.to_owned(),
            Fails(WrongResult, "the host did the bulk of the work"),
        )
        .and(|report| assert!(report.findings[0].notes[0].contains("stayed the same"))),
        Attempt::in_cuda("any-size", "right", right.to_owned(), Passes),
        with("short-last-tile", "start < k;", "start + TILE <= k;", Fails(WrongResult, "")),
        with("rows-for-columns", "b_tile[i][tx]", "b_tile[tx][i]", Fails(WrongResult, "")),
        with("no-barriers", "__syncthreads();", "", Fails(DataRace, "")),
        with("narrow-size", "size_t m,", "int m,", Fails(CompileError, "must be `size_t m`")),
        with("typo", "sum +=", "total +=", Fails(CompileError, "total")),
    ]
}
