//! Loads and stores on a GPU.
//!
//! Rust's pointers have no address space. LLVM works it out for those that come from a kernel's
//! parameters, but would reach shared and constant memory by slow generic accesses. So for those
//! two each instruction is spelled out. Their addresses are still pointers, never dereferenced in Rust,
//! because only in pointer arithmetic does LLVM keep constant offsets apart, for `ptxas` to fold in.

use core::ffi::c_char;
use core::panic::Location;

use crate::Plain;
use crate::backend::Pointer;
use crate::element::recast;
#[cfg(target_arch = "nvptx64")]
use core::arch::asm;

/// An address in device memory.
#[derive(Clone, Copy)]
pub struct InGlobal(pub(super) *mut u8);

/// An address in a block's shared memory.
#[derive(Clone, Copy)]
pub struct InShared(pub(super) *mut u8);

/// An address in constant memory.
#[derive(Clone, Copy)]
pub struct InConstant(*mut u8);

/// LLVM moves a vector in one instruction, where it would split an array.
#[derive(Clone, Copy)]
#[repr(simd)]
struct Words<const N: usize>([u32; N]);

impl InShared {
    /// Each copy of this instruction is an array of its own, so it stands once, at a kernel's top.
    #[inline(always)]
    pub(crate) fn declare<Array, T>(
        _ordinal: usize,
        _name: &'static str,
        _shape: &[usize],
    ) -> Self {
        let address: *mut u8;
        // SAFETY: it only declares memory, and takes its address.
        unsafe {
            asm!(
                "{{ .shared .align 16 .b8 array[{bytes}]; mov.u64 {address}, array; }}",
                address = out(reg64) address,
                bytes = const size_of::<Array>(),
                options(nostack, nomem),
            );
        }
        Self(address)
    }

    #[inline(always)]
    pub(crate) fn of_launch(_name: &'static str, _element_bytes: usize) -> (Self, usize) {
        let (address, bytes): (*mut u8, u32);
        // SAFETY: `warplab-build` declares this array in every module.
        unsafe {
            asm!(
                "mov.u64 {address}, launch_shared_memory; mov.u32 {bytes}, %dynamic_smem_size;",
                address = out(reg64) address,
                bytes = out(reg32) bytes,
                options(nostack, nomem, pure),
            );
        }
        (Self(address), bytes as usize)
    }

    #[inline(always)]
    pub(super) fn write<V: Copy>(self, value: V) {
        // SAFETY: `Buffer` keeps the address in bounds, and `V` is made of elements, which are plain bits.
        unsafe {
            match size_of::<V>() {
                1 => {
                    asm!("st.shared.b8 [{}], {};", in(reg64) self.0, in(reg16) u16::from(recast::<V, u8>(value)), options(nostack))
                }
                2 => {
                    asm!("st.shared.b16 [{}], {};", in(reg64) self.0, in(reg16) recast::<V, u16>(value), options(nostack))
                }
                4 => {
                    asm!("st.shared.b32 [{}], {};", in(reg64) self.0, in(reg32) recast::<V, u32>(value), options(nostack))
                }
                8 => {
                    let [a, b]: [u32; 2] = recast(value);
                    asm!("st.shared.v2.b32 [{}], {{{}, {}}};", in(reg64) self.0, in(reg32) a, in(reg32) b, options(nostack));
                }
                _ => {
                    let [a, b, c, d]: [u32; 4] = recast(value);
                    asm!(
                        "st.shared.v4.b32 [{}], {{{}, {}, {}, {}}};",
                        in(reg64) self.0, in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                        options(nostack),
                    );
                }
            }
        }
    }
}

impl InConstant {
    #[inline(always)]
    pub(crate) fn at(address: *mut u8) -> Self {
        Self(address)
    }
}

impl InGlobal {
    #[inline(always)]
    pub(crate) fn at(address: *mut u8) -> Self {
        Self(address)
    }

    #[inline(always)]
    pub(super) fn write<V: Copy>(self, value: V) {
        // SAFETY: `Buffer` keeps the address in bounds, and `V` is made of elements, which are plain bits.
        unsafe {
            match size_of::<V>() {
                1 => self.0.write(recast(value)),
                2 => self.0.cast::<u16>().write(recast(value)),
                4 => self.0.cast::<u32>().write(recast(value)),
                8 => self.0.cast::<Words<2>>().write(recast(value)),
                _ => self.0.cast::<Words<4>>().write(recast(value)),
            }
        }
    }
}

impl Pointer for InGlobal {
    #[inline(always)]
    fn advanced(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    #[inline(always)]
    fn is_aligned(self, bytes: usize) -> bool {
        self.0.addr().is_multiple_of(bytes)
    }

    #[inline(always)]
    fn load<T: Plain, const N: usize>(self) -> [T; N] {
        // SAFETY: `Buffer` keeps the address in bounds, and any bits make elements.
        unsafe {
            match size_of::<[T; N]>() {
                1 => recast(self.0.read()),
                2 => recast(self.0.cast::<u16>().read()),
                4 => recast(self.0.cast::<u32>().read()),
                8 => recast(self.0.cast::<Words<2>>().read()),
                _ => recast(self.0.cast::<Words<4>>().read()),
            }
        }
    }

    #[inline(always)]
    #[track_caller]
    fn out_of_bounds<const D: usize>(self, _: [usize; D], _: [usize; D], _: usize, _: bool) {
        fail_bounds_check();
    }
}

macro_rules! offset_pointer {
    ($pointer:ident, $load:literal) => {
        impl Pointer for $pointer {
            #[inline(always)]
            fn advanced(self, bytes: usize) -> Self {
                Self(self.0.wrapping_add(bytes))
            }

            #[inline(always)]
            fn is_aligned(self, bytes: usize) -> bool {
                self.0.addr().is_multiple_of(bytes)
            }

            #[inline(always)]
            fn load<T: Plain, const N: usize>(self) -> [T; N] {
                let (half, a, b, c, d): (u16, u32, u32, u32, u32);
                // SAFETY: `Buffer` keeps the address in bounds, and any bits make elements.
                unsafe {
                    match size_of::<[T; N]>() {
                        1 => {
                            asm!(concat!($load, ".u8 {}, [{}];"), out(reg16) half, in(reg64) self.0, options(nostack, readonly));
                            recast(half as u8)
                        }
                        2 => {
                            asm!(concat!($load, ".b16 {}, [{}];"), out(reg16) half, in(reg64) self.0, options(nostack, readonly));
                            recast(half)
                        }
                        4 => {
                            asm!(concat!($load, ".b32 {}, [{}];"), out(reg32) a, in(reg64) self.0, options(nostack, readonly));
                            recast(a)
                        }
                        8 => {
                            asm!(
                                concat!($load, ".v2.b32 {{{}, {}}}, [{}];"),
                                out(reg32) a, out(reg32) b, in(reg64) self.0,
                                options(nostack, readonly),
                            );
                            recast([a, b])
                        }
                        _ => {
                            asm!(
                                concat!($load, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"),
                                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) self.0,
                                options(nostack, readonly),
                            );
                            recast([a, b, c, d])
                        }
                    }
                }
            }

            #[inline(always)]
            #[track_caller]
            fn out_of_bounds<const D: usize>(self, _: [usize; D], _: [usize; D], _: usize, _: bool) {
                fail_bounds_check();
            }
        }
    };
}
offset_pointer!(InShared, "ld.shared");
offset_pointer!(InConstant, "ld.const");

/// Ends the launch as a failed C `assert` does: the driver prints the line and the thread.
#[inline(always)]
#[track_caller]
fn fail_bounds_check() -> ! {
    unsafe extern "C" {
        fn __assertfail(
            message: *const c_char,
            file: *const c_char,
            line: u32,
            function: *const c_char,
            char_size: usize,
        );
    }
    let place = Location::caller();
    let file = place.file_as_c_str().as_ptr();
    // SAFETY: the three strings are static, and end in a zero.
    unsafe { __assertfail(c"index in bounds".as_ptr(), file, place.line(), c"kernel".as_ptr(), 1) };
    core::intrinsics::abort()
}
