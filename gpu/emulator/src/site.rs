//! Finds the place in the student's source that asked for an operation.

use std::panic::Location;

use backtrace::Backtrace;
use warplab_findings::Site;

/// A position as the compiler supplies it: cheap to pass and to compare by address.
pub(crate) type Caller = &'static Location<'static>;

/// Where the host asked for an operation.
#[derive(Clone)]
pub(crate) enum Origin {
    Known(Caller),
    /// `cust` does not pass its caller on, so the stack has to say. Reading it is slow, and is put
    /// off until a report needs it.
    Stack(Backtrace),
}

impl Origin {
    pub fn from_stack() -> Self {
        Self::Stack(Backtrace::new_unresolved())
    }

    /// `None` in a binary without line tables.
    pub fn site(&self) -> Option<Site> {
        self.sites().into_iter().next()
    }

    /// The callers outside `gpu/` and other libraries, the innermost first.
    pub fn sites(&self) -> Vec<Site> {
        let mut stack = match self {
            Self::Known(caller) => return vec![Site::from(*caller)],
            Self::Stack(stack) => stack.clone(),
        };
        stack.resolve();
        let symbols = stack.frames().iter().flat_map(|frame| frame.symbols());
        symbols
            .filter_map(|symbol| {
                let file = symbol.filename()?.to_str()?;
                Some(Site::new(file, symbol.lineno()?, symbol.colno().unwrap_or(0)))
            })
            .filter(|site| is_users(&site.file))
            .collect()
    }
}

/// A program's own files may lie anywhere, so this goes by what is not one.
fn is_users(file: &str) -> bool {
    const LIBRARIES: [&str; 5] =
        ["/rustc/", "/library/core/", "/library/alloc/", "/library/std/", "/registry/src/"];
    file.ends_with(".rs")
        && !file.starts_with("gpu/")
        && !LIBRARIES.iter().any(|library| file.contains(library))
}
