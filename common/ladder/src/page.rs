//! What all pictures have in common.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

pub type Page<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub const TITLE: (&str, u32) = ("sans-serif", 20);
pub const LABEL: (&str, u32) = ("sans-serif", 16);

/// They also differ to a colour-blind reader.
pub const COLOURS: [RGBColor; 3] =
    [RGBColor(0, 114, 178), RGBColor(0, 158, 115), RGBColor(230, 159, 0)];
/// For what the others are compared with.
pub const PEER: RGBColor = RGBColor(213, 94, 0);

/// The text of a picture of this height, on a white ground.
pub fn svg(height: u32, draw: impl FnOnce(&Page<'_>) -> Result<()>) -> Result<String> {
    let mut text = String::new();
    {
        let page = SVGBackend::with_string(&mut text, (900, height)).into_drawing_area();
        page.fill(&WHITE)?;
        draw(&page)?;
        page.present()?;
    }
    Ok(text)
}

/// Names each series that has a label.
pub fn legend<'a, 'b: 'a>(
    chart: &mut ChartContext<'a, SVGBackend<'b>, impl CoordTranslate>,
    position: SeriesLabelPosition,
) -> Result<()> {
    let mut legend = chart.configure_series_labels();
    legend.position(position).label_font(LABEL).background_style(WHITE).border_style(BLACK);
    Ok(legend.draw()?)
}
