//! Where the user gets Python packages, and how, as pip and uv are told.

mod layer;
mod pip;
mod uv;

use anyhow::Result;
pub use layer::{Settings, variable};

impl Settings {
    /// Each setting comes from the first of these that has it: pip's variables, uv's, pip's files,
    /// and uv's.
    pub fn read() -> Result<Self> {
        let layers = [pip::variables(), uv::variables()].into_iter();
        Ok(layers.chain(pip::files()?).chain(uv::files()?).fold(Self::default(), Self::or))
    }
}
