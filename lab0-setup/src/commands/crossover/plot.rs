//! The times as a picture. Both axes are logarithmic, so a fixed cost is flat and a cost for each
//! element is a diagonal.

use std::ops::Range;

use anyhow::Result;
use common::render::figure;
use plotters::prelude::*;

use super::measurements::{Crossover, Measurements, Row, WAYS, Way};
use super::table::short;

/// One for each of [`WAYS`]. They also differ to a colour-blind reader.
const COLOURS: [RGBColor; 3] = [RGBColor(70, 70, 70), RGBColor(0, 114, 178), RGBColor(213, 94, 0)];
const FONT: &str = "sans-serif";

pub fn svg(measurements: &Measurements) -> Result<String> {
    let mut text = String::new();
    draw(measurements, &SVGBackend::with_string(&mut text, (900, 560)).into_drawing_area())?;
    Ok(text)
}

fn draw(
    measurements: &Measurements,
    page: &DrawingArea<SVGBackend<'_>, plotters::coord::Shift>,
) -> Result<()> {
    let points = |way: &Way| -> Vec<_> {
        let point = |row: &Row| (row.elements as f64, (way.milliseconds)(&row.times));
        measurements.rows.iter().map(point).collect()
    };
    let (lengths, times): (Vec<_>, Vec<_>) = WAYS.iter().flat_map(points).unzip();
    let (lengths, times) = (with_margin(&lengths), with_margin(&times));

    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(page)
        .caption(format!("c = a + b on {}", measurements.hardware()), (FONT, 20))
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(75)
        .build_cartesian_2d(lengths.log_scale(), times.clone().log_scale())?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style((FONT, 16))
        .x_desc("elements")
        .y_desc("milliseconds")
        .x_label_formatter(&|len| short(*len))
        .y_label_formatter(&|time| figure(*time))
        .draw()?;

    for (way, colour) in WAYS.iter().zip(COLOURS) {
        let style = colour.filled().stroke_width(2);
        chart
            .draw_series(LineSeries::new(points(way), style).point_size(3))?
            .label(way.name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    for (row, (way, colour)) in (1..).zip(WAYS.iter().zip(COLOURS).skip(1)) {
        let Crossover::From { elements, .. } = measurements.crossover(way) else { continue };
        let (foot, head) = ((elements, times.start), (elements, times.end));
        chart.plotting_area().draw(&PathElement::new([foot, head], colour.mix(0.6)))?;
        let label = format!("crossover near {}", short(elements));
        let label = Text::new(label, (6, -20 * row), (FONT, 16).into_font().color(&colour));
        chart.plotting_area().draw(&(EmptyElement::at(foot) + label))?;
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 16))
        .background_style(WHITE)
        .border_style(BLACK)
        .draw()?;
    Ok(page.present()?)
}

fn with_margin(values: &[f64]) -> Range<f64> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(0.0, f64::max);
    least / 2.0..most * 2.0
}
