//! A ladder as a picture: a bar for each rung at each size, and a line for the peer.

use anyhow::Result;
use lab_schema::terminal::figure;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::ladder::Ladder;
use crate::page::{self, COLOURS, LABEL, PEER, Page, TITLE};

/// The share of a rung's height that its bars fill.
const FILLED: f64 = 0.7;

impl Ladder {
    /// The text of an SVG file.
    pub fn svg(&self) -> Result<String> {
        let rung_height = (24 * self.sizes.len()).max(32);
        page::svg((130 + rung_height * self.rungs.len()) as u32, |page| self.draw(page))
    }

    fn draw(&self, page: &Page<'_>) -> Result<()> {
        let speeds = self.rungs.iter().flat_map(|rung| rung.speeds.iter().copied());
        let fastest = speeds.chain(self.peer.map(|(_, speed)| speed)).fold(0.0, f64::max);
        let top = self.rungs.len() as f64;
        let label = |side| TextStyle::from(LABEL).pos(Pos::new(side, VPos::Center));

        let mut chart = ChartBuilder::on(page)
            .caption(&self.title, TITLE)
            .margin(15)
            .margin_left(230)
            .x_label_area_size(50)
            .build_cartesian_2d(0.0..1.1 * fastest, -0.6..top)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .label_style(LABEL)
            .x_desc(self.unit)
            .x_label_formatter(&|speed| figure(*speed))
            .draw()?;
        let (area, thickness) = (chart.plotting_area(), FILLED / self.sizes.len().max(1) as f64);
        for (position, rung) in self.rungs.iter().rev().enumerate() {
            let middle = position as f64;
            for (size, (&speed, colour)) in
                rung.speeds.iter().zip(COLOURS.iter().cycle()).enumerate()
            {
                let upper = middle + FILLED / 2.0 - size as f64 * thickness;
                area.draw(&Rectangle::new(
                    [(0.0, upper - thickness), (speed, upper)],
                    colour.filled(),
                ))?;
                let value = Text::new(figure(speed), (6, 0), label(HPos::Left));
                area.draw(&(EmptyElement::at((speed, upper - thickness / 2.0)) + value))?;
            }
            let (x, y) = area.map_coordinate(&(0.0, middle));
            page.draw(&Text::new(rung.name.as_str(), (x - 8, y), label(HPos::Right)))?;
        }
        if let Some((name, speed)) = self.peer {
            area.draw(&PathElement::new([(speed, -0.6), (speed, top)], PEER.stroke_width(2)))?;
            // The name stands on the side that has more room.
            let (side, gap) =
                if speed > fastest / 4.0 { (HPos::Right, -6) } else { (HPos::Left, 6) };
            let name = Text::new(name, (gap, 0), label(side).color(&PEER));
            area.draw(&(EmptyElement::at((speed, top - 0.3)) + name))?;
        }
        if self.sizes.is_empty() {
            return Ok(());
        }
        for (size, colour) in self.sizes.iter().zip(COLOURS.iter().cycle()) {
            let patch =
                move |(x, y)| Rectangle::new([(x, y - 6), (x + 20, y + 6)], colour.filled());
            chart.draw_series(None::<Rectangle<(f64, f64)>>)?.label(size).legend(patch);
        }
        page::legend(&mut chart, SeriesLabelPosition::UpperRight)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_picture_names_each_rung_size_and_speed_as_text() {
        let picture = crate::ladder::tests::example().svg().unwrap();
        for text in ["a &lt; b", "tree", "small", "large", "0.01", "48", "copy", "GB/s"] {
            assert!(picture.contains(&format!("\n{text}\n")), "{text}");
        }
    }
}
