//! Rust closures that C++ calls through a plain pointer to a function.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use warplab_cpp::Slot;

use super::arguments::Argument;

/// Makes a [`Callback`] of a closure. The text is its parameter's declaration in C++.
///
/// ```text
/// callback!("double (*clock)()", () -> f64 { now() })
/// ```
///
/// A plain pointer has no room for what a closure captures. So each use of this macro points to its
/// closure from a static of its own, and panics if it is reached again while that callback lives.
#[macro_export]
macro_rules! callback {
    ($declaration:literal, ($($name:ident: $ty:ty),*) $(-> $result:ty)? $body:block) => {{
        use ::std::sync::atomic::{AtomicPtr, Ordering};

        static CLOSURE: AtomicPtr<()> = AtomicPtr::new(::std::ptr::null_mut());

        extern "C-unwind" fn forward($($name: $ty),*) $(-> $result)? {
            let closure = CLOSURE.load(Ordering::Acquire).cast::<Box<dyn Fn($($ty),*) $(-> $result)?>>();
            assert!(!closure.is_null(), "C++ has kept a callback after the call that it was for");
            // SAFETY: C++ may use a callback only during the call that borrows it. So it lives, and is the only
            // one that has the static.
            unsafe { (*closure)($($name),*) }
        }

        let closure: Box<Box<dyn Fn($($ty),*) $(-> $result)? + '_>> = Box::new(Box::new(|$($name: $ty),*| $body));
        let (declaration, parameters) = ($declaration, <[&str]>::len(&[$(stringify!($name)),*]));
        // SAFETY: `forward` takes the static for a closure of this type, and nothing else can name it.
        unsafe { $crate::cpp::host::Callback::new(declaration, parameters, forward as *const _, &CLOSURE, closure) }
    }};
}

/// What [`callback!`](crate::callback) makes. A call takes a reference to it.
pub struct Callback<C> {
    declaration: &'static str,
    parameters: usize,
    forward: *const c_void,
    /// Points to the closure for as long as this lives.
    home: &'static AtomicPtr<()>,
    _closure: Box<C>,
}

impl<C> Callback<C> {
    /// # Safety
    ///
    /// `forward` is a function as in `declaration`, which calls the `C` that `home` points to.
    #[doc(hidden)]
    pub unsafe fn new(
        declaration: &'static str,
        parameters: usize,
        forward: *const c_void,
        home: &'static AtomicPtr<()>,
        closure: Box<C>,
    ) -> Self {
        let address = ptr::from_ref(&*closure).cast_mut().cast();
        let claim =
            home.compare_exchange(ptr::null_mut(), address, Ordering::AcqRel, Ordering::Acquire);
        assert!(claim.is_ok(), "the callback `{declaration}` is made again while it still lives");
        Self { declaration, parameters, forward, home, _closure: closure }
    }
}

impl<C> Drop for Callback<C> {
    fn drop(&mut self) {
        self.home.store(ptr::null_mut(), Ordering::Release);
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

#[cfg(test)]
mod tests {
    use std::{mem, panic};

    use super::*;

    #[test]
    fn one_use_of_the_macro_has_one_callback_at_a_time() {
        let make = |value: &'static i32| callback!("int (*get)()", () -> i32 { *value });
        // SAFETY: this is the signature that `make` declares.
        let call =
            |raw| unsafe { mem::transmute::<*const c_void, extern "C-unwind" fn() -> i32>(raw)() };
        let first = make(&1);
        assert!(panic::catch_unwind(|| drop(make(&2))).is_err());
        assert_eq!(call((&first).into_raw()), 1);
        drop(first);
        assert_eq!(call((&make(&3)).into_raw()), 3);
    }
}
