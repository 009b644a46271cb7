//! Compares our functions of `libdevice` with NVIDIA's own, which NVRTC compiles and the emulator runs.

use std::fmt::Write;

use warplab_arithmetic::Type::{self, *};
use warplab_arithmetic::{Compute, Operation, library_function};
use warplab_compilers::{Compiler, Detail, Unit};

use crate::approximate::value;
use crate::emulated;
use crate::operands::columns;
use crate::program::{ENTRY, Program};

const THREADS: usize = 128;
const CASES: usize = 6 * THREADS;

/// Each has a form for `float` too, whose name ends in `f`. With them is the largest difference, in steps.
const OF_FLOATS: [(&str, u64); 3] = [
    (
        "fabs fmin fmax fma sqrt floor ceil trunc rint nearbyint llrint llround round copysign logb ilogb \
         nextafter fmod remainder fdim ldexp scalbn",
        0,
    ),
    (
        "sin cos tan sinpi cospi asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 \
         log log2 log10 log1p pow rsqrt cbrt rcbrt hypot rhypot erf erfc",
        4,
    ),
    ("lgamma tgamma", 10),
];
const EXACT: &str = "abs llabs min max umin umax llmin llmax ullmin ullmax mulhi umulhi mul64hi umul64hi mul24 \
    umul24 sad usad popc popcll clz clzll brev brevll ffs ffsll hadd rhadd uhadd urhadd byte_perm float_as_int \
    float_as_uint int_as_float uint_as_float double_as_longlong longlong_as_double double2loint double2hiint \
    hiloint2double half2float signbitf signbitd isnanf isnand isinff isinfd finitef isfinited saturatef";
/// Each has a form for each of the four roundings.
const ROUNDED: &str = "fadd fsub fmul fdiv frcp fsqrt fmaf dadd dmul ddiv drcp dsqrt fma float2int float2uint \
    float2ll float2ull double2int double2uint double2ll double2ull double2float int2float uint2float ll2float \
    ull2float ll2double ull2double";

fn functions() -> Vec<(String, u64)> {
    let mut functions: Vec<_> = EXACT.split(' ').map(|name| (name.to_owned(), 0)).collect();
    for name in ROUNDED.split(' ') {
        functions
            .extend(["rn", "rz", "ru", "rd"].map(|rounding| (format!("{name}_{rounding}"), 0)));
    }
    for (names, steps) in OF_FLOATS {
        functions.extend(
            names.split(' ').flat_map(|name| [(name.into(), steps), (format!("{name}f"), steps)]),
        );
    }
    functions
}

fn c_type(ty: Type) -> &'static str {
    match (ty, ty.bytes()) {
        (F32, _) => "float",
        (F64, _) => "double",
        (_, 2) => "short",
        (_, 4) => "int",
        _ => "long long",
    }
}

/// One column of the output, and where its operands start in the input.
struct Call {
    name: String,
    steps: u64,
    operation: Operation,
    input: usize,
}

fn source(calls: &[Call]) -> String {
    let (mut declarations, mut body) = (String::new(), String::new());
    for (column, Call { name, operation, input, .. }) in calls.iter().enumerate() {
        let (result, types) =
            (c_type(operation.results[0]), operation.sources.iter().copied().map(c_type));
        let parameters = Vec::from_iter(types.clone()).join(", ");
        writeln!(declarations, "extern \"C\" __device__ {result} __nv_{name}({parameters});")
            .unwrap();
        let arguments =
            types.enumerate().map(|(i, ty)| format!("*({ty}*)(in + at + {})", input + i * CASES));
        let arguments = Vec::from_iter(arguments).join(", ");
        writeln!(body, "*({result}*)(out + at + {}) = __nv_{name}({arguments});", column * CASES)
            .unwrap();
    }
    format!(
        "{declarations}extern \"C\" __global__ void {ENTRY}(long long* in, long long* out) {{
            int at = blockIdx.x * blockDim.x + threadIdx.x;
            {body}}}"
    )
}

impl Call {
    fn first_difference(&self, input: &[u64], theirs: &[u64]) -> Option<String> {
        let Operation { sources, results, compute: Compute::Narrow(compute) } = &self.operation
        else {
            panic!("`{}` has more than three operands", self.name)
        };
        (0..CASES).find_map(|case| {
            let operand =
                |i| if i < sources.len() { input[self.input + i * CASES + case] } else { 0 };
            let (ty, [a, b, c]) = (results[0], [0, 1, 2].map(operand));
            let (our, their) = (compute(a, b, c) & u64::MAX >> (64 - 8 * ty.bytes()), theirs[case]);
            let are_nan = ty.is_float() && value(ty, our).is_nan() && value(ty, their).is_nan();
            // NVIDIA promises nothing near the zeros of `lgamma`.
            let is_open = self.name.starts_with("lgamma") && (-24.0..-2.26).contains(&value(ty, a));
            let agrees = our.abs_diff(their) <= self.steps || are_nan || is_open;
            (!agrees).then(|| {
                format!("{}({a:#x}, {b:#x}, {c:#x}) is {our:#x}, and not {their:#x}", self.name)
            })
        })
    }
}

#[test]
fn our_functions_give_what_libdevice_does() {
    let Some(nvrtc) = Compiler::nvrtc() else {
        return println!("skipped: this machine has no NVRTC");
    };
    let (mut program, mut calls) = (Program::new(CASES / THREADS, THREADS, 0), Vec::new());
    for (name, steps) in functions() {
        let operation =
            library_function(&format!("__nv_{name}")).unwrap_or_else(|| panic!("no `{name}`"));
        let input = program.input.len();
        program.input.extend(columns(&operation.sources, CASES).concat());
        program.reserve(1);
        calls.push(Call { name, steps, operation, input });
    }
    let text = source(&calls);
    let compiled =
        nvrtc.ptx(&Unit::new("library.cu", &text, "sm_90a"), Detail::EveryAccess).unwrap();
    let (output, report) =
        emulated::launch(&compiled.unwrap_or_else(|error| panic!("{}", error.log)), &program);
    assert!(report.findings.is_empty() && report.unsupported.is_none(), "{report:?}");
    let columns = calls.iter().zip(output.chunks(CASES));
    let differences = Vec::from_iter(
        columns.filter_map(|(call, theirs)| call.first_difference(&program.input, theirs)),
    );
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
