//! What `bad-pointer` returns.

use warplab::Result;

/// What three calls in a row returned.
pub struct Aftermath {
    /// The launch of the kernel with the bad pointer.
    pub launch: Result<()>,
    /// The wait for that kernel.
    pub wait: Result<()>,
    /// An allocation that has nothing to do with it.
    pub allocation: Result<()>,
}
