//! Commands that overlap, outputs that cannot be written, and what an earlier command left behind.

#![cfg(target_os = "linux")]

mod support;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread;

use lab_schema::progress::Progress;
use lab_schema::{Status, stored};
use support::{Folder, finish, origin};

fn copy_in(scratch: &Path) -> Folder {
    let copy = origin().hand_out(&scratch.join("copy"), "--labs lab0-setup --with-solutions");
    copy.write("rubric.toml", "format = 1\n[[exercise]]\nname = 'hello'\ncorrect = 1");
    copy
}

#[test]
fn five_hints_at_once_are_all_remembered() {
    let scratch = tempfile::tempdir().unwrap();
    let copy = &copy_in(scratch.path());
    let names = ["hello", "global-index", "vector-add", "saxpy", "stopwatch"];
    for round in 1..=3 {
        thread::scope(|scope| {
            for name in names {
                scope.spawn(move || copy.lab(&format!("hint {name}")));
            }
        });
        let progress = Progress::read(&copy.0).unwrap();
        assert_eq!(
            names.map(|name| progress.exercises[&format!("lab0-setup/{name}")].hints),
            [round; 5]
        );
    }
}

#[test]
fn no_output_replaces_a_source_or_takes_the_name_of_another_format() {
    let scratch = tempfile::tempdir().unwrap();
    let copy = copy_in(scratch.path());
    copy.write("mine.rs", "mine");
    std::os::unix::fs::symlink("mine.rs", copy.0.join("link.zip")).unwrap();
    for (command, cause) in [
        ("pack mine.rs", "must end in .zip or .tar.gz"),
        ("pack new.tar", "must end in .zip or .tar.gz"),
        ("pack link.zip", "holds source code"),
        ("handout --with-solutions mine.rs", "exists already"),
        ("handout --with-solutions link.zip", "holds source code"),
        ("handout --with-solutions new.tar", "must end in .zip or .tar.gz"),
        ("handout --with-solutions new.pdf", "would pass for a .pdf file"),
        ("gradescope --rubric rubric.toml mine.rs", "takes a .zip"),
        ("gradescope --rubric rubric.toml link.zip", "holds source code"),
    ] {
        let (status, said) = copy.try_lab(command);
        assert!(status == 2 && said.contains(cause), "{command}: {said}");
    }
    assert_eq!(copy.read("mine.rs"), "mine");
    assert!(["new.tar", "new.pdf"].iter().all(|name| !copy.0.join(name).exists()));
}

#[test]
fn a_full_standard_output_is_an_error() {
    let scratch = tempfile::tempdir().unwrap();
    let copy = copy_in(scratch.path());
    for command in ["list", "hint hello", "pack", "dispatch hello --dry-run", "--help"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let (status, said) = finish(copy.command(command).stdout(full));
        assert!(
            status == 2 && said.contains("cannot write to standard output"),
            "{command}: {said}"
        );
    }
}

#[test]
fn the_copy_at_the_far_end_of_ssh_keeps_no_source_of_an_earlier_one() {
    let scratch = tempfile::tempdir().unwrap();
    let (copy, far) = (copy_in(scratch.path()), Folder(scratch.path().join("far")));
    // This `ssh` runs its last argument here, and this `cargo` does nothing.
    for (name, script) in [("ssh", "cd; for last; do :; done; eval \"$last\""), ("cargo", "")] {
        let path = format!(".cargo/bin/{name}");
        far.write_script(&path, format!("#!/bin/bash\n{script}\n"));
    }
    let files = [".sent", "lab0-setup/src/table.rs", "lab1-matmul/src/basic.rs", "target/out.rs"]
        .map(|path| format!(".cache/warplab/course/{path}"));
    files.iter().for_each(|path| far.write(path, ""));
    let path = format!("{}:/usr/bin:/bin", far.0.join(".cargo/bin").display());
    let (status, said) =
        finish(copy.command("dispatch hello --ssh far").env("HOME", &far.0).env("PATH", path));
    assert_eq!(status, 0, "{said}");
    assert_eq!(files.map(|path| far.0.join(path).exists()), [true, false, true, true]);
    assert!(far.0.join(".cache/warplab/course/lab0-setup/src/basic/hello.rs").is_file());
}

#[test]
fn an_answer_that_needs_a_helper_is_not_packed_without_it() {
    let scratch = tempfile::tempdir().unwrap();
    let student = copy_in(scratch.path());
    for (answer, helper) in
        [("use super::trig;", "basic/trig.rs"), ("mod trig;", "basic/saxpy/trig.rs")]
    {
        student.write(&format!("lab0-setup/src/{helper}"), "");
        student.write("lab0-setup/src/basic/saxpy.rs", answer);
        let (status, said) = student.try_lab("pack");
        assert!(status == 2 && said.contains(helper), "{said}");
        assert!(!student.0.join("submission.zip").exists());
    }
    student.write("lab0-setup/src/basic/saxpy.rs", "mod inline {} use super::vector_add::add;");
    student.lab("pack");
}

#[test]
fn the_doctor_says_what_cuda_cpp_lacks() {
    let scratch = tempfile::tempdir().unwrap();
    let toolkit = Folder(scratch.path().to_owned());
    let says = |nvcc: &str| {
        toolkit.write_script("bin/nvcc", format!("#!/bin/sh\n{nvcc}\n"));
        let mut doctor = origin().command("doctor");
        doctor.env("CUDA_PATH", &toolkit.0).env("NVCC_CCBIN", "g++-99");
        finish(doctor.env("WARPLAB_CPP_COMPILER", "/absent/clang")).1
    };
    let current = "[ $1 = --version ] && echo 'release 13.5' && exit";
    for (nvcc, words) in [
        ("echo 'release 12.4'", "is of CUDA 12, and 13 is needed"),
        (&format!("{current}; echo 'error: too new' >&2; false"), "work together: error: too new"),
        (&format!("{current}; true"), "ok  C++       whole programs: "),
    ] {
        let said = says(nvcc);
        assert!(said.contains(words) && said.contains("unset WARPLAB_CPP_COMPILER"), "{said}");
    }
}

#[test]
fn a_provisional_pass_is_listed_so_until_it_can_be_judged() {
    let scratch = tempfile::tempdir().unwrap();
    let copy = copy_in(scratch.path());
    let digest = stored::digest(copy.read("lab0-setup/src/basic/hello.rs").as_bytes());
    Progress::record(&copy.0, "lab0-setup/hello".into(), Status::Passed, true, Some(digest))
        .unwrap();
    let list = || finish(copy.command("list").env("RUST_SRC_PATH", copy.0.join("library"))).1;

    let said = list();
    assert!(said.contains("hello.rs  (provisional)") && said.contains("cargo lab setup"), "{said}");
    assert!(said.contains("\n1 of "), "{said}");
    copy.write("library/core/src/lib.rs", "");
    let said = list();
    assert!(!said.contains("provisional") && said.contains("\n0 of "), "{said}");
}

#[test]
fn gradescope_is_told_why_marking_failed() {
    let scratch = tempfile::tempdir().unwrap();
    let image = Folder(scratch.path().to_owned());
    image.write("run_autograder", include_str!("../src/instructor/gradescope/run_autograder"));
    let program = "source/warplab/target/debug/course-staff";
    image.write_script(
        program,
        "#!/bin/sh\nprintf 'no \"room\" in C:\\\\ \\n\\351' >&2; kill -9 $$",
    );
    let mut script = Command::new("bash");
    assert_eq!(finish(script.arg(image.0.join("run_autograder")).env("TMPDIR", &image.0)).0, 0);
    let results: serde_json::Value =
        serde_json::from_str(&image.read("results/results.json")).unwrap();
    let said = results["output"].as_str().unwrap();
    assert!(
        ["not your mark", r#"no "room" in C:\"#, "status 137"]
            .iter()
            .all(|part| said.contains(part)),
        "{said}"
    );
}

#[test]
fn libraries_that_have_dropped_the_card_are_passed_over() {
    let toolkit = tempfile::tempdir().unwrap();
    let folder = toolkit.path().join("lib");
    fs::create_dir(&folder).unwrap();
    let install = |major: u32, names: &[&str]| {
        for name in names {
            let mut cc = Command::new("cc");
            cc.args(["-shared", "-fPIC", &format!("-DMAJOR={major}"), "-o"]).arg(folder.join(name));
            let (status, said) = finish(cc.arg(origin().0.join("course/tests/programs/nvidia.c")));
            assert_eq!(status, 0, "{said}");
        }
        let mut doctor = origin().command("doctor");
        finish(doctor.env("LD_LIBRARY_PATH", &folder).env("CUDA_PATH", toolkit.path())).1
    };
    let said = install(13, &["libcuda.so.1", "libnvrtc.so.13", "libcublas.so.13"]);
    // A machine with a real toolkit of CUDA 12 uses that.
    for library in ["libnvrtc.so", "libcublas.so"] {
        let refusal = format!("{library}.13 is of CUDA 13.0, which has dropped the V100");
        assert!(said.contains(&refusal) || said.contains(&format!("{library}.12")), "{said}");
    }
    let said = install(12, &["libnvrtc.so.12", "libcublas.so.12"]);
    let is_used = |name| said.contains(folder.join(name).to_str().unwrap());
    assert!(is_used("libnvrtc.so.12") && is_used("libcublas.so.12"), "{said}");
    assert!(!said.contains("dropped"), "{said}");
}

#[test]
fn doctor_tries_the_sandbox_and_knows_apparmors_refusal() {
    let scratch = tempfile::tempdir().unwrap();
    let refusal = "bwrap: setting up uid map: Permission denied";
    let bwrap = format!("#!/bin/sh\necho '{refusal}' >&2\nexit 1");
    Folder(scratch.path().to_owned()).write_script("bwrap", bwrap);
    let path = format!("{}:{}", scratch.path().display(), std::env::var("PATH").unwrap());
    let (_, said) = finish(origin().command("doctor").env("PATH", path));
    assert!(said.contains("AppArmor") && said.contains(refusal), "{said}");
}
