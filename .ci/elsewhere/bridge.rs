//! Stands in for `cargo.exe` and `rustc.exe` under Wine, and passes each call on to the program of that name on Linux.
//!
//! Wine can start a Linux program, but can neither wait for it nor give it a pipe. So all goes through files.

use std::io::{self, Write};
use std::path::Path;
use std::process::{self, Command};
use std::time::Duration;
use std::{env, fs, thread};

fn main() -> io::Result<()> {
    let bridge = env::current_exe()?;
    let folder = bridge.with_file_name(format!("call-{}", process::id()));
    fs::create_dir_all(&folder)?;
    let in_folder = |name: &str| for_shell(&folder.join(name).to_string_lossy());

    let ours = env::vars().filter(|(name, _)| name.starts_with("WARPLAB_"));
    let settings = ours.map(|(name, value)| format!("{name}={}", for_shell(&value)));
    let program = bridge.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let arguments = env::args().skip(1).map(|word| for_shell(&word));
    let call = Vec::from_iter(settings.chain([program]).chain(arguments)).join(" ");
    let [output, errors, status, done] = ["output", "errors", "status", "done"].map(in_folder);
    let script = format!(
        ". {}; cd {} && {call} >{output} 2>{errors}; echo $? >{status}; mv {status} {done}",
        in_folder("../variables"),
        for_shell(&env::current_dir()?.to_string_lossy()),
    );
    fs::write(folder.join("script"), script)?;
    Command::new("/usr/bin/env").args(["-i", "bash", &for_linux(folder.join("script"))]).spawn()?;

    while !folder.join("done").exists() {
        thread::sleep(Duration::from_millis(50));
    }
    io::stderr().write_all(&fs::read(folder.join("errors"))?)?;
    io::stdout().write_all(&fs::read(folder.join("output"))?)?;
    io::stdout().flush()?;
    let status = fs::read_to_string(folder.join("done"))?.trim().parse().unwrap_or(1);
    fs::remove_dir_all(folder)?;
    process::exit(status)
}

/// Wine shows the root of Linux as the drive Z.
fn for_linux(path: impl AsRef<Path>) -> String {
    let path = path.as_ref().to_string_lossy();
    path.trim_start_matches(r"\\?\").trim_start_matches("Z:").replace('\\', "/")
}

fn for_shell(word: &str) -> String {
    format!("'{}'", for_linux(word).replace('\'', r"'\''"))
}
