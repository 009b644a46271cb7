//! Holds the picture in `docs/estimates.md` to `data/h100.json`.

use std::error::Error;
use std::{env, fs};

use plotters::prelude::*;
use serde::Deserialize;

const PICTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/h100.svg");
/// If this is set, the test writes the picture anew.
const REDRAW: &str = "WARPLAB_REDRAW";

/// One kernel at one size.
#[derive(Deserialize)]
struct Pair {
    measured_ms: f64,
    estimated_ms: f64,
    /// As in the manual's table.
    group: String,
}

/// With each group, its name and its pairs.
fn groups() -> impl Iterator<Item = (&'static str, Vec<Pair>)> {
    let groups = ["Fitted", "Set aside", "Later"].map(|name| {
        let mut pairs: Vec<Pair> = serde_json::from_str(include_str!("../data/h100.json")).unwrap();
        pairs.retain(|pair| pair.group.eq_ignore_ascii_case(name));
        (name, pairs)
    });
    groups.into_iter().filter(|(_, pairs)| !pairs.is_empty())
}

fn draw(text: &mut String) -> Result<(), Box<dyn Error>> {
    const TIMES: std::ops::Range<f64> = 1e-3..1e3;
    const LABEL: (&str, u32) = ("sans-serif", 16);
    let page = SVGBackend::with_string(text, (640, 620)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&page)
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(70)
        .build_cartesian_2d(TIMES.log_scale(), TIMES.log_scale())?;
    let label = |ms: &f64| format!("{}", *ms as f32);
    (chart.configure_mesh().max_light_lines(0).label_style(LABEL))
        .x_desc("measured on an H100, ms")
        .y_desc("estimated, ms")
        .x_label_formatter(&label)
        .y_label_formatter(&label)
        .draw()?;
    for (factor, shade) in [(1.0_f64, 0.8), (0.5, 0.25), (2.0, 0.25)] {
        let ends = [TIMES.start * factor.recip().max(1.0), TIMES.end * factor.recip().min(1.0)];
        chart.draw_series(LineSeries::new(ends.map(|ms| (ms, factor * ms)), BLACK.mix(shade)))?;
    }
    let styles = [
        RGBColor(0, 114, 178).stroke_width(1),
        RGBColor(213, 94, 0).filled(),
        RGBColor(0, 158, 115).filled(),
    ];
    for ((name, pairs), style) in groups().zip(styles) {
        let dots =
            pairs.iter().map(|pair| Circle::new((pair.measured_ms, pair.estimated_ms), 4, style));
        chart
            .draw_series(dots)?
            .label(name)
            .legend(move |(x, y)| Circle::new((x + 10, y), 4, style));
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font(LABEL)
        .background_style(WHITE)
        .draw()?;
    Ok(page.present()?)
}

#[test]
fn the_picture_shows_the_data() {
    let mut text = String::new();
    draw(&mut text).unwrap();
    if env::var_os(REDRAW).is_some() {
        fs::write(PICTURE, &text).unwrap();
    }
    let stored = fs::read_to_string(PICTURE).unwrap();
    assert!(
        stored.lines().eq(text.lines()),
        "data/h100.svg is out of date; run this with {REDRAW}=1"
    );
}
