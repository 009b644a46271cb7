//! The script of `cargo lab completions`, in a real bash.

#![cfg(unix)]

mod support;

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use support::{finish, origin};

/// The script of a program that lies in an awkward folder.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ÁLVARO's course");
    let program = folder.join("course");
    let _ = std::fs::remove_dir_all(&folder);
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::hard_link(env!("CARGO_BIN_EXE_course"), &program).unwrap();
    let (status, script) = finish(Command::new(program).args(["completions", "bash"]));
    assert_eq!(status, 0, "{script}");
    script
});

/// What bash offers at the end of `line`, once it has read `before` and then the script.
fn offered_in(folder: &Path, before: &str, line: &str) -> Vec<String> {
    // It is read twice, as when someone reads their `.bashrc` again.
    let session = r#"
        eval "$1"; eval "$2"; eval "$2"; shift 2
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p cargo) =~ -F\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" cargo "${!#}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", session, "bash", before, &SCRIPT]);
    let (status, said) = finish(bash.args(line.split(' ')).current_dir(folder));
    assert_eq!(status, 0, "{said}");
    said.split_whitespace().map(str::to_owned).collect()
}

fn offered(line: &str) -> Vec<String> {
    offered_in(&origin().0, "", line)
}

#[test]
fn commands_options_and_their_values_are_completed() {
    assert_eq!(offered("cargo lab su"), ["submit"]);
    assert!(offered("cargo lab s").contains(&"submit".to_owned()));
    assert_eq!(offered("cargo lab list --ch"), ["--check"]);
    assert_eq!(offered("cargo lab language c"), ["cuda"]);
    assert_eq!(offered("cargo lab pack --labs lab0-setup,lab2-t"), ["lab0-setup,lab2-tiled"]);
}

#[test]
fn each_command_that_takes_an_exercise_completes_it() {
    for command in support::TAKING_AN_EXERCISE.split(' ') {
        assert_eq!(offered(&format!("cargo lab {command} tile-l")), ["tile-loop"], "{command}");
    }
}

#[test]
fn a_name_that_two_labs_share_is_completed_after_its_lab() {
    assert!(!offered("cargo lab hint any").contains(&"any-size".to_owned()));
    assert_eq!(offered("cargo lab run lab2-t"), ["lab2-tiled/"]);
    assert_eq!(offered("cargo lab run lab2-tiled/any"), ["lab2-tiled/any-size"]);
}

#[test]
fn levels_and_files_are_offered_only_to_commands_that_take_them() {
    assert_eq!(offered("cargo lab run lab2-tiled/adv"), ["lab2-tiled/advanced"]);
    assert!(offered("cargo lab hint lab2-tiled/adv").is_empty());

    let folder = tempfile::tempdir().unwrap();
    for file in ["mine.rs", "mine.cu", "mine.txt"] {
        std::fs::write(folder.path().join(file), "").unwrap();
    }
    assert_eq!(offered_in(folder.path(), "", "cargo lab run mi"), ["mine.cu", "mine.rs"]);
    assert!(offered_in(folder.path(), "", "cargo lab hint mi").is_empty());
}

#[test]
fn cargo_keeps_its_own_completion() {
    let loaded = "_cargo() { COMPREPLY=(cargos); }; complete -F _cargo cargo";
    let on_demand = format!("_completion_loader() {{ {loaded}; }}");
    for before in [loaded, &on_demand] {
        let offered = |line| offered_in(&origin().0, before, line);
        assert_eq!(offered("cargo build --rel"), ["cargos"]);
        assert_eq!(offered("cargo lab"), ["cargos"]);
        assert_eq!(offered("cargo lab doc"), ["doctor"]);
    }
}

#[test]
fn c_is_still_short_for_cuda() {
    assert_eq!(origin().lab("c --help"), origin().lab("cuda --help"));
}
