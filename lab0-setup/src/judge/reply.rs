//! What a call returned, in a form that can leave the worker.

use std::fmt;

use serde::{Deserialize, Serialize};
use warplab::Error;
use warplab::emulator::ErrorCode;

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Success,
    /// A call of the driver failed.
    Driver {
        call: String,
        code: u32,
        text: String,
    },
    /// An error that the code made itself.
    Own(String),
}

impl Reply {
    /// Also prints it under `label`, for the report to show.
    pub fn noted(label: &str, error: Option<Error>) -> Self {
        let reply = error.map_or(Self::Success, |error| match error.failure() {
            Some(failure) => Self::Driver {
                call: failure.call.to_owned(),
                code: failure.code,
                text: failure.to_string(),
            },
            None => Self::Own(format!("{:#}", error.cause())),
        });
        println!("{label}: {reply}");
        reply
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::Success)
    }

    /// Whether a driver call whose name starts with `prefix` failed with `expected`. Host code in C++ tells
    /// only the error, so any call of the runtime will do.
    pub fn is(&self, prefix: &str, expected: ErrorCode) -> bool {
        let Self::Driver { call, code, .. } = self else { return false };
        (call.starts_with(prefix) || call.starts_with("cuda")) && *code == expected as u32
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Success => f.write_str("no error"),
            Self::Driver { text, .. } | Self::Own(text) => f.write_str(text),
        }
    }
}
