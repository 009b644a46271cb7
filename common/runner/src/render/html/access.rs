//! Which lane touches which sector or bank.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use warplab::emulator::limits::{BANKS, SECTOR_BYTES, WARP_SIZE};
use warplab::emulator::{AccessPattern, MemorySpace, Report, Site};
use warplab_findings::diagnostic::span;

use crate::sources::Sources;

/// The width of a lane, and of a bank.
const STEP: usize = 26;
const WIDTH: usize = STEP * WARP_SIZE;
const BOX: usize = 20;
/// The top of the sectors or banks.
const FLOOR: usize = 84;
/// The height of one word in a bank.
const WORD: usize = 7;

/// The most wasteful request of each access. Wasteful ones are open at first.
pub fn pictures(sources: Sources, report: &Report) -> Markup {
    let lines = report.kernels.iter().flat_map(|kernel| &kernel.lines);
    let accesses: Vec<_> =
        lines.flat_map(|line| line.patterns.iter().map(move |pattern| (line, pattern))).collect();
    html! {
        @if !accesses.is_empty() {
            h3 { "Which lane touches what" }
            p { "For each access, the one request of a warp that wasted most. The 32 lanes are on top. Below are the 32-byte sectors that move, filled where a lane wanted the bytes, or the 32 banks, with a bar for each different word that a bank must deliver." }
        }
        @for (position, (line, pattern)) in accesses.iter().enumerate() {
            @let site = Site { file: line.file.clone(), line: line.line, column: pattern.column };
            @let code = sources.get(&line.file).map_or(pattern.buffer.as_str(), |text| &text[span(text, &site)]);
            @let is_wasteful = pattern.cost > pattern.least_cost;
            details open[is_wasteful || position == 0] {
                summary {
                    "line " (line.line) ": " code { (code) } ", a " (pattern.width) "-byte " (pattern.action) ": "
                    b.wasteful[is_wasteful] { (pattern.cost) " " (unit(pattern)) }
                    @if is_wasteful { ", where " (pattern.least_cost) " would do" }
                }
                @match pattern.space {
                    MemorySpace::Shared => (banks(pattern)),
                    _ => (sectors(pattern)),
                }
            }
        }
    }
}

fn unit(pattern: &AccessPattern) -> String {
    let unit = match pattern.space {
        MemorySpace::Global => "sector",
        MemorySpace::Shared => "wavefront",
        MemorySpace::Constant => "read",
    };
    format!("{unit}{}", if pattern.cost == 1 { "" } else { "s" })
}

fn active(pattern: &AccessPattern) -> impl Iterator<Item = (usize, usize)> {
    pattern
        .addresses
        .iter()
        .enumerate()
        .filter_map(|(lane, address)| Some((lane, (*address)? as usize)))
}

/// The lanes, each with a line down to `target(address)`, above `floor`.
fn drawing(
    pattern: &AccessPattern,
    height: usize,
    target: impl Fn(usize) -> f64,
    floor: Markup,
) -> Markup {
    html! {
        svg viewBox={ "0 0 " (WIDTH) " " (height) } width=(WIDTH) role="img" aria-label={ (pattern.cost) " " (unit(pattern)) } {
            @for (lane, address) in pattern.addresses.iter().enumerate() {
                rect.lane.idle[address.is_none()] x=(lane * STEP + 2) y="1" width=(STEP - 4) height=(BOX) rx="3" {
                    title { "lane " (lane) @if let Some(address) = address { ": byte " (address) } @else { " takes no part" } }
                }
                text x=(lane * STEP + STEP / 2) y="15" { (lane) }
            }
            @for (lane, address) in active(pattern) {
                line.wire x1=(lane * STEP + STEP / 2) y1=(BOX + 1) x2=(format!("{:.1}", target(address))) y2=(FLOOR) {}
            }
            (floor)
        }
    }
}

fn sectors(pattern: &AccessPattern) -> Markup {
    let touched: BTreeSet<_> = active(pattern).map(|(_, address)| address / SECTOR_BYTES).collect();
    let pitch = (WIDTH / touched.len().max(1)).min(8 * STEP);
    let (byte, first) =
        ((pitch - 4) as f64 / SECTOR_BYTES as f64, touched.first().copied().unwrap_or(0));
    let left = |address: usize| {
        (touched.range(..address / SECTOR_BYTES).count() * pitch + 2) as f64
            + (address % SECTOR_BYTES) as f64 * byte
    };
    let width = f64::from(pattern.width) * byte;
    let floor = html! {
        @for (position, sector) in touched.iter().enumerate() {
            rect.sector x=(position * pitch + 2) y=(FLOOR) width=(pitch - 4) height=(BOX) {}
            text.small x=(position * pitch + pitch / 2) y=(FLOOR + BOX + 12) { "+" (sector - first) }
        }
        @for (_, address) in active(pattern) {
            rect.used x=(format!("{:.1}", left(address))) y=(FLOOR) width=(format!("{width:.1}")) height=(BOX) {}
        }
    };
    drawing(pattern, FLOOR + BOX + 18, |address| left(address) + width / 2.0, floor)
}

fn banks(pattern: &AccessPattern) -> Markup {
    let mut words: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for (_, address) in active(pattern) {
        for word in address / 4..(address + pattern.width as usize).div_ceil(4) {
            words.entry(word % BANKS).or_default().insert(word);
        }
    }
    let deepest = words.values().map(BTreeSet::len).max().unwrap_or(0);
    let floor = html! {
        @for bank in 0..BANKS {
            rect.sector x=(bank * STEP + 2) y=(FLOOR) width=(STEP - 4) height=(BOX) {}
            text x=(bank * STEP + STEP / 2) y=(FLOOR + 14) { (bank) }
            @for (depth, word) in words.get(&bank).into_iter().flatten().enumerate() {
                rect.used.conflict[pattern.cost > pattern.least_cost && depth >= pattern.least_cost as usize]
                    x=(bank * STEP + 2) y=(FLOOR + BOX + 2 + depth * WORD) width=(STEP - 4) height=(WORD - 2) { title { "word " (word) } }
            }
        }
    };
    drawing(
        pattern,
        FLOOR + BOX + 4 + deepest * WORD,
        |address| (address / 4 % BANKS * STEP + STEP / 2) as f64,
        floor,
    )
}
