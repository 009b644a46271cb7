//! What the runner and its worker tell each other.
//!
//! The worker's frames share a pipe with whatever the student's code prints, so each starts with a
//! marker that no text holds.

use std::ffi::OsString;
use std::io::{self, BufRead, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use warplab::cpp::Refusal;
use warplab::emulator::remote::{FromGuest, ToGuest};
use warplab::emulator::{Config, Finding, Progress, Report, Site};
use warplab::estimate::Estimate;
use warplab::{NoEstimate, RustPtx, WitnessedTime};

use super::compiling::{Built, Compiled, Job};
use lab_schema::Code;
use lab_schema::report::Lack;
use lab_task::{Answer, Case, Timing};

/// Set in a worker's environment, to the bytes of memory that it may use.
pub const MARK: &str = "WARPLAB_WORKER";

/// Its first byte never occurs in UTF-8.
const MARKER: &[u8] = b"\xFFwarplab";

/// Where and how to run a case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mode {
    Emulated(Config),
    Gpu {
        device: u32,
        checks_bounds: bool,
    },
    Timed {
        device: u32,
        with_peer: bool,
    },
    /// For an estimate on the card with this key.
    Dry {
        card: String,
        ptx: Option<RustPtx>,
    },
    /// For a guest, and for its witness on a GPU.
    WitnessedOnGpu {
        device: u32,
        is_timed: bool,
        times_copies: bool,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "there is one at a time")]
pub enum Order {
    /// With the name of a temporary folder.
    Compile(Job, OsString),
    Run(Box<Request>),
    /// To be the device of one run of a guest's.
    Witness(Mode),
    /// For a witness: the guest's next call, or `None` at the end of its run.
    Call(Option<FromGuest>),
    /// For a guest: the answer to its call.
    Answer(ToGuest),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub exercise: String,
    pub code: Code,
    pub case: Case,
    pub mode: Mode,
    /// In a worker's first request: the C++ code to use from now on.
    pub cuda: Option<Compiled>,
    /// And where the PTX of Rust kernels is, if the emulator is to run that.
    pub rust_ptx: Option<RustPtx>,
    /// Whether the launches of the exercise's C++ kernels do nothing.
    pub mutes_cuda: bool,
    /// Whether its calls go to a witness. A worker that has been a guest stays one.
    pub is_guest: bool,
}

/// How the student's function ended.
#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Answered(Answer, Option<Timing>),
    Estimated(Box<Result<Estimate, NoEstimate>>, Vec<warplab::SampledCode>),
    /// It returned an error; `code` is the driver's, if a CUDA call failed.
    Failed {
        message: String,
        site: Site,
        code: Option<u32>,
    },
    Panicked {
        message: String,
        site: Option<Site>,
    },
    Todo(Option<Site>),
    /// Its C++ code does not fit the code that calls it.
    Refused(Refusal),
    /// Its host code in C++ crashed. The findings so far end with that.
    Crashed(Vec<Finding>),
    /// From a witness on a GPU.
    Timed(WitnessedTime),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub ending: Ending,
    pub report: Report,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Heartbeat(Progress),
    /// How long all of its threads have computed so far.
    CpuTime(std::time::Duration),
    /// The worker holds this many bytes, which is more than it may, and is about to end.
    OutOfMemory(u64),
    Done(Box<Reply>),
    Compiled(Box<Result<Built, Lack>>),
    /// From a guest.
    Call(FromGuest),
    /// From a witness.
    Answer(ToGuest),
    /// It is ready for orders. Until then it has called none of the student's functions.
    Started,
}

pub fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    let payload = postcard::to_stdvec(message).map_err(io::Error::other)?;
    pipe.write_all(&[MARKER, &(payload.len() as u64).to_le_bytes()].concat())?;
    pipe.write_all(&payload)?;
    pipe.flush()
}

/// The next frame, if it has at most `max_bytes`. Any text before it goes to `text`.
pub fn receive<T: DeserializeOwned>(
    pipe: &mut impl BufRead,
    max_bytes: u64,
    mut text: impl FnMut(&[u8]),
) -> io::Result<T> {
    let mut matched = 0;
    while matched < MARKER.len() {
        let available = pipe.fill_buf()?;
        let first = *available.first().ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut used = 0;
        if first == MARKER[matched] {
            (matched, used) = (matched + 1, 1);
        } else if matched > 0 {
            text(&MARKER[..std::mem::take(&mut matched)]);
        } else {
            used = available.iter().position(|&byte| byte == MARKER[0]).unwrap_or(available.len());
            text(&available[..used]);
        }
        pipe.consume(used);
    }
    let (mut len, mut payload) = ([0; 8], Vec::new());
    pipe.read_exact(&mut len)?;
    pipe.take(u64::from_le_bytes(len).min(max_bytes)).read_to_end(&mut payload)?;
    postcard::from_bytes(&payload).map_err(io::Error::other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_are_told_from_text_however_the_pipe_splits_them() {
        let mut bytes = b"before \xFFwarp \xFF".to_vec();
        send(&mut bytes, &"first").unwrap();
        bytes.extend(b"between");
        send(&mut bytes, &"second").unwrap();
        for capacity in 1..20 {
            let (mut pipe, mut text) =
                (io::BufReader::with_capacity(capacity, &bytes[..]), Vec::<u8>::new());
            let mut next = || receive::<String>(&mut pipe, 100, |piece| text.extend(piece)).ok();
            assert_eq!(
                [next(), next(), next()],
                [Some("first".into()), Some("second".into()), None]
            );
            assert_eq!(text, b"before \xFFwarp \xFFbetween");
        }
    }
}
