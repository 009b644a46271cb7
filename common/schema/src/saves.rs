//! The loop of `watch`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use crate::terminal::print;

/// The files are read this often. File events do not arrive on NFS or under WSL's `/mnt`.
const POLL: Duration = Duration::from_millis(250);

/// Calls `check` now, and whenever one of `files` has changed. It returns the name of the file to work on,
/// or `None` once there is nothing left to watch.
pub fn on_each_save(
    files: impl Fn() -> Vec<PathBuf>,
    mut check: impl FnMut() -> Result<Option<String>>,
) -> Result<ExitCode> {
    loop {
        let watched = files();
        let snapshot = || watched.iter().map(|path| fs::read(path).ok()).collect::<Vec<_>>();
        let mut checked = snapshot();
        if std::io::stdout().is_terminal() {
            // Clears the screen.
            print("\x1b[2J\x1b[H");
        }
        let Some(name) = check()? else { return Ok(ExitCode::SUCCESS) };
        // A starter that the check has put in place is no save.
        let absent = checked.iter_mut().zip(snapshot()).filter(|(before, _)| before.is_none());
        absent.for_each(|(before, now)| *before = now);
        print(&format!("\nWatching {name}. Ctrl-C stops."));
        // An editor may empty or remove a file while it saves, so a change must last for one more look.
        let mut seen = checked.clone();
        loop {
            thread::sleep(POLL);
            if std::mem::replace(&mut seen, snapshot()) == seen && seen != checked {
                break;
            }
        }
    }
}
