//! A series as a picture: one bar for each kernel, and a line for cuBLAS.

use anyhow::Result;
use common::render::figure;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::series::Series;

const FONT: &str = "sans-serif";
/// They also differ to a colour-blind reader.
const BARS: RGBColor = RGBColor(0, 114, 178);
const PEER: RGBColor = RGBColor(213, 94, 0);

pub fn svg(series: &Series) -> Result<String> {
    let mut text = String::new();
    let height = 130 + 32 * series.rows.len() as u32;
    draw(series, &SVGBackend::with_string(&mut text, (900, height)).into_drawing_area())?;
    Ok(text)
}

fn draw(series: &Series, page: &DrawingArea<SVGBackend<'_>, plotters::coord::Shift>) -> Result<()> {
    let times = series.rows.iter().map(|row| row.ms).chain(series.cublas_ms);
    let fastest = series.rate(times.fold(f64::INFINITY, f64::min));
    let rows = series.rows.len() as f64;
    let label = |side| TextStyle::from((FONT, 16)).pos(Pos::new(side, VPos::Center));

    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(page)
        .caption(series.title(), (FONT, 20))
        .margin(15)
        .margin_left(230)
        .x_label_area_size(50)
        .build_cartesian_2d(0.0..1.1 * fastest, -0.6..rows)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .label_style((FONT, 16))
        .x_desc("TFLOP/s")
        .x_label_formatter(&|rate| figure(*rate))
        .draw()?;
    let area = chart.plotting_area();
    for (position, row) in series.rows.iter().rev().enumerate() {
        let (rate, y) = (series.rate(row.ms), position as f64);
        area.draw(&Rectangle::new([(0.0, y - 0.35), (rate, y + 0.35)], BARS.filled()))?;
        area.draw(
            &(EmptyElement::at((rate, y)) + Text::new(figure(rate), (6, 0), label(HPos::Left))),
        )?;
        let (x, y) = area.map_coordinate(&(0.0, y));
        page.draw(&Text::new(row.name.as_str(), (x - 8, y), label(HPos::Right)))?;
    }
    if let Some(rate) = series.cublas_ms.map(|time| series.rate(time)) {
        area.draw(&PathElement::new([(rate, -0.6), (rate, rows)], PEER.stroke_width(2)))?;
        let name = Text::new("cuBLAS fp32", (-6, 0), label(HPos::Right).color(&PEER));
        area.draw(&(EmptyElement::at((rate, rows - 0.3)) + name))?;
    }
    Ok(page.present()?)
}
