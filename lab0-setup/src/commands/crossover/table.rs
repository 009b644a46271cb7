//! The times as text.

use common::render::{columns, figure};

use super::measurements::{Crossover, Measurements, Row, WAYS, Way};

pub fn text(measurements: &Measurements) -> String {
    let heading = ["elements"].into_iter().chain(WAYS.map(|way| way.name)).map(str::to_owned);
    let row = |Row { elements, times }: &Row| {
        let times = WAYS.iter().map(|way| figure((way.milliseconds)(times)));
        [short(*elements as f64)].into_iter().chain(times).collect()
    };
    let rows: Vec<_> =
        [heading.collect()].into_iter().chain(measurements.rows.iter().map(row)).collect();

    let mut lines = vec![format!("Milliseconds for c = a + b, on {}:", measurements.hardware())];
    lines.extend(columns(&rows).into_iter().map(|line| format!("  {line}")));
    lines.push(String::new());
    lines.extend(WAYS[1..].iter().map(|way| verdict(measurements, way)));
    lines.join("\n")
}

fn verdict(measurements: &Measurements, way: &Way) -> String {
    let result = match measurements.crossover(way) {
        Crossover::Always => "faster than the CPU at every length".to_owned(),
        Crossover::Never => "still behind the CPU at the greatest length".to_owned(),
        Crossover::From { between, .. } => {
            let [shorter, longer] = between.map(|len| short(len as f64));
            format!("overtakes the CPU between {shorter} and {longer} elements")
        }
    };
    format!("{}: {result}.", way.name)
}

/// Such as "30K" or "1.5M".
pub fn short(elements: f64) -> String {
    let mut units = [(1e9, "G"), (1e6, "M"), (1e3, "K")].into_iter();
    let (unit, letter) = units.find(|(unit, _)| elements.round() >= *unit).unwrap_or((1.0, ""));
    format!("{}{letter}", figure(elements / unit))
}
