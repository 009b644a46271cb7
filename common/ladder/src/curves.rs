//! Measurements over a range of sizes. Both axes are logarithmic, so a fixed cost is flat and a cost for
//! each element is a diagonal.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use crate::page::{self, COLOURS, LABEL, Page, TITLE};

/// A picture of several curves.
pub struct Curves {
    /// What was measured, and where.
    pub title: String,
    /// From left to right.
    pub x: Axis,
    /// From bottom to top.
    pub y: Axis,
    /// All their values are above 0.
    pub curves: Vec<Curve>,
}

/// What runs along one side.
pub struct Axis {
    /// Its unit.
    pub name: &'static str,
    /// Spells a value.
    pub label: fn(f64) -> String,
}

/// One line.
pub struct Curve {
    /// For the legend.
    pub name: &'static str,
    /// Each x, with its y.
    pub points: Vec<(f64, f64)>,
    /// An x to point out, and what to say there.
    pub mark: Option<(f64, String)>,
}

impl Curves {
    /// The text of an SVG file.
    pub fn svg(&self) -> Result<String> {
        page::svg(560, |page| self.draw(page))
    }

    fn draw(&self, page: &Page<'_>) -> Result<()> {
        let (xs, ys): (Vec<_>, Vec<_>) =
            self.curves.iter().flat_map(|curve| curve.points.iter().copied()).unzip();
        let (xs, ys) = (with_margin(&xs), with_margin(&ys));
        let mut chart = ChartBuilder::on(page)
            .caption(&self.title, TITLE)
            .margin(20)
            .x_label_area_size(50)
            .y_label_area_size(75)
            .build_cartesian_2d(xs.log_scale(), ys.clone().log_scale())?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .label_style(LABEL)
            .x_desc(self.x.name)
            .y_desc(self.y.name)
            .x_label_formatter(&|x| (self.x.label)(*x))
            .y_label_formatter(&|y| (self.y.label)(*y))
            .draw()?;

        for (row, (curve, colour)) in (1..).zip(self.curves.iter().zip(COLOURS.iter().cycle())) {
            let style = colour.filled().stroke_width(2);
            chart
                .draw_series(LineSeries::new(curve.points.clone(), style).point_size(3))?
                .label(curve.name)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
            if let Some((x, text)) = &curve.mark {
                let (foot, head) = ((*x, ys.start), (*x, ys.end));
                let text = Text::new(text.clone(), (6, -20 * row), LABEL.into_font().color(colour));
                chart.plotting_area().draw(&PathElement::new([foot, head], colour.mix(0.6)))?;
                chart.plotting_area().draw(&(EmptyElement::at(foot) + text))?;
            }
        }
        page::legend(&mut chart, SeriesLabelPosition::UpperLeft)
    }
}

fn with_margin(values: &[f64]) -> Range<f64> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let most = values.iter().copied().fold(0.0, f64::max);
    least / 2.0..most * 2.0
}
