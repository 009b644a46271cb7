//! Keeps an input from the host code, so that only kernels can compute the answer.
//!
//! The host gets a decoy. On its way to the device, the decoy is replaced by the real input, and the answer must be
//! right for that. A kernel could still hand the real input back, so what the host is told is watched too.

mod exchange;
mod told;
mod words;

use std::collections::HashMap;

use warplab::emulator::is_device_address;
use warplab::emulator::remote::{Change, Command, FromGuest, Response, Returned, ToGuest};

use self::exchange::Exchange;
use self::told::Told;
use self::words::{WORD, news};
use crate::{Case, Cost, Task, Values};

/// No answer of so many bytes equals its input without a launch.
const LONG_BYTES: usize = 1024;
/// A shorter array could equal another of the host's by chance.
const FEWEST_BYTES: usize = 64;

/// The judge has no sandbox, so a guest must not make it keep more than this, besides what an answer may take.
const MOST_KEPT_BYTES: usize = 128 << 20;

/// Stands between a guest and its witness, for one run.
pub struct Secret {
    decoy: Case,
    exchange: Exchange,
    /// What the host takes the device to hold, and what it holds: each upload that is no plain part of the input.
    disguised: Vec<(Vec<u8>, Vec<u8>)>,
    /// Where the host has copied to, and whether a kernel has been launched since.
    uploads: HashMap<u64, bool>,
    /// Whether the call in progress may read an input back.
    reads_input: bool,
    /// Where the latest call's download ends, and whether it went on from the one before.
    download_end: Option<u64>,
    continues_download: bool,
    told: Told,
    restored_bytes: usize,
    kept_bytes: usize,
    most_kept_bytes: usize,
}

impl Secret {
    /// `case` with the secret `seed`, or as it is if its decoy could not be told from all else that a host sends.
    pub fn added_to(case: &Case, task: &dyn Task, seed: u64) -> Case {
        // Only random numbers are sure to differ from each other, by which a rearranged decoy is known.
        if case.values == Values::Random {
            Self::added_to_any(case, task, seed)
        } else {
            case.clone()
        }
    }

    /// The same for any sort of numbers. The host can then only copy the input, whole or in long parts.
    pub fn added_to_any(case: &Case, task: &dyn Task, seed: u64) -> Case {
        let real = case.clone().with_secret(task.secret_arrays(), seed);
        let are_telling = |case: &Case| {
            let mut arrays = task.inputs(case);
            arrays.retain(|array| !array.is_empty());
            // A comparison ends at the first difference, where a hash would read all.
            arrays.sort_unstable();
            arrays.is_sorted_by(|one, next| one != next)
                && arrays.iter().all(|array| array.len() >= FEWEST_BYTES)
        };
        let suits = case.files.is_empty()
            && !task.secret_arrays().is_empty()
            && real.decoy().iter().chain([&real]).all(are_telling);
        if suits { real } else { case.clone() }
    }

    /// `None` unless the case has a secret.
    pub fn of(task: &dyn Task, real: &Case) -> Option<Self> {
        let decoy = real.decoy()?;
        let Cost { input_bytes, output_bytes, .. } = task.cost(&real.size);
        let arrays = Vec::from_iter(task.inputs(&decoy).into_iter().zip(task.inputs(real)));
        let differing = arrays.iter().filter(|(shown, hidden)| shown != hidden);
        Some(Self {
            decoy,
            told: Told::new(differing.map(|(_, hidden)| hidden.clone()).collect()),
            exchange: Exchange::new(arrays),
            disguised: Vec::new(),
            download_end: None,
            continues_download: false,
            uploads: HashMap::new(),
            reads_input: false,
            restored_bytes: 0,
            kept_bytes: 0,
            // `output_bytes` is a lower bound: a compaction's answer may be as long as its input.
            most_kept_bytes: MOST_KEPT_BYTES + (2.0 * output_bytes + input_bytes) as usize,
        })
    }

    /// The case that the host gets.
    pub fn decoy(&self) -> &Case {
        &self.decoy
    }

    /// Puts the real input in place of the decoy.
    pub fn on_way_to_device(&mut self, FromGuest { changes, command }: &mut FromGuest) {
        // An answer may equal its input, as when there is little to sort, and must not become the decoy again.
        self.reads_input = match *command {
            Command::Peek { from, .. } => self.uploads.contains_key(&from),
            Command::Download { from, len, .. } => {
                self.uploads.get(&from) == Some(&false) && len >= LONG_BYTES
            }
            _ => false,
        };
        let download = match *command {
            Command::Download { from, len, .. } => Some((from, from.wrapping_add(len as u64))),
            _ => None,
        };
        let previous_end = std::mem::replace(&mut self.download_end, download.map(|(_, end)| end));
        self.continues_download = download.is_some_and(|(from, _)| Some(from) == previous_end);
        let written: usize =
            changes.iter_mut().map(|new| self.exchange.apply(&mut new.bytes)).sum();
        let sent = match command {
            Command::Upload(Change { address, bytes }, _) => {
                let shown = bytes.clone();
                let others = self.exchange.apply(bytes);
                let is_plain = others == 0 && self.exchange.can_restore(bytes);
                if !is_plain && self.may_keep(bytes) {
                    self.disguised.push((shown, bytes.clone()));
                }
                self.uploads.insert(*address, false);
                1 + others
            }
            Command::Copy { to, from, .. } => {
                self.uploads.extend((!is_device_address(*from)).then_some((*to, false)));
                1
            }
            Command::Launch(launch) => {
                self.uploads.values_mut().for_each(|is_used| *is_used = true);
                1 + news(&launch.arguments.concat())
            }
            Command::Initialize(change) | Command::Fill { pattern: change, .. } => {
                news(&change.bytes)
            }
            Command::Load { ptx, .. } => ptx.len() / WORD,
            _ => 0,
        };
        self.told.note_sent(written + sent);
    }

    /// Notes what the host is told. An input that it reads back unchanged is the decoy again.
    pub fn on_way_to_host(&mut self, ToGuest { changes, response, .. }: &mut ToGuest) {
        changes.iter().for_each(|change| self.tell(&change.bytes));
        let Response::Done(Ok(Returned { bytes, .. })) = response else { return };
        if self.reads_input && self.restore(bytes) {
            // It learns that much: that the input is unchanged.
            self.told.add(&[0]);
            self.restored_bytes += bytes.len();
            self.download_end = None;
        } else if self.continues_download && bytes.len() >= LONG_BYTES && self.may_keep(bytes) {
            self.told.extend(bytes);
        } else {
            self.tell(bytes);
        }
    }

    fn restore(&self, bytes: &mut Vec<u8>) -> bool {
        let upload = self.disguised.iter().find(|(_, hidden)| hidden == bytes);
        upload.inspect(|(shown, _)| bytes.clone_from(shown)).is_some()
            || self.exchange.restore(bytes)
    }

    fn tell(&mut self, bytes: &[u8]) {
        if self.may_keep(bytes) {
            self.told.add(bytes);
        }
    }

    fn may_keep(&mut self, bytes: &[u8]) -> bool {
        self.kept_bytes += bytes.len();
        self.kept_bytes <= self.most_kept_bytes
    }

    /// Why the host may have known the input, and so may have made a right `answer` all the same.
    pub fn doubt(&self, answer: &[u8]) -> Option<String> {
        if self.kept_bytes > self.most_kept_bytes {
            return Some(format!("the host copied more than {} MiB", self.most_kept_bytes >> 20));
        }
        self.told.doubt(answer)
    }

    /// The share of all bytes read from the device that the host must pay for. It is 0 unless the host has read enough,
    /// besides `answer`, to have spared the kernels a part of their work. An input that it gets back as the decoy is free.
    pub fn share_of_reads_to_time(&self, answer: &[u8]) -> f64 {
        let told = self.told.bytes() as f64;
        if self.told.is_much(answer) { told / (told + self.restored_bytes as f64) } else { 0.0 }
    }
}
