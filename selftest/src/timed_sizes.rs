//! The size at which each sort of card times a product. No card is needed to plan that.

use anyhow::{Context, Result, ensure};
use common::Exercise;
use common::check::{Gpu, Inputs, Plan};
use common::harness::{Test, settings};
use common::matmul::Matmul;
use warplab::emulator::Config;
use warplab::{DeviceInfo, Error, Session};

const SIDE: usize = 4096;

/// SMs of 128 lanes, their clock in MHz, and MiB of memory.
type Card = (usize, usize, usize);

const H100: Card = (132, 1980, 80 << 10);

pub fn tests() -> Vec<Test> {
    // With each, how many times less work it gets than an H100.
    let cases = [
        ("an_h100_has_the_full_size", H100, false, 1),
        ("a_card_half_as_fast_has_it_too", (68, 1980, 16 << 10), false, 1),
        ("a_t4_has_an_eighth", (20, 1590, 16 << 10), false, 8),
        ("a_laptop_has_far_less", (5, 1400, 2 << 10), false, 32),
        ("a_card_with_no_known_clock_has_the_full_size", (20, 0, 16 << 10), false, 1),
        ("a_fast_card_with_little_memory_has_less", (132, 1980, 128), false, 4),
        ("a_witness_gets_a_smaller_input", H100, true, 2),
    ];
    let tests = cases.map(|(name, card, is_witnessed, saving)| {
        Test::new(format!("timed_size::{name}"), move || {
            let work = timed_work(card, is_witnessed)?;
            ensure!(work * saving == SIDE.pow(3), "it gets 1/{}", SIDE.pow(3) / work);
            Ok(())
        })
    });
    tests.into()
}

fn timed_work((sms, mhz, mib): Card, is_witnessed: bool) -> Result<usize> {
    let emulated = Session::emulated(Config::default()).and_then(|_session| DeviceInfo::current());
    let mut info = emulated.map_err(Error::into_anyhow)?;
    (info.sm_count, info.clock_khz, info.memory_bytes) = (sms, 1000 * mhz, mib << 20);

    let mut settings = settings()?;
    (settings.gpu, settings.is_witnessed) = (Some(Gpu { ordinal: 0, info }), is_witnessed);
    let task = Matmul::on_host(crate::sound::long_dot_products::run)
        .with_sizes(|sizes| sizes.timed = Some([SIDE; 3].into()));
    let plan = Plan::new(&Exercise::new("product", task), &Inputs::default(), &settings)?;
    Ok(plan.timed.context("it is not timed")?.size.iter().product())
}
