//! The ladder as a picture. Speed is logarithmic, so equal steps are equal factors.

use anyhow::Result;
use common::render::figure;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Ladder;

/// One for each size. They also differ to a colour-blind reader.
const COLOURS: [RGBColor; 3] =
    [RGBColor(230, 159, 0), RGBColor(0, 158, 115), RGBColor(0, 114, 178)];
const FONT: &str = "sans-serif";

pub fn svg(ladder: &Ladder) -> Result<String> {
    let mut text = String::new();
    draw(ladder, &SVGBackend::with_string(&mut text, (900, 560)).into_drawing_area())?;
    Ok(text)
}

fn draw(ladder: &Ladder, page: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<()> {
    let rates: Vec<_> = ladder.rungs.iter().map(|rung| ladder.rates(rung)).collect();
    let all = || rates.iter().flatten().copied().chain([ladder.limit]);
    let speeds = all().fold(f64::INFINITY, f64::min) / 2.0..all().fold(0.0, f64::max) * 2.0;
    let top = rates.len() as f64 - 0.5;

    page.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(page)
        .caption(format!("MRI Q on {}", ladder.device), (FONT, 20))
        .margin(20)
        .x_label_area_size(50)
        .y_label_area_size(170)
        .build_cartesian_2d(speeds.log_scale(), -0.5..top)?;
    let name_at = |height: &f64| {
        let rung = ladder.rungs.get(*height as usize).filter(|_| height.fract() == 0.0);
        rung.map(|rung| rung.name.clone()).unwrap_or_default()
    };
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style((FONT, 16))
        .x_desc("10¹² sample-voxel pairs a second")
        .x_label_formatter(&|rate| figure(rate / 1e12))
        .y_labels(rates.len())
        .y_label_formatter(&name_at)
        .draw()?;

    let mut line = |label: String, points: Vec<(f64, f64)>, style: ShapeStyle, dot: u32| {
        chart.draw_series(LineSeries::new(points, style).point_size(dot)).map(|series| {
            series
                .label(label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        })
    };
    let limit = vec![(ladder.limit, -0.5), (ladder.limit, top)];
    line("the special-function units' limit".to_owned(), limit, BLACK.mix(0.5).into(), 0)?;
    for (column, (size, colour)) in ladder.sizes.iter().zip(COLOURS).enumerate() {
        let point = |(rung, rates): (usize, &Vec<f64>)| Some((*rates.get(column)?, rung as f64));
        let points = rates.iter().enumerate().filter_map(point).collect();
        let label = format!("{} samples, {} voxels", size[0], size[1]);
        line(label, points, colour.filled().stroke_width(2), 4)?;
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
