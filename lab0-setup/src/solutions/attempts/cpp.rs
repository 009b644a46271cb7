//! Mistakes in host code that is written in C++.

use common::attempt::Attempt;
use common::attempt::Verdict::Fails;
use warplab::emulator::Kind::{self, CompileError, InvalidLaunch, WrongResult};

const RIGHT: &str = include_str!("../basic/vector_add.cu");

pub fn all() -> Vec<Attempt> {
    let with = |name, edit, verdict| Attempt::edited_cuda("vector-add", name, RIGHT, edit, verdict);
    vec![
        with(
            "narrow-length",
            ("c, size_t len)", "c, int len)"),
            Fails(CompileError, "`size_t len`"),
        )
        .and(|report| assert_eq!(report.findings[0].line, line_of("cudaError_t add("))),
        with("typo", ("CHECK(cudaGetLastError());", "chek();"), Fails(CompileError, "chek"))
            .and(|report| assert_eq!(report.findings[0].line, line_of("cudaGetLastError"))),
        with("large-block", ("BLOCK = 256", "BLOCK = 2048"), Fails(InvalidLaunch, ""))
            .and(|report| assert_eq!(report.findings[0].line, line_of("<<<"))),
        with(
            "short-grid",
            ("(len + BLOCK - 1) / BLOCK", "1"),
            Fails(Kind::UninitializedRead, "`c[256]`"),
        )
        .and(|report| {
            let says = |words| report.text.contains(words);
            assert!(says("no thread wrote `c[256..") && !says("div_ceil"), "{}", report.text);
            assert_eq!(report.findings[0].line, line_of("<<<"));
        }),
        with("wrong-formula", ("a[i] + b[i]", "a[i] - b[i]"), Fails(WrongResult, "`c` is")).and(
            |report| {
                assert!(
                    report.text.contains("thread 0 wrote that element here"),
                    "{}",
                    report.text
                );
                assert_eq!(report.findings[0].line, line_of("c[i] ="));
            },
        ),
        with("no-return", ("return cudaFree(", "cudaFree("), Fails(CompileError, "non-void"))
            .and(|report| assert_eq!(report.findings[0].line, line_of("return cudaFree(") + 1)),
        with("no-sizeof", ("len * sizeof(float)", "len"), Fails(Kind::OutOfBounds, "0 elements"))
            .and(|report| {
                let says = |words| report.text.contains(words);
                assert!(
                    says("has 1 byte,") && says("`cudaMalloc` counts bytes"),
                    "{}",
                    report.text
                );
            }),
        with(
            "whole-elements-short",
            ("len * sizeof(float)", "len == 1024 ? len : len * 4"),
            Fails(Kind::OutOfBounds, "256 elements"),
        )
        .and(|report| {
            let says = |words| report.text.contains(words);
            assert!(says("has 1024 bytes") && says("not reach so far"), "{}", report.text);
        }),
        with(
            "wrong-direction",
            ("cudaMemcpyDeviceToHost", "cudaMemcpyHostToDevice"),
            Fails(Kind::Panic, "so this copy is `cudaMemcpyDeviceToHost`"),
        ),
        with(
            "device-pointer",
            ("CHECK(cudaFree(device_a));", "c[0] = device_c[0];"),
            Fails(Kind::OutOfBounds, "the host"),
        )
        .and(|report| assert_eq!(report.findings[0].line, line_of("cudaFree(device_a)"))),
        with(
            "freed-too-early",
            ("CHECK(cudaGetLastError());", "CHECK(cudaFree(device_c));"),
            Fails(Kind::OutOfBounds, "used after it was freed"),
        )
        .and(|report| {
            assert!(report.text.contains("it was freed here"), "{}", report.text);
            assert_eq!(report.findings[0].line, line_of("cudaMemcpyDeviceToHost"));
        }),
        with(
            "short-upload",
            ("device_b, b, bytes,", "device_b, b, bytes - len / 2 * 4,"),
            Fails(Kind::UninitializedRead, ""),
        )
        .and(|report| assert!(report.text.contains("this copy stops after"), "{}", report.text)),
        with(
            "time-asked-early",
            (
                "CHECK(cudaGetLastError());",
                "cudaEvent_t e; float ms; cudaEventCreate(&e); cudaEventRecord(e); cudaEventElapsedTime(&ms, e, e);",
            ),
            Fails(Kind::MissingSync, "between two events"),
        ),
        with(
            "bad-free",
            ("cudaFree(device_a)", "cudaFree(c)"),
            Fails(Kind::Panic, "`cudaFree` failed"),
        )
        .and(|report| assert_eq!(report.findings[0].line, line_of("cudaFree(device_a)"))),
    ]
}

fn line_of(code: &str) -> u32 {
    let position = RIGHT.lines().position(|line| line.contains(code));
    position.expect("the solution has that code") as u32 + 1
}
