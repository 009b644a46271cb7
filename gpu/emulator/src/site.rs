//! Finds the place in the student's source that asked for an operation.

use std::panic::Location;
use std::path::Path;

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

    /// The callers in the workspace, outside `gpu/`, the innermost first.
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
            .filter(|site| {
                let in_workspace = !Path::new(&site.file).has_root();
                in_workspace && !site.file.starts_with("gpu/")
            })
            .collect()
    }
}
