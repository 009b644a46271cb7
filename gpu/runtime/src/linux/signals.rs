//! What a signal in a whole program means: the host touched a page that the guard has closed, or it crashed.
//!
//! These signals come from the thread's own instructions, so a handler may lock what that thread does not hold.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicIsize, Ordering::Relaxed};
use std::{mem, ptr};

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, siginfo_t, ucontext_t};
use warplab_emulator::{Finding, Kind, MemoryKind, Site, is_device_address};

use super::{call, guard, lines};

/// A stack that has overflowed has no room for a handler.
const HANDLER_STACK_BYTES: usize = 1 << 20;
/// The program may have ruined the heap, or crashed while it held a lock. Its report gets this long.
const SECONDS_TO_REPORT: u32 = 5;

/// A harmless access to a closed page is let through alone, so that the next one is seen too. That costs two
/// signals. After this many, such a page stays open until the next call of the runtime.
static SINGLE_STEPS: AtomicIsize = AtomicIsize::new(20_000);

/// The signal that is being reported.
static CRASH: AtomicI32 = AtomicI32::new(0);

thread_local! {
    static IS_STEPPING: Cell<bool> = const { Cell::new(false) };
    /// The address of an access that was tried again although the guard did not know its page, and the guard's
    /// closings until then.
    static RETRIED: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
    /// An address near the start of the stack, in the thread that has installed the handler.
    static STACK_START: Cell<u64> = const { Cell::new(0) };
}

/// Hears of a crash in place of a supervisor.
static LISTENER: OnceLock<fn(Vec<Finding>)> = OnceLock::new();

/// For a process that only calls into a library of C++. If this thread crashes, `listener` gets the findings
/// so far and the crash, before the process ends.
pub fn on_crash(listener: fn(Vec<Finding>)) {
    if LISTENER.set(listener).is_ok() {
        install();
    }
}

pub fn install() {
    let on_the_stack = 0;
    STACK_START.set((&raw const on_the_stack).addr() as u64);
    let stack = Vec::<u8>::with_capacity(HANDLER_STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: stack.cast(), ss_flags: 0, ss_size: HANDLER_STACK_BYTES };
    // SAFETY: the stack is never freed, zeros are a valid `sigaction`, and the handler has the type that
    // `SA_SIGINFO` asks for.
    unsafe {
        libc::sigaltstack(&raw const stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        for signal in [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP] {
            libc::sigaction(signal, &raw const action, ptr::null_mut());
        }
        // Rust ignores it, and a C++ program expects to end when its reader has gone.
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
}

extern "C" fn handle(signal: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    // SAFETY: the field is plain data, whether or not this signal gives it a meaning.
    let address = unsafe { info.si_addr() }.addr() as u64;
    if signal == SIGTRAP && IS_STEPPING.take() {
        processor::trap_after_next_instruction(context, false);
        return call::locked("a signal", |_, _| guard::write().close_again());
    }
    let is_mended = signal == SIGSEGV
        && match call::in_progress() {
            // The access is the emulator's.
            Some(_) => guard::write().open_stretch(address),
            None => let_through(address, context),
        };
    if is_mended {
        return;
    }
    CRASH.store(signal, Relaxed);
    // SAFETY: `give_up` has the type of a handler.
    unsafe {
        libc::signal(libc::SIGALRM, give_up as *const () as usize);
        libc::signal(signal, libc::SIG_DFL);
        libc::alarm(SECONDS_TO_REPORT);
    }
    // x86 does not tell an address that no process can have, so the registers have to.
    let is_told = info.si_code != libc::SI_KERNEL;
    let suspects = if is_told { vec![address] } else { processor::registers(context) };
    // A function may use some bytes past its stack pointer.
    let stack_end = processor::stack_pointer(context).saturating_sub(256);
    report_crash(signal, is_told.then_some(address), stack_end, &suspects);
    // SAFETY: as above. The signal arrives when this handler returns.
    unsafe { libc::raise(signal) };
}

/// Ends a program whose report is stuck by the signal of its crash, since the alarm is none of its own.
extern "C" fn give_up(_: c_int) {
    // SAFETY: zeros are an empty set of signals.
    unsafe {
        libc::pthread_sigmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
        libc::raise(CRASH.load(Relaxed));
    }
}

/// Checks an access to a page that the guard has closed, and arranges for it to succeed. `false` for other pages.
fn let_through(address: u64, context: &mut ucontext_t) -> bool {
    call::locked("a signal", |_, device| {
        let byte = address..address.saturating_add(1);
        let Some(pages) = guard::read().pages_in(&byte).first().cloned() else {
            // Another thread may have opened it since. A second fault is a crash only if nothing has closed it again.
            let is_shared =
                device.room_at(address).is_some_and(|(kind, _)| kind != MemoryKind::Device);
            let attempt = (address, guard::read().closings());
            return is_shared && RETRIED.replace(attempt) != attempt;
        };
        // The protection is only a clue, because another thread may have changed it since.
        let is_write = processor::was_writing(context).unwrap_or(!pages.is_written);
        if device.host_touches(byte.clone(), is_write, lines::current()) {
            guard::write().close(device);
            return true;
        }
        guard::write().open_pages(&byte);
        if SINGLE_STEPS.fetch_sub(1, Relaxed) > 0 {
            IS_STEPPING.set(processor::trap_after_next_instruction(context, true));
        }
        true
    })
}

fn report_crash(signal: c_int, address: Option<u64>, stack_end: u64, suspects: &[u64]) {
    let site = lines::current().map(Site::from);
    let in_call = call::in_progress();
    let cause = match (signal, address) {
        (SIGSEGV | SIGBUS, Some(0..4096)) => "it followed a null pointer".to_owned(),
        (SIGSEGV, Some(address)) if (stack_end..STACK_START.get()).contains(&address) => {
            "its stack overflowed, by a large local array or by recursion".to_owned()
        }
        (SIGSEGV | SIGBUS, Some(address)) => format!("it has no memory at {address:#x}"),
        (SIGSEGV | SIGBUS, None) => "it followed a pointer that leads nowhere".to_owned(),
        (SIGFPE, _) => "it divided an integer by zero".to_owned(),
        (SIGABRT, _) => {
            "it aborted, as after a failed `assert`, an uncaught exception or damage to the heap"
                .to_owned()
        }
        _ => "it ran an illegal instruction".to_owned(),
    };
    let crash = Finding::new(Kind::Panic, format!("your host code crashed: {cause}"));
    let crash = crash.label(site.clone(), "it was running this line");
    let Some(name) = in_call else {
        let is_access = signal == SIGSEGV || signal == SIGBUS;
        let crash = (!(is_access && report_device_pointer(site, suspects))).then_some(crash);
        if let Some(listener) = LISTENER.get() {
            let earlier = call::locked("a signal", |_, device| device.report().findings.clone());
            return listener(earlier.into_iter().chain(crash).collect());
        }
        crash.iter().for_each(warplab_driver::note_crash);
        return warplab_driver::end_program();
    };
    let help = format!("check the host pointers and the sizes that `{name}` is given");
    match LISTENER.get() {
        Some(listener) => listener(vec![crash.help(help)]),
        None => warplab_driver::note_crash(&crash.help(help)),
    }
}

/// Adds a finding if one of `suspects` points into device memory.
fn report_device_pointer(site: Option<Site>, suspects: &[u64]) -> bool {
    call::locked("a signal", |state, device| {
        let mut suspects = suspects.iter().copied();
        let Some(address) =
            suspects.find(|&address| is_device_address(address) && device.holds(address))
        else {
            return false;
        };
        let origin = state.allocation_at(address).and_then(|(allocation, _)| allocation.caller);
        let finding = Finding::new(
            Kind::OutOfBounds,
            "the host followed a pointer to device memory",
        )
        .label(site, "your host code crashed here")
        .label(origin.map(Site::from), "only kernels and copies can reach this memory")
        .help(
            "copy it to the host with `cudaMemcpy` first, or allocate it with `cudaMallocManaged`",
        );
        device.report_finding(finding);
        true
    })
}

#[cfg(target_arch = "x86_64")]
mod processor {
    use libc::{REG_EFL, REG_ERR, REG_R8, REG_RAX, REG_RCX, REG_RSP, ucontext_t};

    pub fn was_writing(context: &ucontext_t) -> Option<bool> {
        Some(context.uc_mcontext.gregs[REG_ERR as usize] & 2 != 0)
    }

    pub fn stack_pointer(context: &ucontext_t) -> u64 {
        context.uc_mcontext.gregs[REG_RSP as usize] as u64
    }

    /// Sets or clears the trap flag. It returns whether this processor has one.
    pub fn trap_after_next_instruction(context: &mut ucontext_t, traps: bool) -> bool {
        const TRAP_FLAG: i64 = 1 << 8;
        let flags = &mut context.uc_mcontext.gregs[REG_EFL as usize];
        *flags = if traps { *flags | TRAP_FLAG } else { *flags & !TRAP_FLAG };
        true
    }

    /// Unoptimised code keeps an address in `rax`, so that comes first.
    pub fn registers(context: &ucontext_t) -> Vec<u64> {
        let numbers = [REG_RAX].into_iter().chain(REG_R8..=REG_RCX);
        numbers.map(|number| context.uc_mcontext.gregs[number as usize] as u64).collect()
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod processor {
    use libc::ucontext_t;

    pub fn was_writing(_: &ucontext_t) -> Option<bool> {
        None
    }

    pub fn stack_pointer(_: &ucontext_t) -> u64 {
        u64::MAX
    }

    pub fn trap_after_next_instruction(_: &mut ucontext_t, _: bool) -> bool {
        false
    }

    pub fn registers(_: &ucontext_t) -> Vec<u64> {
        Vec::new()
    }
}
