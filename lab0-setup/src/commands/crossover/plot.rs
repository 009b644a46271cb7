//! The times as a picture.

use common::render::figure;
use lab_ladder::{Axis, Curve, Curves};

use super::measurements::{Crossover, Measurements, Row, WAYS, Way};
use super::table::short;

pub fn curves(measurements: &Measurements) -> Curves {
    let curve = |(position, way): (usize, &Way)| {
        let point = |row: &Row| (row.elements as f64, (way.milliseconds)(&row.times));
        // The first way is the CPU's, which the others cross.
        let mark = match measurements.crossover(way) {
            Crossover::From { elements, .. } if position > 0 => {
                Some((elements, format!("crossover near {}", short(elements))))
            }
            _ => None,
        };
        Curve { name: way.name, points: measurements.rows.iter().map(point).collect(), mark }
    };
    Curves {
        title: format!("c = a + b on {}", measurements.hardware()),
        x: Axis { name: "elements", label: short },
        y: Axis { name: "milliseconds", label: figure },
        curves: WAYS.iter().enumerate().map(curve).collect(),
    }
}
