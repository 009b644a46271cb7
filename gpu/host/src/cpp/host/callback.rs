//! Rust closures that C++ calls through a plain pointer to a function.

use std::ffi::c_void;

use warplab_cpp::Slot;

use super::arguments::Argument;

/// Makes a [`Callback`] of a closure. The text is its parameter's declaration in C++.
///
/// ```text
/// callback!("double (*clock)()", () -> f64 { now() })
/// ```
///
/// A plain pointer has no room for what a closure captures. So each use of this macro keeps its latest
/// closure in a static of its own, and must not be reached again while C++ can still call that.
#[macro_export]
macro_rules! callback {
    ($declaration:literal, ($($name:ident: $ty:ty),*) $(-> $result:ty)? $body:block) => {{
        use ::std::sync::atomic::{AtomicPtr, Ordering};

        static CLOSURE: AtomicPtr<()> = AtomicPtr::new(::std::ptr::null_mut());

        extern "C-unwind" fn forward($($name: $ty),*) $(-> $result)? {
            let closure = CLOSURE.load(Ordering::Acquire).cast::<Box<dyn Fn($($ty),*) $(-> $result)?>>();
            // SAFETY: C++ may use a callback only during the call that borrows it, and with it the closure.
            unsafe { (*closure)($($name),*) }
        }

        let closure: Box<Box<dyn Fn($($ty),*) $(-> $result)? + '_>> = Box::new(Box::new(|$($name: $ty),*| $body));
        CLOSURE.store(::std::ptr::from_ref(&*closure).cast_mut().cast(), Ordering::Release);
        let parameters = <[&str]>::len(&[$(stringify!($name)),*]);
        $crate::cpp::host::Callback::new($declaration, parameters, forward as *const _, closure)
    }};
}

/// What [`callback!`](crate::callback) makes. A call takes a reference to it.
pub struct Callback<C> {
    declaration: &'static str,
    parameters: usize,
    forward: *const c_void,
    _closure: C,
}

impl<C> Callback<C> {
    #[doc(hidden)]
    pub fn new(
        declaration: &'static str,
        parameters: usize,
        forward: *const c_void,
        closure: C,
    ) -> Self {
        Self { declaration, parameters, forward, _closure: closure }
    }
}

impl<C> Argument for &Callback<C> {
    type Raw = *const c_void;

    fn slot(&self, _: &str) -> Slot {
        Slot::callback(self.declaration, self.parameters)
    }

    fn into_raw(self) -> Self::Raw {
        self.forward
    }
}
