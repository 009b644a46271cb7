//! Remembers that C++ code did not fit its caller, because the caller may handle the error or drop it.

use std::sync::{Mutex, PoisonError};

use super::source::Refusal;

static FIRST: Mutex<Option<Refusal>> = Mutex::new(None);

pub(super) fn noted(refusal: Refusal) -> Refusal {
    FIRST.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(|| refusal.clone());
    refusal
}

/// Why a launch or a call could not go to C++ code, if that has happened since this was last asked.
pub fn take_misfit() -> Option<Refusal> {
    FIRST.lock().unwrap_or_else(PoisonError::into_inner).take()
}
