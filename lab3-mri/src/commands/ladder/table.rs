//! Speeds in pairs a second, as text.

use common::Size;
use common::render::{columns, figure};

use super::Ladder;

/// The characters of the longest bar.
const BAR: f64 = 72.0;

/// Each row is an exercise, its pairs a second, and the size.
pub fn of_own_code(rows: &[(&str, f64, Size)], device: &str, limit: f64) -> String {
    let mut table = vec![["exercise", "size", "speed", "of the limit"].map(str::to_owned).into()];
    for (name, rate, size) in rows {
        table.push(vec![(*name).to_owned(), size.to_string(), tera(*rate), percent(rate / limit)]);
    }
    format!(
        "\n\nQ by your code on {device}, where that limit is {}:\n\n  {}",
        tera(limit),
        columns(&table).join("\n  ")
    )
}

pub fn of_ladder(ladder: &Ladder) -> String {
    let mut heading: Vec<_> = ["rung", "global", "on chip"].map(str::to_owned).into();
    heading.extend(ladder.sizes.iter().map(ToString::to_string));
    heading.extend(["of the limit", "error"].map(str::to_owned));

    let mut table = vec![heading];
    for rung in &ladder.rungs {
        let rates = ladder.rates(rung);
        let mut row =
            vec![rung.name.clone(), figure(rung.global_values), figure(rung.on_chip_values)];
        row.extend(rates.iter().map(|&rate| tera(rate)));
        row.resize(3 + ladder.sizes.len(), "-".to_owned());
        row.extend(rates.last().map(|rate| percent(rate / ladder.limit)));
        row.extend(rung.runs.last().map(|run| format!("{:.1e}", run.relative_error)));
        table.push(row);
    }
    format!(
        "\nThe ladder: Q on {}, in 10¹² pairs a second\n\n  {}\n\n  {}\n\n\
         `global` and `on chip` are the values moved for each pair, as the emulator counts them. The bars, the\n\
         share of the special-function units' limit ({}) and the relative L2 error are at a rung's largest size.",
        ladder.device,
        columns(&table).join("\n  "),
        bars(ladder).join("\n  "),
        tera(ladder.limit)
    )
}

fn bars(ladder: &Ladder) -> Vec<String> {
    let speeds =
        ladder.rungs.iter().filter_map(|rung| Some((&rung.name, ladder.rates(rung).pop()?)));
    let fastest = speeds.clone().fold(0.0, |most, (_, speed)| speed.max(most));
    let bar = |(name, speed): (&String, f64)| {
        let eighths = (8.0 * BAR * speed / fastest).ceil() as usize;
        let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        format!("{name:<21} {}{tip} {}", "█".repeat(eighths / 8), tera(speed))
    };
    speeds.map(bar).collect()
}

fn tera(rate: f64) -> String {
    figure(rate / 1e12)
}

fn percent(share: f64) -> String {
    format!("{}%", figure(100.0 * share))
}
