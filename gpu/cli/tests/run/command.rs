//! The command line: files, options, output, the exit status and bad input.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::user::User;

const TEMPLATE: &str = include_str!("../../../../course/src/student/playground/template.cu");

#[test]
fn a_program_of_several_files_keeps_its_arguments_its_output_and_its_status() {
    let Some(user) = User::new() else { return };
    let main = "\u{FEFF}#include <cstdio>\n#include <say.cuh>\nextern \"C\" int status(void);\n\
        int main(int, char **arguments) {\n\
            say<<<1, 1>>>(VALUE);\n\
            puts(arguments[1]);\n\
            cudaDeviceSynchronize();\n\
            puts(\"after\");\n\
            cudaMalloc(arguments, 4);\n\
            return status();\n\
        }\n";
    user.write("größe, 1.cu", &main.replace('\n', "\r\n"));
    user.write("my headers/say.cuh", "__global__ void say(int n) { printf(\"kernel %d\\n\", n); }");
    user.write("status.c", "int status(void) { return 7; }");
    let options = ["-I", "my headers", "-DVALUE=42", "--seed=5", "--report=r.html"];
    let ran = user.run(
        &[&["my headers/../größe, 1.cu", "status.c"], &options[..], &["--", "--a b"]].concat(),
    );
    assert_eq!((ran.status, &*ran.stdout), (7, "--a b\nkernel 42\nafter\n"), "{}", ran.stderr);
    assert_eq!([&ran.json["format"], &ran.json["exit"], &ran.json["seed"]], [1, 7, 5]);
    assert_eq!(ran.json["counters"]["launches"], 1);
    let leak = &ran.json["warnings"][0];
    assert!(leak["file"] == "größe, 1.cu" && leak["line"] == 9, "{leak}");
    let page = fs::read_to_string(user.folder().join("r.html")).unwrap();
    assert!(page.contains("never freed") && page.contains("say.cuh"));
}

#[test]
fn watch_finds_the_race_when_the_templates_barrier_is_deleted() {
    let Some(user) = User::new() else { return };
    user.write("first.cu", TEMPLATE);
    let mut watch = user.command("watch");
    watch.args(["first.cu", "--keep=built"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut watch = watch.spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut one_run =
        || lines.by_ref().take_while(|line| !line.starts_with("Watching")).collect::<String>();
    let first = one_run();
    user.write("first.cu", &TEMPLATE.replace("__syncthreads();", ""));
    one_run();
    watch.kill().unwrap();
    let said = String::from_utf8(watch.wait_with_output().unwrap().stderr).unwrap();
    assert_eq!(first, "y starts with 63, 62, 61, 60", "{said}");
    assert_eq!(said.matches("error[").count(), 1, "{said}");
    assert!(said.contains("`__syncthreads()`") && !said.contains("warning"), "{said}");
}

#[test]
fn a_kept_program_is_compiled_again_only_after_a_change_to_what_the_compiler_read() {
    let Some(user) = User::new() else { return };
    user.write(
        "main.cpp",
        "#define HEADER <value.h>\n#include HEADER\nint main() { return VALUE; }",
    );
    let run = || {
        let ran = user.run(&["main.cpp", "--nvcc=-Imy größen", "--keep=built"]);
        let library = user.folder().join("built/warplab-emulator/emulated.so");
        (ran.status, fs::metadata(library).expect(&ran.stderr).modified().unwrap())
    };
    user.write("my größen/value.h", "#define VALUE 7");
    let (first, second) = (run(), run());
    user.write("my größen/value.h", "#define VALUE 8");
    assert_eq!((first.0, second, run().0), (7, first, 8));
}

#[test]
fn a_crash_is_explained_and_nvcc_gets_its_options() {
    let Some(user) = User::new() else { return };
    // The launch and the fill race only if the default stream is the thread's own.
    let main = "__global__ void put(int *x) { asm(\"wgmma.fence.sync.aligned;\"); if (threadIdx.x == 0) *x = 1; }\n\
        void overflow() { volatile char large[1 << 30]; large[0] = 1; }\n\
        int main() {\n\
            int *x;\n\
            cudaStream_t other;\n\
            cudaMalloc(&x, 4), cudaStreamCreate(&other);\n\
            put<<<1, 128, 0, other>>>(x), cudaMemset(x, 0, 4);\n\
            overflow();\n\
        }\n";
    user.write("main.cu", main);
    let ran =
        user.run(&["main.cu", "--nvcc", "--default-stream=per-thread", "--nvcc", "-arch=sm_90a"]);
    assert_eq!(ran.json["findings"][0]["kind"], "data-race", "{}", ran.stderr);
    assert_eq!([&ran.json["exit"], &ran.json["crash"]["line"]], [139, 2]);
    assert!(ran.stderr.contains("stack overflowed") || !cfg!(target_arch = "x86_64"));
}

#[test]
fn a_damaged_heap_is_named_although_the_report_gets_stuck() {
    let Some(user) = User::new() else { return };
    // With a second thread, `malloc` aborts while it holds a lock that the report needs.
    let main = "#include <cstdlib>\n#include <cstring>\n#include <thread>\n\
        int main() {\n\
            std::thread([] {}).join();\n\
            char *block = (char *)malloc(100000);\n\
            memset(block, 255, 100016);\n\
            free(block);\n\
        }\n";
    user.write("main.cpp", main);
    let ran = user.run(&["main.cpp", "--nvcc=-w"]);
    assert!(ran.status == 134 && ran.stderr.contains("heap"), "{}", ran.stderr);
}

#[test]
fn an_unknown_option_is_pointed_to_nvcc() {
    let Some(user) = User::new() else { return };
    for option in ["--extended-lambda", "-arch=sm_90"] {
        let said = user.command("run").args(["main.cu", option]).output().unwrap().stderr;
        assert!(String::from_utf8(said).unwrap().contains("follows '--nvcc'"), "{option}");
    }
}

#[test]
fn what_cannot_run_gets_its_cause_and_the_status_2() {
    let Some(user) = User::new() else { return };
    user.write("typo.cu", "__global__ void f() {\n    undeclared = 1;\n}\n");
    user.write("library.cpp", "int one() { return 1; }");
    user.write("unlinked.cpp", "int one();\nint main() { return one(); }");
    user.write("notes.txt", "");
    user.write("$(touch x).cu", "int main() {}");
    for (arguments, cause) in [
        (&["typo.cu"][..], "typo.cu(2): error: identifier \"undeclared\" is undefined"),
        (&["library.cpp"], "there is no `main`"),
        (&["unlinked.cpp"], "undefined reference to `one()'"),
        (&["absent.cu"], "there is no file absent.cu"),
        (&["typo.cu", "notes.txt"], "notes.txt is no .cu"),
        (&["typo.cu", "-Iabsent"], "there is no folder absent"),
        (&["$(touch x).cu"], "rename or move it"),
    ] {
        let ran = user.run(arguments);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
        assert!(ran.json["exit"].is_null() && ran.json["error"].as_str().unwrap().contains(cause));
    }
}
