//! A run's speed against the two limits of its GPU, as measured or as estimated.

use lab_task::Cost;
use maud::{Markup, html};
use warplab::DeviceInfo;
use warplab::estimate::Estimate;

use crate::check::Outcome;
use crate::render::bench::Rates;
use crate::render::{estimate, figure};

const SIZE: (f64, f64) = (640.0, 340.0);
/// The room for the axes' labels, at the left and at the bottom.
const MARGIN: (f64, f64) = (64.0, 44.0);

/// Operations and bytes a second.
#[derive(Clone, Copy)]
struct Speed {
    flops: f64,
    bandwidth: f64,
}

pub fn measured(outcome: &Outcome<'_>, device: &DeviceInfo, rates: &Rates) -> Markup {
    let most = Speed { flops: device.peak_flops(), bandwidth: device.peak_bandwidth() };
    picture(outcome, Speed { flops: rates.flops, bandwidth: rates.bandwidth }, most, "this GPU", "")
}

pub fn estimated(outcome: &Outcome<'_>, cost: &Cost, found: &Estimate) -> Markup {
    let (card, seconds) = (found.card(), found.ms / 1e3);
    let speed = Speed {
        flops: cost.flops / seconds,
        bandwidth: (cost.input_bytes + cost.output_bytes) / seconds,
    };
    let most = Speed { flops: card.peak_flops(), bandwidth: card.memory_rate };
    picture(outcome, speed, most, &estimate::card(card), "estimated ")
}

/// `origin` stands before the unit of the speeds.
fn picture(outcome: &Outcome<'_>, rates: Speed, most: Speed, card: &str, origin: &str) -> Markup {
    let Speed { flops: peak, bandwidth } = most;
    if ![rates.flops, rates.bandwidth, bandwidth].iter().all(|rate| rate.is_normal() && *rate > 0.0)
    {
        return html! {};
    }
    let (ridge, needed) = (peak / bandwidth, rates.flops / rates.bandwidth);
    // What the kernel asks for, before any cache, is known only at the size that the emulator counted.
    let requested = outcome.shown.as_ref().map(|trial| {
        let counters = &trial.report.counters;
        let bytes =
            (counters.global_loads + counters.global_stores + counters.global_atomics).bytes;
        outcome.exercise.task.cost_of(&trial.case).flops / bytes as f64
    });
    let requested = requested.filter(|intensity| intensity.is_normal());

    let decades = |least: f64, most: f64| {
        ((least / 1.5).log10().floor() as i32, (most * 1.5).log10().ceil() as i32)
    };
    let least = needed.min(requested.unwrap_or(needed));
    let across = decades(least.min(ridge), needed.max(ridge).max(requested.unwrap_or(0.0)));
    let up = decades(rates.flops.min(bandwidth * 10f64.powi(across.0)), peak.max(rates.flops));
    let along = |value: f64, (first, last): (i32, i32)| {
        (value.log10() - f64::from(first)) / f64::from(last - first)
    };
    let x = |intensity| (MARGIN.0 + along(intensity, across) * (SIZE.0 - MARGIN.0 - 20.0)).round();
    let y = |flops| (SIZE.1 - MARGIN.1 - along(flops, up) * (SIZE.1 - MARGIN.1 - 12.0)).round();
    let (left, right) = (10f64.powi(across.0), 10f64.powi(across.1));

    html! {
        svg viewBox={ "0 0 " (SIZE.0) " " (SIZE.1) } width=(SIZE.0) role="img" aria-label="roofline" {
            @for intensity in (across.0..=across.1).map(|power| 10f64.powi(power)) {
                line.grid x1=(x(intensity)) x2=(x(intensity)) y1="12" y2=(SIZE.1 - MARGIN.1) {}
                text x=(x(intensity)) y=(SIZE.1 - MARGIN.1 + 16.0) { (figure(intensity)) }
            }
            @for flops in (up.0..=up.1).map(|power| 10f64.powi(power)) {
                line.grid x1=(x(left)) x2=(x(right)) y1=(y(flops)) y2=(y(flops)) {}
                text.end x=(MARGIN.0 - 6.0) y=(y(flops) + 4.0) { (figure(flops / 1e12)) }
            }
            text x=(SIZE.0 / 2.0) y=(SIZE.1 - 6.0) { "operations for each byte" }
            text transform={ "translate(12 " (SIZE.1 / 2.0) ") rotate(-90)" } { (origin) "TFLOP/s" }
            polyline.roof points={ (x(left)) "," (y(left * bandwidth)) " " (x(ridge)) "," (y(peak)) " " (x(right)) "," (y(peak)) } {}
            text.end x=(x(right)) y=(y(peak) - 6.0) { (figure(peak / 1e12)) " TFLOP/s, " (figure(bandwidth / 1e9)) " GB/s" }
            @if let Some(requested) = requested {
                line.wire x1=(x(requested)) x2=(x(needed)) y1=(y(rates.flops)) y2=(y(rates.flops)) {}
                circle.hollow cx=(x(requested)) cy=(y(rates.flops)) r="5" {}
            }
            circle.used cx=(x(needed)) cy=(y(rates.flops)) r="5" {}
        }
        p {
            "The line is the most that " (card) " can do in " code { "f32" } ". The full dot counts each input and output byte once. "
            "The hollow dot counts each byte that the kernels asked for in the emulator; where it lies above the line, the caches made up the difference."
        }
    }
}
