//! Processes that the system has ended, as it does when memory or a job's time runs out. That says nothing of their work.

use std::fmt;
use std::process::ExitStatus;

/// The error of a compiler that the system has ended. It holds the compiler's name.
#[derive(Clone, Copy, Debug)]
pub struct Killed(pub &'static str);

impl fmt::Display for Killed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the system ended {}, as it does when memory runs out", self.0)
    }
}

impl std::error::Error for Killed {}

/// Whether the system ended a process.
pub fn was_killed(status: ExitStatus) -> bool {
    const SIGKILL: i32 = 9;
    const SIGTERM: i32 = 15;
    // A sandbox passes a signal on as a shell does.
    let signal = status.code().and_then(|code| code.checked_sub(128));
    #[cfg(unix)]
    let signal = signal.or(std::os::unix::process::ExitStatusExt::signal(&status));
    matches!(signal, Some(SIGKILL | SIGTERM))
}

/// Whether a failed build's output says that the system ended one of its programs. Its exit status need not show that.
pub fn reports_a_kill(output: &str) -> bool {
    const WORDS: [[&str; 2]; 5] = [
        // Those of nvcc, gcc, gcc's linking stage, rustc and cargo.
        ["died due to signal 9 (", "died due to signal 15 ("],
        ["Killed signal terminated program", "Terminated signal terminated program"],
        ["terminated with signal 9 [", "terminated with signal 15 ["],
        ["signal: 9 (SIGKILL)", "signal: 15 (SIGTERM)"],
        ["signal: 9, SIGKILL", "signal: 15, SIGTERM"],
    ];
    WORDS.as_flattened().iter().any(|words| output.contains(words))
}
