//! The size at which each sort of card times a product. No card is needed to plan that.

use anyhow::{Context, Result, ensure};
use common::Exercise;
use common::check::{Gpu, Inputs, Plan};
use common::harness::{Test, settings};
use common::matmul::Matmul;
use warplab::emulator::Config;
use warplab::{DeviceInfo, Error, Session};

const SIDE: usize = 4096;

/// SMs of 128 lanes, their clock in MHz, MiB of memory, and its GB/s.
type Card = (usize, usize, usize, usize);

const H100: Card = (132, 1980, 80 << 10, 3352);
const LAPTOP: Card = (5, 1400, 2 << 10, 96);

pub fn tests() -> Vec<Test> {
    let (cube, flat, tiny) = ([SIDE; 3], [SIDE, SIDE, 1], [64; 3]);
    // With each, how many times less work it gets than an H100.
    let cases = [
        ("an_h100_has_the_full_size", H100, cube, false, 1),
        ("a_card_half_as_fast_has_it_too", (68, 1980, 16 << 10, 760), cube, false, 1),
        ("a_t4_has_an_eighth", (20, 1590, 16 << 10, 320), cube, false, 8),
        ("a_laptop_has_far_less", LAPTOP, cube, false, 32),
        ("a_card_with_no_known_clocks_has_the_full_size", (20, 0, 16 << 10, 0), cube, false, 1),
        ("a_fast_card_with_little_memory_has_less", (132, 1980, 128, 3352), cube, false, 4),
        ("slow_memory_has_less_to_move", (132, 1980, 80 << 10, 480), flat, false, 4),
        ("work_that_takes_no_time_stays_on_any_card", LAPTOP, tiny, false, 1),
        ("a_witness_gets_a_smaller_input", H100, cube, true, 2),
    ];
    let tests = cases.map(|(name, card, full, is_witnessed, saving)| {
        Test::new(format!("timed_size::{name}"), move || {
            let work = timed_work(card, full, is_witnessed)?;
            let full_work: usize = full.iter().product();
            ensure!(work * saving == full_work, "it gets 1/{}", full_work / work);
            Ok(())
        })
    });
    tests.into()
}

fn timed_work(card: Card, full: [usize; 3], is_witnessed: bool) -> Result<usize> {
    let (sms, mhz, mib, gb_per_second) = card;
    let emulated = Session::emulated(Config::default()).and_then(|_session| DeviceInfo::current());
    let mut info = emulated.map_err(Error::into_anyhow)?;
    (info.sm_count, info.clock_khz, info.memory_bytes) = (sms, 1000 * mhz, mib << 20);
    // Such a bus moves 1,000 bytes in the two transfers of a cycle.
    (info.bus_bits, info.memory_clock_khz) = (4000, 1000 * gb_per_second);

    let mut settings = settings()?;
    (settings.gpu, settings.is_witnessed) = (Some(Gpu { ordinal: 0, info }), is_witnessed);
    let task = Matmul::on_host(crate::sound::long_dot_products::run)
        .with_sizes(|sizes| sizes.timed = Some(full.into()));
    let plan = Plan::new(&Exercise::new("product", task), &Inputs::default(), &settings)?;
    Ok(plan.timed.context("it is not timed")?.size.iter().product())
}
