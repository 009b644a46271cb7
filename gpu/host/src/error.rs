//! Errors that know their line.

use std::fmt;
use std::panic::Location;

use cust::error::CudaError;
use cust::sys::CUresult;
use warplab_driver::{Failure, take_failure};
use warplab_emulator::Site;

/// The result of host code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An [`anyhow::Error`], with the line where `?` first met it.
///
/// `cust` says only what sort of error a call had. Converting it to this type adds the driver call
/// that failed, and the driver's reason.
pub struct Error {
    cause: anyhow::Error,
    location: &'static Location<'static>,
    /// The line of the C++ host code that returned it, if such code did.
    in_cpp: Option<Site>,
}

impl Error {
    /// An error with this text.
    #[track_caller]
    pub fn msg(text: impl Into<String>) -> Self {
        anyhow::Error::msg(text.into()).into()
    }

    /// Where it arose.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// The same, or else the line of C++ host code that returned it.
    pub fn site(&self) -> Site {
        self.in_cpp.clone().unwrap_or_else(|| self.location.into())
    }

    pub(crate) fn at(self, in_cpp: Option<Site>) -> Self {
        Self { in_cpp, ..self }
    }

    /// What went wrong, without the place.
    pub fn cause(&self) -> &anyhow::Error {
        &self.cause
    }

    /// The driver call that failed, if one did.
    pub fn failure(&self) -> Option<&Failure> {
        self.cause.downcast_ref()
    }

    /// The error for code that uses `anyhow` itself.
    pub fn into_anyhow(self) -> anyhow::Error {
        self.cause.context(format!("at {}:{}", self.location.file(), self.location.line()))
    }
}

impl<E: Into<anyhow::Error>> From<E> for Error {
    #[track_caller]
    fn from(error: E) -> Self {
        let mut cause = error.into();
        if cause.is::<CudaError>()
            && let Some(failure) = take_failure()
        {
            cause = failure.into();
        }
        Self { cause, location: Location::caller(), in_cpp: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}, at {}:{}", self.cause, self.location.file(), self.location.line())
    }
}

/// As `Display`, because `main` and `unwrap` show this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Checks a call that `cust` does not wrap.
#[track_caller]
pub(crate) fn check(code: CUresult) -> Result<()> {
    match code {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(Error::from(CudaError::UnknownError)),
    }
}
