//! A ladder, and its table.

use lab_schema::terminal::columns;

/// The characters of the longest bar.
const BAR: f64 = 24.0;

/// Kernels for one problem, each of which adds an idea to the one before.
pub struct Ladder {
    /// What they compute, and on which card.
    pub title: String,
    /// That of the speeds, such as "TFLOP/s".
    pub unit: &'static str,
    /// The name of each size, if they were timed at several.
    pub sizes: Vec<String>,
    /// Over the rungs' names, and then over each of their cells.
    pub headings: Vec<String>,
    /// From the first idea to the last.
    pub rungs: Vec<Rung>,
    /// The name and the speed of a library or of a limit of the hardware.
    pub peer: Option<(&'static str, f64)>,
    /// What the headings mean.
    pub key: String,
}

/// One kernel.
pub struct Rung {
    /// The idea that it adds.
    pub name: String,
    /// Its row of the table.
    pub cells: Vec<String>,
    /// At each size. A slow rung may leave out the last ones.
    pub speeds: Vec<f64>,
}

impl Ladder {
    /// A table, with a bar for each rung's speed at its largest size.
    pub fn text(&self) -> String {
        let row = |rung: &Rung| [std::slice::from_ref(&rung.name), &rung.cells].concat();
        let table: Vec<_> =
            [self.headings.clone()].into_iter().chain(self.rungs.iter().map(row)).collect();
        let speeds = self.rungs.iter().map(|rung| rung.speeds.last().copied().unwrap_or(0.0));
        let fastest = speeds.clone().fold(0.0, f64::max);
        let bars = [String::new()].into_iter().chain(speeds.map(|speed| bar(speed / fastest)));
        let lines = columns(&table).into_iter().zip(bars);
        let body: String =
            lines.map(|(line, bar)| format!("\n  {line}  {bar}").trim_end().to_owned()).collect();
        format!("{}:{body}\n\n  {}", self.title, self.key.replace('\n', "\n  "))
    }
}

fn bar(share: f64) -> String {
    let eighths = (8.0 * BAR * share).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn example() -> Ladder {
        let rung = |name: &str, speeds: &[f64]| Rung {
            name: name.to_owned(),
            cells: vec![speeds.len().to_string()],
            speeds: speeds.to_vec(),
        };
        Ladder {
            title: "A sum".to_owned(),
            unit: "GB/s",
            sizes: vec!["small".to_owned(), "large".to_owned()],
            headings: vec!["rung".to_owned(), "sizes".to_owned()],
            rungs: vec![rung("a < b", &[0.01]), rung("tree", &[9.0, 48.0])],
            peer: Some(("copy", 50.0)),
            key: "sizes: how many ran.".to_owned(),
        }
    }

    #[test]
    fn the_fastest_rung_has_the_longest_bar_and_the_slowest_still_has_one() {
        let rows = format!("  a < b       1  ▏\n  tree        2  {}\n", "█".repeat(24));
        assert_eq!(
            example().text(),
            format!("A sum:\n  rung    sizes\n{rows}\n  sizes: how many ran.")
        );
    }
}
