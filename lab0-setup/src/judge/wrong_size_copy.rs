//! Judges a copy that the driver must refuse, and one that checks its own size.

use common::compare::Mismatch;
use common::cpp::{Char, Source, Status, call};
use common::{Answer, Case, Cost, Judge, Size, Sizes, Task, Values};
use warplab::emulator::ErrorCode;
use warplab::prelude::*;

use super::packing::{pack, unpack};
use super::reply::Reply;
use super::sizes::untimed_sizes;

/// A driver may round an allocation up to a page of 2 MiB. This many floats are 4 MiB.
const FAR_TOO_MANY: usize = 1 << 20;

pub fn judge(
    overflow: fn(&mut DeviceBuffer<f32>, &[f32]) -> Result<()>,
    upload: fn(&mut DeviceSlice<f32>, &[f32]) -> Result<()>,
) -> Judge {
    Judge::new(WrongSizeCopy { overflow, upload })
}

pub fn in_cpp(_: &Source) -> Judge {
    judge(
        |to, from| {
            call!(overflow(to = &mut **to, from, from_len = from.len()) -> Status)?
                .into_result("cudaMemcpy")
        },
        |to, from| {
            let (to_len, from_len, mut text) = (to.len(), from.len(), [Char(0); 256]);
            let (message, message_len) = (&mut text[..], 256_usize);
            let status = call!(upload(to, to_len, from, from_len, message, message_len) -> Status)?;
            match Char::text_of(&text) {
                text if text.is_empty() || status == Status::SUCCESS => {
                    status.into_result("cudaMemcpy")
                }
                text => Err(Error::msg(text)),
            }
        },
    )
}

pub struct WrongSizeCopy {
    pub overflow: fn(&mut DeviceBuffer<f32>, &[f32]) -> Result<()>,
    pub upload: fn(&mut DeviceSlice<f32>, &[f32]) -> Result<()>,
}

/// One call of `upload`: the length of its source, its reply, and whether the buffer then held what
/// it should.
type Upload = (usize, Reply, bool);

impl Task for WrongSizeCopy {
    fn sizes(&self) -> Sizes {
        untimed_sizes("N", 1..=1 << 16, &[1, 2, 1000])
    }

    fn provokes_an_error(&self) -> bool {
        true
    }

    fn cost(&self, _: &Size) -> Cost {
        Cost::default()
    }

    fn values(&self) -> Vec<Values> {
        vec![Values::Random]
    }

    fn is_about_printing(&self) -> bool {
        true
    }

    fn run(&self, case: &Case) -> Result<Answer> {
        let [len] = case.size.extents();
        let (old, new) = (case.floats(0, len), case.floats(1, len + FAR_TOO_MANY));
        let mut buffer = DeviceBuffer::from_slice(&old)?;
        let overflow = Reply::noted("overflow", (self.overflow)(&mut buffer, &new).err());

        let mut uploads: Vec<Upload> = Vec::new();
        for given in [len + 1, len - 1, len] {
            buffer.copy_from(&old)?;
            let result = (self.upload)(&mut buffer, &new[..given]);
            let reply = Reply::noted(&format!("upload of {given}"), result.err());
            let expected = if given == len { &new[..len] } else { &old };
            uploads.push((given, reply, warplab::peek(&buffer)? == expected));
        }
        pack(&(overflow, uploads))
    }

    fn judge(&self, case: &Case, answer: &Answer) -> anyhow::Result<Option<Mismatch>> {
        let (overflow, uploads): (Reply, Vec<Upload>) = unpack(answer)?;
        if !overflow.is("cuMemcpyHtoD", ErrorCode::InvalidValue) {
            let message =
                format!("`overflow` should return the driver's refusal, but returned: {overflow}");
            let help =
                "give `memcpy_htod` the size of all of `from`, in bytes, and pass its error on";
            return Ok(Some(Mismatch::new(message).with_help(help)));
        }
        Ok(uploads.iter().find_map(|upload| wrong_upload(case.size[0], upload)))
    }
}

fn wrong_upload(room: usize, (given, reply, holds_expected): &Upload) -> Option<Mismatch> {
    let names = |text: &str, number: usize| {
        text.split(|c: char| !c.is_ascii_digit()).any(|word| word.parse() == Ok(number))
    };
    let problem = match (reply, *given == room) {
        (Reply::Success, true) if *holds_expected => return None,
        (Reply::Success, true) => "did not copy them".to_owned(),
        (_, true) => format!("failed: {reply}"),
        (Reply::Success, false) => "returned no error".to_owned(),
        (_, false) if !holds_expected => "changed the buffer".to_owned(),
        (Reply::Own(text), false) if names(text, *given) && names(text, room) => return None,
        (_, false) => format!("returned an error without both lengths: {reply}"),
    };
    let message = format!("with {given} values for a buffer of {room}, `upload` {problem}");
    Some(
        Mismatch::new(message)
            .with_help("compare the lengths first, and copy only if they are equal"),
    )
}
