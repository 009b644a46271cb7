//! Taking the course in C++, as far as it can be tested without a build.

mod support;

use std::fs;
use std::path::Path;

use course_copy::archive::Contents;
use course_copy::tools;
use support::{Folder, origin};

const STARTER: &str = "lab2-tiled/starters/basic.cu";
const OWN: &str = "lab2-tiled/src/basic.cu";
const TEXT: &str = "// Title.\n\n\n\nvoid work() {\n#error TODO\n}\n";

fn instructor(scratch: &Path) -> Folder {
    let copy = origin().hand_out(&scratch.join("instructor"), "--labs lab2-tiled --with-solutions");
    for name in ["basic", "intermediate"] {
        copy.write(&format!("lab2-tiled/starters/{name}.cu"), TEXT);
    }
    copy
}

fn cuda_files(folder: &Path) -> Vec<String> {
    let all = Contents::read(folder, &|_| Some(1 << 24)).unwrap().files.into_keys();
    all.filter(|path| path.contains("lab2-tiled/") && path.contains(".cu")).collect()
}

#[test]
fn a_handout_has_the_starters_and_no_other_file_in_cpp() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    instructor.lab("cuda tile-loop");
    instructor.write("lab2-tiled/src/mine.cuh", "private");
    let student = instructor.hand_out(&scratch.path().join("student"), "");
    let handed_out = cuda_files(&student.0);
    assert!(handed_out.contains(&STARTER.to_owned()));
    assert!(handed_out.iter().all(|path| path.contains("/starters/")), "{handed_out:?}");

    instructor.write(STARTER, instructor.read("lab2-tiled/src/solutions/intermediate.cu"));
    let (status, said) = instructor.try_lab("handout ../leaky");
    assert!(status == 2 && said.contains("basic.cu is the solution of"), "{said}");
}

#[test]
fn a_starter_is_copied_once_and_handed_in_only_when_edited() {
    let scratch = tempfile::tempdir().unwrap();
    let student = instructor(scratch.path()).hand_out(&scratch.path().join("student"), "");
    let packed = || {
        student.lab("pack");
        cuda_files(&student.0.join("submission.zip")).len()
    };
    student.lab("cuda tile-loop");
    assert_eq!((student.read(OWN).as_str(), packed()), (TEXT, 0));
    student.replace(OWN, "Title", "Only a comment");
    assert_eq!(packed(), 0);

    student.replace(OWN, "#error TODO", "#include \"mine.cuh\"");
    assert_eq!(packed(), 1);
    student.write("lab2-tiled/src/mine.cuh", "");
    let (status, said) = student.try_lab("pack");
    assert!(status == 2 && said.contains("uses lab2-tiled/src/mine.cuh"), "{said}");
    assert!(student.try_lab("cuda tile-loop").1.contains("exists already"));
    assert!(student.lab("reset tile-loop --cuda").contains(&format!("backups/1/{OWN}")));
    assert_eq!(student.read(OWN), TEXT);

    // An instructor's own lab may have no starters.
    fs::remove_file(student.0.join(OWN)).unwrap();
    for folder in ["lab2-tiled/starters", ".course"] {
        fs::remove_dir_all(student.0.join(folder)).unwrap();
    }
    student.lab("cuda tile-loop");
    assert!(student.read(OWN).contains("extern \"C\" __global__ void tiled_product("));
}

#[test]
fn commands_follow_the_language_and_each_language_has_its_own_hints() {
    let scratch = tempfile::tempdir().unwrap();
    let student = instructor(scratch.path());
    let entry = "name = 'tile-loop', level = 'basic', file = 'basic.rs'";
    let hints = "hints = ['In Rust.'], cuda_hints = ['In C++.', 'More.']";
    student.write("lab2-tiled/exercises.toml", format!("exercise = [{{ {entry}, {hints} }}]"));
    assert!(student.lab("l").contains("basic.rs") && student.lab("hint tile").contains("In Rust"));

    assert!(student.lab("language cuda").contains("in CUDA C++"));
    let hint = student.lab("hint tile");
    assert!(hint.contains("Hint 1 of 2: In C++.") && !hint.contains("More"), "{hint}");
    assert!(student.lab("hint tile --rust").contains("In Rust"));
    assert!(
        student.lab("list").contains("new     tile-loop  basic         lab2-tiled/src/basic.cu")
    );
    assert!(student.lab("dispatch tile --dry-run").contains(&format!("--cuda {OWN}")));
    assert!(!student.lab("dispatch tile --dry-run --rust").contains("--cuda"));
    student.replace(OWN, "#error TODO", "mine();");
    assert!(
        student.lab("list").contains("edited") && !student.lab("list --rust").contains("edited")
    );
}

#[test]
fn pack_lists_the_students_own_work_and_no_starter() {
    let scratch = tempfile::tempdir().unwrap();
    let student = instructor(scratch.path()).hand_out(&scratch.path().join("student"), "");
    assert!(student.lab("pack").contains("You have not changed any starter"));
    student.lab("cuda tile-loop");
    student.replace(OWN, "#error TODO", "mine();");
    let said = student.lab("pack");
    assert!(said.contains(&format!("not checked  {OWN}")) && !said.contains(".rs"), "{said}");
}

#[test]
fn the_debugger_refuses_cpp_before_it_builds_anything() {
    let scratch = tempfile::tempdir().unwrap();
    let student = instructor(scratch.path());
    student.lab("language cuda");
    let (status, said) = student.try_lab("debug tile-loop");
    assert!(status == 2 && said.contains("`--rust` debugs the Rust file"), "{said}");
}

#[test]
fn the_lab_is_not_given_a_second_exercise() {
    let (status, said) = origin().try_lab("run tile-loop -- --exercise any-size");
    assert!(status == 2 && said.contains("cargo lab run any-size"), "{said}");
}

#[test]
fn asm_shows_cpp_beside_its_lines() {
    // Only its host code makes kernels of this template.
    let template = cfg!(target_os = "linux").then_some(("register-tiles", "product<true>"));
    for (exercise, kernel) in [("tile-loop", "tiled_product")].into_iter().chain(template) {
        let (status, said) =
            origin().try_lab(&format!("asm {exercise} --cuda --solution --arch sm_90"));
        if status != 0 && said.contains("cargo lab setup --cuda") {
            return println!("skipped: {said}");
        }
        let has =
            |words: [&str; 2]| said.lines().any(|line| words.iter().all(|one| line.contains(one)));
        assert!(status == 0 && has(["bar.sync", "__syncthreads"]), "{said}");
        if ["ptxas", "nvdisasm"].iter().all(|name| tools::find(name).is_some()) {
            assert!(has(["BAR.SYNC", "__syncthreads"]) && has(["Used", "registers"]), "{said}");
        } else {
            println!("skipped: the SASS needs ptxas and nvdisasm");
        }
        assert!(said.lines().any(|line| !line.starts_with(' ') && line.contains(kernel)), "{said}");
    }
    let warning = "warning: `trap`";
    let said = origin().try_lab("asm bulk-copies --cuda --solution --arch sm_86").1;
    assert!(said.contains(warning), "{said}");

    let scratch = tempfile::tempdir().unwrap();
    let copy = instructor(scratch.path());
    let (status, said) = copy.try_lab("asm tile-loop --cuda");
    assert!(status == 2 && said.contains("TODO` at lab2-tiled/src/basic.cu:"), "{said}");
    copy.write(OWN, "__global__ void stop() { __trap(); }");
    let said = copy.lab("asm tile-loop --cuda --arch sm_86");
    assert!(said.contains("trap;") && !said.contains(warning), "{said}");
}

#[test]
fn asm_refuses_what_names_no_card() {
    for name in ["banana", "75", "compute_80", "sm_"] {
        let (status, said) = origin().try_lab(&format!("asm tile-loop --arch {name}"));
        assert!(status == 2 && said.contains("such as `sm_86`"), "{said}");
    }
}

#[test]
fn an_update_carries_a_new_starter_into_the_students_copies() {
    let scratch = tempfile::tempdir().unwrap();
    let instructor = instructor(scratch.path());
    let student = instructor.hand_out(&scratch.path().join("student"), "");
    student.lab("cuda tile-loop");
    student.lab("cuda any-size");
    student.replace(OWN, "#error TODO", "mine();");
    let untouched = "lab2-tiled/src/intermediate.cu";
    let week = |number: u32, old: &str, new: &str| {
        for starter in [STARTER, "lab2-tiled/starters/intermediate.cu"] {
            instructor.replace(starter, old, new);
        }
        instructor.lab(&format!("handout ../week{number}.zip"));
        student.lab(&format!("update ../week{number}.zip"))
    };

    assert!(week(2, "Title", "Better").contains(&format!("merged    {OWN}")));
    assert_eq!(
        student.read(OWN),
        TEXT.replace("Title", "Better").replace("#error TODO", "mine();")
    );
    assert!(week(3, "TODO", "TODO: here").contains(&format!("kept      {OWN}")));
    assert!(student.read(OWN).contains("mine();"));
    assert_eq!(student.read(untouched), instructor.read(STARTER));
    assert!(!student.0.join("lab2-tiled/src/advanced.cu").exists());
}
