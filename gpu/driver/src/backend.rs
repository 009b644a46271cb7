//! Who answers the driver calls.

use std::sync::RwLock;
use std::{env, sync::PoisonError};

/// Who answers the driver calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The checking emulator.
    Emulator,
    /// NVIDIA's driver.
    Gpu,
}

static SELECTED: RwLock<Option<Backend>> = RwLock::new(None);

/// Sends all later calls to `backend`. No buffer, stream or event of the other one may be alive.
pub fn select(backend: Backend) {
    *SELECTED.write().unwrap_or_else(PoisonError::into_inner) = Some(backend);
}

/// The selected back end. Until one is: what `WARPLAB_BACKEND` names, or else a GPU if there is one.
pub fn backend() -> Backend {
    let selected = *SELECTED.read().unwrap_or_else(PoisonError::into_inner);
    selected.unwrap_or_else(|| {
        let backend = match env::var("WARPLAB_BACKEND").as_deref() {
            Ok("emulator") => Backend::Emulator,
            Ok("gpu") => Backend::Gpu,
            _ => warplab_system::probe().map_or(Backend::Emulator, |_| Backend::Gpu),
        };
        select(backend);
        backend
    })
}
