//! Hands a launch to the selected back end.

use std::any::type_name;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::panic::Location;

use cust::stream::Stream;
use cust::sys::{self, CUfunction_attribute};
use warplab_device::__private::Module;
use warplab_driver::{Backend, Failure, backend, require_context};
use warplab_emulator::{BufferArg, StreamId};

use crate::cpp::{self, Passing, StandIn};
use crate::error::check;
use crate::launch::shape;
use crate::{DeviceMemory, Error, Launch, Plain, Result, Scalar, modules, timing};

/// One argument of a launch.
pub struct Argument<'a> {
    name: &'static str,
    /// Of a buffer, its element's.
    rust_type: &'static str,
    value: Value,
    borrowed: PhantomData<&'a ()>,
}

enum Value {
    /// With its size.
    Scalar(*const c_void, usize),
    /// With its length.
    Buffer(BufferArg, usize),
}

impl<'a> Argument<'a> {
    pub fn scalar<T: Scalar>(name: &'static str, value: &'a T) -> Self {
        let value = Value::Scalar(std::ptr::from_ref(value).cast(), size_of::<T>());
        Self { name, rust_type: type_name::<T>(), value, borrowed: PhantomData }
    }

    pub fn buffer<T: Plain>(
        name: &'static str,
        memory: &'a impl DeviceMemory<T>,
        writable: bool,
    ) -> Self {
        let (address, len) = memory.extent();
        let buffer = BufferArg { name, address, element_bytes: size_of::<T>(), writable };
        let value = Value::Buffer(buffer, len);
        Self { name, rust_type: type_name::<T>(), value, borrowed: PhantomData }
    }

    fn for_cpp(&self) -> cpp::Parameter {
        let passing = match self.value {
            Value::Scalar(_, bytes) => Passing::Value { bytes },
            Value::Buffer(buffer, _) if buffer.writable => Passing::Writable,
            Value::Buffer(..) => Passing::ReadOnly,
        };
        cpp::Parameter { name: self.name.to_owned(), rust_type: self.rust_type.to_owned(), passing }
    }

    /// Where the driver finds the values of its PTX parameters.
    fn parameters(&self) -> Vec<*const c_void> {
        match &self.value {
            Value::Scalar(value, _) => vec![*value],
            Value::Buffer(buffer, len) => {
                vec![(&raw const buffer.address).cast(), std::ptr::from_ref(len).cast()]
            }
        }
    }
}

/// A kernel, as its launcher describes it.
pub struct Kernel<'a> {
    pub name: &'static str,
    pub module: &'static Module,
    /// The type name of the function being launched, generic arguments included.
    pub instance: &'static str,
    /// For each instance that was compiled: that name, and its PTX entry's.
    pub entries: &'a [(&'static str, &'static str)],
    pub max_threads: Option<usize>,
}

impl Kernel<'_> {
    /// `body` is what each emulated thread runs.
    #[track_caller]
    pub fn launch(
        &self,
        launch: Launch<'_>,
        arguments: &[Argument<'_>],
        body: Box<dyn Fn() + Send>,
    ) -> Result<()> {
        let Some(&(_, entry)) =
            self.entries.iter().find(|(instance, _)| *instance == self.instance)
        else {
            let arguments = self.instance.split_once('<').map_or("", |(_, arguments)| arguments);
            let message = format!(
                "`{}` was not compiled for `<{arguments}`; add that to its `instances(..)`",
                self.name
            );
            return Err(Error::msg(message));
        };
        match backend() {
            Backend::Emulator => self.emulate(entry, launch, arguments, body),
            Backend::Gpu => self.run_on_gpu(entry, launch, arguments),
        }
    }

    #[track_caller]
    fn emulate(
        &self,
        name: &'static str,
        launch: Launch<'_>,
        arguments: &[Argument<'_>],
        body: Box<dyn Fn() + Send>,
    ) -> Result<()> {
        let buffers = arguments.iter().filter_map(|argument| match argument.value {
            Value::Buffer(buffer, _) => Some(buffer),
            Value::Scalar(..) => None,
        });
        let emulated = warplab_emulator::Launch {
            name,
            caller: Location::caller(),
            grid: shape(launch.grid),
            block: shape(launch.block),
            shared_bytes: launch.shared_bytes,
            large_shared: launch.large_shared,
            max_threads: self.max_threads,
            buffers: buffers.collect(),
            body,
        };
        let stream = StreamId(launch.stream.map_or(0, |stream| stream.as_inner().addr()));
        let queued =
            require_context().and_then(|()| warplab_emulator::device().launch(emulated, stream));
        Ok(queued.map_err(|error| Failure::emulated("cuLaunchKernel", error))?)
    }

    #[track_caller]
    fn run_on_gpu(
        &self,
        entry: &'static str,
        launch: Launch<'_>,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let in_cpp = || arguments.iter().map(Argument::for_cpp).collect();
        let function = match cpp::stand_in(self.module, entry, in_cpp)? {
            None => modules::function(self.module, entry)?,
            Some(StandIn::Function(function)) => function,
            Some(StandIn::Nothing) => return Ok(()),
        };
        // A value that does not fit becomes one that the driver refuses.
        let narrow = |value: usize| u32::try_from(value).unwrap_or(u32::MAX);
        let ([grid_x, grid_y, grid_z], [x, y, z]) =
            (shape(launch.grid).0.map(narrow), shape(launch.block).0.map(narrow));
        let shared_bytes = narrow(launch.shared_bytes);
        if launch.large_shared {
            let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded, and stays so.
            check(unsafe { sys::cuFuncSetAttribute(function, limit, shared_bytes.cast_signed()) })?;
        }
        let stream = launch.stream.map_or(std::ptr::null_mut(), Stream::as_inner);
        let mut parameters: Vec<_> = arguments.iter().flat_map(Argument::parameters).collect();
        let (parameters, extra) = (parameters.as_mut_ptr().cast(), std::ptr::null_mut());

        let watch = timing::before_launch(stream)?;
        // SAFETY: `#[kernel]` made the entry and the launcher from one signature, and a stand-in was
        // checked against it, so the parameters match. The driver copies them before it returns.
        check(unsafe {
            sys::cuLaunchKernel(
                function,
                grid_x,
                grid_y,
                grid_z,
                x,
                y,
                z,
                shared_bytes,
                stream,
                parameters,
                extra,
            )
        })?;
        watch.map_or(Ok(()), |start| timing::after_launch(start, stream, entry, function, &launch))
    }
}
