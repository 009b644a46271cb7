//! What cannot run on a GPU is found at the student's line, with `rust-src` and without.

use std::fs;
use std::path::{Path, PathBuf};

use warplab_build::{Build, GpuError, Handover, find_rust_src};

/// The errors of `src/lab.rs`, which must be the same in each way of building that this machine has.
fn errors(files: &[(&str, &str)]) -> Vec<GpuError> {
    let package = tempfile::Builder::new().prefix("a lab é").tempdir().unwrap();
    for (name, text) in files {
        let path = package.path().join("src").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let rustc = std::env::var_os("RUSTC").map_or("rustc".into(), PathBuf::from);
    let build = |rust_src| {
        let (out_dir, cache) =
            (package.path().join("out"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("warplab"));
        Build {
            package: package.path().to_owned(),
            out_dir: out_dir.clone(),
            cache,
            rustc: rustc.clone(),
            rust_src,
        }
        .run()
        .unwrap();
        let handover = Handover::new(&out_dir, Path::new("src/lab.rs"));
        assert_eq!(handover.kernels(), ["work"]);
        handover.errors()
    };
    let type_checked = build(None);
    if let Some(library) = find_rust_src(&rustc) {
        assert_eq!(build(Some(library)), type_checked);
    }
    type_checked
}

/// The first error of a kernel whose line 6 is `statement`.
fn error_in(statement: &str) -> GpuError {
    let text = format!(
        "use warplab::prelude::*;\r\nuse common::oracle;\r\nfn on_host() {{}}\r\n#[kernel]\r\nfn work(mut x: Global<f32>, n: usize) {{\r\n{statement}\r\n}}"
    );
    errors(&[("lab.rs", &text)]).into_iter().next().expect("it compiled")
}

#[test]
fn what_a_gpu_lacks_is_refused_at_its_token() {
    for (statement, token, words) in [
        ("x[0] = x[1]; let é: Vec<f32>;", "Vec", "no heap"),
        ("println!(\"hello\");", "println", "no I/O"),
        ("x[0] += 1.0; on_host();", "on_host", "`#[device]` items"),
        ("x[0] = oracle::sum();", "oracle", "no host code"),
        ("x[0] = x[1].cbrt();", "cbrt", "no method named `cbrt`"),
        ("#[unroll] for i in 0..n { x[i] = 0.0; }", "n {", "constant ends"),
    ] {
        let error = error_in(statement);
        let column = statement[..statement.find(token).unwrap()].chars().count();
        assert_eq!(error.position, Some((6, column)), "{error:?}");
        assert!(error.message.contains(words), "{error:?}");
    }
}

#[test]
fn host_code_beside_a_kernel_is_left_out_and_its_neighbours_are_brought_in() {
    let lab = "use std::{collections::HashMap, f32::consts::PI};
        use warplab::prelude::*;
        use super::helpers::{HALF as SCALE, describe, twice};
        const NAMES: Option<HashMap<u8, String>> = None;
        #[kernel]
        fn work(mut x: Global<f32>) { let describe = PI; x[0] = twice(describe) * SCALE * crate::deep::er::ONE; }
        fn host() -> Vec<String> { vec![describe()] }";
    let helpers = "pub const HALF: f32 = 0.5;
        #[device] pub fn twice(x: f32) -> f32 { x / HALF }
        pub fn describe() -> String { String::new() }";
    let files = [
        ("lab.rs", lab),
        ("helpers.rs", helpers),
        ("deep/mod.rs", ""),
        ("deep/er.rs", "pub const ONE: f32 = 1.0;"),
        ("broken.rs", "#[kernel] fn ("),
    ];
    assert_eq!(errors(&files), []);
}

#[test]
fn an_error_in_another_file_names_that_file() {
    let lab = "use warplab::prelude::*;\n#[kernel] fn work() { super::helpers::grow(); }";
    let found =
        errors(&[("lab.rs", lab), ("helpers.rs", "\n#[device]\npub fn grow() { Box::new(1); }")]);
    assert!(
        found[0].position.is_none() && found[0].message.ends_with("/src/helpers.rs:3)"),
        "{found:?}"
    );
}

#[cfg(unix)]
#[test]
fn a_killed_rustc_is_no_error_of_the_kernel() {
    let package = tempfile::tempdir().unwrap();
    fs::create_dir(package.path().join("src")).unwrap();
    fs::write(package.path().join("src/lab.rs"), "#[kernel]\nfn work() {}").unwrap();
    let rustc = package.path().join("rustc");
    let script = r#"#!/bin/sh
        case "$*" in *crate/lib.rs*) kill -9 $$ ;; esac; exec "${RUSTC:-rustc}" "$@""#;
    // Another thread's child could inherit a file that this process has open, and keep it from running.
    let write = ["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#];
    std::process::Command::new("sh").args(write).arg(&rustc).arg(script).status().unwrap();
    let build = Build {
        package: package.path().to_owned(),
        out_dir: package.path().join("out"),
        cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("warplab"),
        rustc,
        rust_src: None,
    };
    let why = format!("{:#}", build.run().expect_err("the build went on"));
    assert!(warplab_system::reports_a_kill(&why), "{why}");
}
