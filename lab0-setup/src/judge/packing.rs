//! Answers that are more than a list of numbers.

use common::Answer;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn pack(observed: &impl Serialize) -> warplab::Result<Answer> {
    Ok(Answer::of(&serde_json::to_vec(observed)?))
}

/// The reverse of [`pack`].
pub fn unpack<T: DeserializeOwned>(answer: &Answer) -> anyhow::Result<T> {
    Ok(serde_json::from_slice(&answer.bytes)?)
}
