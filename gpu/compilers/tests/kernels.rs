//! Both compilers, on the same kernels. A compiler that the machine lacks is skipped.

use std::fs;

use warplab_compilers::{Compiler, Detail, Rejection, Unit};
use warplab_cpp::probe::with_kernel_codes;

const NAME: &str = "my kernels/café (1).cu";

fn compilers() -> Vec<Compiler> {
    let both = [("NVRTC", Compiler::nvrtc()), ("clang", Compiler::clang())];
    let found = both.into_iter().filter_map(|(name, compiler)| {
        compiler.or_else(|| {
            println!("skipped: this machine has no {name}");
            None
        })
    });
    found.collect()
}

fn compile(compiler: &Compiler, text: &str, detail: Detail) -> Result<String, Rejection> {
    compiler.ptx(&Unit::new(NAME, text, "sm_90a"), detail).unwrap()
}

/// The opcodes that load or store anything but a parameter or a thread's own memory.
fn accesses(ptx: &str) -> Vec<&str> {
    let is_own = |line: &&str| [".param", ".local", "%SP"].iter().any(|sign| line.contains(sign));
    let opcodes =
        ptx.lines().filter(|line| !is_own(line)).flat_map(|l| l.split_whitespace().next());
    opcodes.filter(|opcode| opcode.starts_with("ld.") || opcode.starts_with("st.")).collect()
}

#[test]
fn every_access_is_kept_unless_the_code_is_optimised() {
    let text = "__global__ void tail(float* s) {
        unsigned t = threadIdx.x;
        s[t] += s[t + 4];
        s[t] += s[t + 2];
        s[t] += s[t + 1];
    }";
    for compiler in compilers() {
        let count = |detail| accesses(&compile(&compiler, text, detail).unwrap()).len();
        assert_eq!(count(Detail::EveryAccess), 9, "{compiler:?}");
        assert!(count(Detail::Optimised) < 9, "{compiler:?}");
    }
}

#[test]
fn a_wide_copy_and_a_float_atomic_stay_one_instruction_each() {
    let text = "struct alignas(16) Row { int a, b, c, d; };
    __global__ void copy(const Row* x, Row* y, float* sum) {
        y[threadIdx.x] = x[threadIdx.x];
        atomicAdd(sum, 1.0f);
    }";
    for compiler in compilers() {
        let ptx = compile(&compiler, text, Detail::EveryAccess).unwrap();
        let is_wide: Vec<_> = accesses(&ptx).iter().map(|op| op.contains(".v")).collect();
        assert_eq!(is_wide, [true, true], "{ptx}");
        assert_eq!((ptx.matches("atom.").count(), ptx.contains(".cas")), (1, false), "{ptx}");
        assert!(ptx.contains(r#" "my kernels/caf\303\251 (1).cu""#), "{ptx}");
    }
}

#[test]
fn an_error_has_its_line_and_column() {
    for compiler in compilers() {
        let text =
            "__global__ void f(int* x) {\n    int unused;\n    *x = missing;\n}\n#error TODO";
        let errors = compile(&compiler, &text[..text.len() - 11], Detail::EveryAccess).unwrap_err();
        let [error] = &errors.errors[..] else { panic!("{errors}") };
        assert_eq!((error.file.as_str(), error.line, error.column), (NAME, 3, 10), "{errors}");
        assert!(error.text.contains("missing") && error.notes.is_empty(), "{error:?}");

        // A lab compiles it with a probe in front.
        for text in [text, &with_kernel_codes(text, &Default::default())] {
            let errors = compile(&compiler, text, Detail::EveryAccess).unwrap_err().errors;
            let directive = errors.iter().find_map(|error| Some((error.line, error.directive()?)));
            assert_eq!(directive, Some((5, "TODO")), "{errors:?}");
        }
    }
}

#[test]
fn headers_are_found_beside_the_file_and_in_the_given_folders() {
    let folder = tempfile::tempdir().unwrap();
    let given = [folder.path().join("given")];
    fs::create_dir(&given[0]).unwrap();
    fs::write(folder.path().join("beside.cuh"), "constexpr int A = 1000;").unwrap();
    fs::write(given[0].join("far.cuh"), "constexpr int B = 200;").unwrap();
    let name = folder.path().join("main.cu");
    let text = "#include \"beside.cuh\"\n#include <far.cuh>\n\
                __global__ void f(int* x) { *x = A + B + C; }";
    let unit = Unit {
        include_folders: &given,
        definitions: &["C=34".to_owned()],
        ..Unit::new(name.to_str().unwrap(), text, "sm_80")
    };
    for compiler in compilers() {
        assert!(compiler.ptx(&unit, Detail::Optimised).unwrap().unwrap().contains("1234"));
    }
}

/// `.ci/run` also runs this with those headers in `/usr/include`, where the C library's own must not be taken for ours.
#[test]
fn nvidias_headers_are_found_beside_the_standard_ones() {
    let text = "#include <cstdint>\n#include <stdio.h>\n#include <math.h>\n#include <cuda_fp16.h>\n\
                __global__ void f(__half* x, uint32_t i) { x[i] = __float2half(sqrtf(i)); }";
    for compiler in compilers() {
        assert!(compile(&compiler, text, Detail::Optimised).unwrap().contains("cvt.rn.f16.f32"));
    }
}

/// Goals count both kinds of access, so a Mac's verdict would otherwise differ.
#[test]
fn neither_compiler_adds_accesses_to_local_or_global_memory() {
    let text = r#"#include <warplab_hopper.cuh>
        template <int N> __device__ __forceinline__ void mix(float (&sums)[N], const float* x) {
        #pragma unroll
            for (int i = 0; i < 8 * N; ++i) sums[i % N] = sums[i % N] * x[i] + sums[(i + 1) % N];
        }
        __global__ void f(float* x, const __grid_constant__ TensorMap map) {
            float sums[32] = {};
            mix(sums, x), mix(sums, x + 999);
            asm volatile("prefetch.tensormap [%0];" : : "l"(&map));
            *x = sums[0];
        }"#;
    let initialised = "__global__ void f(int* x, int i) { int own[] = {5, 7, 9}; *x = own[i]; }";
    for compiler in compilers() {
        let ptx = compile(&compiler, text, Detail::Optimised).unwrap();
        assert!(!ptx.contains(".local"), "{ptx}");
        let ptx = compile(&compiler, initialised, Detail::EveryAccess).unwrap();
        assert!(
            !ptx.lines().any(|line| line.starts_with(".global") && line.contains("own")),
            "{ptx}"
        );
    }
}
