//! Turns a panic in student code into a value.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use crate::Site;

/// A caught panic.
#[derive(Clone, Debug, Default)]
pub struct Panic {
    /// What it said.
    pub message: String,
    /// Where it was raised.
    pub site: Option<Site>,
}

impl Panic {
    /// Whether it came from `todo!()`.
    pub fn is_todo(&self) -> bool {
        self.message.starts_with("not yet implemented")
    }
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

/// Only the hook learns where a panic was raised. It cannot be set while a panic unwinds, and queued kernels
/// may first run just then, when a buffer is dropped. So queueing one calls this too.
pub(crate) fn set_hook() {
    static HOOK: Once = Once::new();
    if thread::panicking() {
        return;
    }
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return print(info);
            }
            let message = info.payload_as_str().unwrap_or("a panic without a message").to_owned();
            CAUGHT.set(Some(Panic { message, site: info.location().map(Site::from) }));
        }));
    });
}

/// Runs `code`. A panic in it is returned, and not printed.
pub fn catch_panic<R>(code: impl FnOnce() -> R) -> Result<R, Panic> {
    set_hook();
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(was_catching);
    result.map_err(|_| {
        CAUGHT.take().unwrap_or(Panic { message: "a panic on another thread".into(), site: None })
    })
}
