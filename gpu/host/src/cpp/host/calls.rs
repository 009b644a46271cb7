//! Calls of the host code, and their errors.

use cust::memory::bytemuck::{self, Pod};
use warplab_cpp::{Slot, probe};
use warplab_driver::Failure;
use warplab_emulator::{Finding, Kind};

use super::arguments::{Arguments, Outcome, Status};
use super::library::Installed;
use crate::cpp::misfit::noted;
use crate::{Error, Result};

/// Calls a function of the C++ host code, and gives a [`Result`].
///
/// ```text
/// call!(sum(x, len = x.len(), result))     // cudaError_t sum(const float* x, size_t len, float* result)
/// call!(clamp(value, low, high) -> f32)    // float clamp(float value, float low, float high)
/// ```
///
/// Each argument is a variable, or a name and its value. Without `->`, the function returns a `cudaError_t`,
/// which becomes the error.
#[macro_export]
macro_rules! call {
    ($function:ident($($name:ident $(= $value:expr)?),* $(,)?)) => {
        $crate::cpp::host::call_checked(
            stringify!($function),
            &[$(stringify!($name)),*],
            ($({ $(let $name = $value;)? $name },)*),
        )
    };
    ($function:ident($($name:ident $(= $value:expr)?),* $(,)?) -> $result:ty) => {
        $crate::cpp::host::call::<$result>(
            stringify!($function),
            &[$(stringify!($name)),*],
            ($({ $(let $name = $value;)? $name },)*),
        )
    };
}

/// What [`call!`](crate::call) does. `names` are those of the parameters.
pub fn call<R: Outcome>(function: &str, names: &[&str], arguments: impl Arguments) -> Result<R> {
    let installed = Installed::get()?;
    let (result, parameters) = (R::slot(function), arguments.slots(names));
    let message = match installed.function(function)? {
        Some((address, [returned, taken @ ..])) => {
            match probe::difference(function, &parameters, taken) {
                Some(difference) => difference,
                None if !result.accepts(*returned) => format!("`{function}` has the wrong result"),
                None => {
                    // What failed in an earlier call explains nothing in this one.
                    installed.take_check()?;
                    warplab_runtime::take_reason();
                    // SAFETY: the compiler has said that this is its signature.
                    return Ok(unsafe { arguments.pass_to(address) });
                }
            }
        }
        _ => format!("{} has no function `{function}`", installed.source.path),
    };
    let parameters: Vec<_> = parameters.into_iter().map(|slot: Slot| slot.declaration).collect();
    let finding = Finding::new(Kind::CompileError, message)
        .label(installed.source.mention_of(function), "the lab cannot call this")
        .help(format!(
            "declare it so:\nextern \"C\" {}({})",
            result.declaration,
            parameters.join(", ")
        ));
    Err(noted(finding.into()).into())
}

/// The same for a function that returns a `cudaError_t`. An error has the line of the `CHECK` that met it.
pub fn call_checked(function: &str, names: &[&str], arguments: impl Arguments) -> Result<()> {
    let status: Status = call(function, names, arguments)?;
    if status == Status::SUCCESS {
        return Ok(());
    }
    let installed = Installed::get()?;
    let (call, site) = match installed.take_check()? {
        Some((text, site)) => (text.split('(').next().unwrap_or(text), Some(site)),
        None => (&*function.to_owned().leak(), installed.source.mention_of(function)),
    };
    status.into_result(call).map_err(|error| error.at(site))
}

/// A [constant](crate::cpp::Source::constant) of the file. If it cannot be read, the file does not fit the lab.
pub fn constant(name: &str) -> Result<usize> {
    Ok(Installed::get()?.source.constant(name).map_err(noted)?)
}

impl Status {
    /// `cudaSuccess`.
    pub const SUCCESS: Self = Self(0);
    const UNKNOWN: Self = Self(999);

    /// What a callback tells C++ of its result. The driver's codes mean the same to the runtime.
    pub fn of(result: Result<()>) -> Self {
        let of_error =
            |error: Error| error.failure().map_or(Self::UNKNOWN, |failure| Self(failure.code));
        result.map_or_else(of_error, |()| Self::SUCCESS)
    }

    /// It, as the result of `call`.
    pub fn into_result(self, call: &'static str) -> Result<()> {
        if self == Self::SUCCESS {
            return Ok(());
        }
        let [name, meaning] = Installed::get()?.explain(self.0)?.map(str::to_owned);
        let known = warplab_runtime::take_reason().filter(|(code, _)| *code == self.0);
        let reason = known.map_or(meaning, |(_, reason)| reason);
        Err(Failure { call, code: self.0, name, reason }.into())
    }
}

/// The `len` values that `fill` writes. Each starts with every bit set, which is a NaN.
pub fn output<T: Pod>(len: usize, fill: impl FnOnce(&mut [T]) -> Result<()>) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); len];
    bytemuck::cast_slice_mut::<T, u8>(&mut values).fill(u8::MAX);
    fill(&mut values).map(|()| values)
}
