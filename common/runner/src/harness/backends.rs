//! Where a test runs.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;

use crate::check::Settings;
use crate::gpu::find_gpu;
use crate::lab::Lab;
use crate::limits::Limits;
use crate::test::{Skipped, Test};

impl Test {
    /// A test that gets settings with a GPU, and is skipped where there is none. With
    /// `WARPLAB_BACKEND=gpu` it fails there instead.
    pub fn on_gpu(
        lab: &'static Lab,
        name: impl Into<String>,
        run: impl FnOnce(Settings) -> Result<Option<Skipped>> + Send + 'static,
    ) -> Self {
        Self::skippable(name, move || {
            let backend = std::env::var("WARPLAB_BACKEND").unwrap_or_default();
            if backend == "emulator" {
                return Ok(Some(Skipped(
                    "needs a GPU, and WARPLAB_BACKEND is `emulator`".to_owned(),
                )));
            }
            // One test may take most of the card's memory.
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
            match find_gpu(lab, 0) {
                Ok(gpu) => run(Settings { gpu: Some(gpu), ..settings()? }),
                Err(why) if backend == "gpu" => Err(why),
                Err(why) => Ok(Some(Skipped(format!("needs a GPU: {why}")))),
            }
        })
    }
}

/// The settings of a test in the emulator.
pub fn settings() -> Result<Settings> {
    Ok(Settings::new(Limits::from_env()?))
}
