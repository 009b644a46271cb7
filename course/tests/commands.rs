//! Commands that overlap, and outputs that cannot be written.

#![cfg(target_os = "linux")]

mod support;

use std::fs::File;
use std::path::Path;
use std::thread;

use lab_schema::progress::Progress;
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
        ("grade --in-container --rubric rubric.toml --out mine.rs", "exists already"),
        ("grade --in-container --rubric rubric.toml --out new.csv", "would pass for a .csv file"),
    ] {
        let (status, said) = copy.try_lab(command);
        assert!(status == 2 && said.contains(cause), "{command}: {said}");
    }
    assert_eq!(copy.read("mine.rs"), "mine");
    assert!(["new.tar", "new.pdf", "new.csv"].iter().all(|name| !copy.0.join(name).exists()));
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
