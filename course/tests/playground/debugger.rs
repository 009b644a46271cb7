//! Scripted sessions of gdb and lldb.

use std::fs;
use std::io::Write;

use crate::support::{finish, origin};

const TILES: &str = "course/tests/playground/programs/tiles.rs";

/// The status and the text of a session that reads `script`. `None`, with a word, if the debugger is absent.
fn debug(debugger: &str, arguments: &str, script: &str) -> Option<(i32, String)> {
    let scratch = tempfile::NamedTempFile::new().unwrap();
    fs::write(&scratch, script).unwrap();
    let mut command = origin().command(&format!("debug {arguments} --debugger {debugger}"));
    let (status, said) = finish(command.stdin(scratch.reopen().unwrap()));
    let is_absent =
        |line: &&str| line.contains("is not installed") || line.contains("cannot run Python");
    if let Some(why) = said.lines().find(is_absent) {
        // Past the test harness, which would swallow it.
        let _ = writeln!(std::io::stderr(), "skipped: {why}");
        return None;
    }
    Some((status, said))
}

fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}"))
            .1;
    }
}

const IN_ONE_THREAD: &str = "--block 2 --thread 3,1 --kernel mirror --launch 2";
const ROW_OF_TILE: &str = "[(3, 0)] 2230 2231 2232 2233";

#[test]
fn gdb_stops_in_one_thread_and_stays_there() {
    let script = "gpu-break 11\ncontinue\nprint mine\nnext\nnext\nprint theirs\ngpu-print tile\ngpu-print y 5\ncontinue\n";
    let Some((_, said)) = debug("gdb", &format!("{TILES} {IN_ONE_THREAD}"), script) else { return };
    let first_line = "7\t    let (column, row)";
    assert_in_order(
        &said,
        &[first_line, "$1 = 2213", "$2 = 2231", ROW_OF_TILE, "[40] 1202 1212", "exited normally"],
    );
}

#[test]
fn lldb_stops_in_one_thread_and_stays_there() {
    // It would otherwise read on while the program runs.
    let script = "script lldb.debugger.SetAsync(False)\ngpu-break 11\ncontinue\nv mine\nnext\nnext\nv theirs\ngpu-print tile\ncontinue\n";
    let Some((_, said)) = debug("lldb", &format!("{TILES} {IN_ONE_THREAD}"), script) else {
        return;
    };
    assert_in_order(
        &said,
        &["tiles.rs:7", "mine = 2213", "theirs = 2231", ROW_OF_TILE, "exited with status = 0"],
    );
}

#[test]
fn a_thread_that_never_ran_is_named_with_what_did() {
    let Some((status, said)) = debug("gdb", &format!("{TILES} --block 3 --thread 1,1"), "") else {
        return;
    };
    assert_in_order(&said, &["thread 1,1 of block 3 never ran", "a grid of 3 and blocks of 4×4"]);
    assert_eq!(status, 2);
}

#[test]
fn gdb_stops_in_an_exercise() {
    for (size, case) in [("", "N = 20011"), (" --size 1000", "N = 1000")] {
        let arguments = format!("lab0-setup/saxpy --solution --block 1 --thread 2{size}");
        let Some((_, said)) = debug("gdb", &arguments, "next\nnext\nprint i\ncontinue\n") else {
            return;
        };
        assert_in_order(&said, &[case, "saxpy.rs", "$1 = 258", "The answer is right."]);
    }
}
