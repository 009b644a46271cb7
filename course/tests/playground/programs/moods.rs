//! Does what its argument says. Its kernels are in a module, which reaches back through `crate::`.

#![forbid(non_snake_case)]

mod kernels;

use warplab::prelude::*;

const WIDTH: usize = 32;

fn main() -> Result<()> {
    let mood = std::env::args().nth(1).unwrap_or_default();
    let _context = warplab::cust::quick_init()?;
    let mut y = DeviceBuffer::<u32>::zeroed(WIDTH * WIDTH)?;
    let launch = || Launch::new(1, WIDTH);
    match mood.as_str() {
        "endless" => kernels::endless(launch(), &mut y)?,
        "race" | "crash" => kernels::scatter(launch(), &mut y, 0)?,
        "unsupported" => drop(warplab::cust::module::Module::from_ptx("", &[])?),
        "streams" => {
            let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
            // SAFETY: the buffer outlives the copy, and pageable memory is read during the call.
            unsafe { y.async_copy_from(&vec![0; WIDTH * WIDTH], &stream)? };
            kernels::scatter(launch(), &mut y, 1)?;
        }
        _ => kernels::scatter(launch(), &mut y, WIDTH)?,
    }
    synchronize()?;
    println!("host");
    match mood.as_str() {
        "crash" => std::process::abort(),
        "seven" => std::process::exit(7),
        _ => Ok(()),
    }
}
