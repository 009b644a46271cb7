//! Where an output is wrong.

use maud::{Markup, html};

use lab_task::compare::{Cell, Map};

const LONGEST_SIDE: usize = 480;
const LARGEST_CELL: usize = 28;

fn class(cell: Cell) -> &'static str {
    match cell {
        Cell::Right => "right",
        Cell::Wrong => "wrong",
        Cell::Unwritten => "unwritten",
    }
}

pub fn picture(map: &Map) -> Markup {
    let height = map.cells.len().div_ceil(map.width);
    let side = (LONGEST_SIDE / height.max(map.width)).min(LARGEST_CELL);
    let output = map.output;
    html! {
        h3 { "The output " code { (output.name) } }
        p {
            @for cell in [Cell::Right, Cell::Wrong, Cell::Unwritten] { span.key.(class(cell)) {} (class(cell)) " " }
            @match output.rows {
                Some(rows) => { "· " (rows) " rows of " (output.columns) ", row 0 on top" },
                None => { "· " (output.columns) " elements, wrapped like text" },
            }
            @if map.scale != (1, 1) { "; a cell is " (map.scale.0) "×" (map.scale.1) " elements, and shows the worst of them" }
        }
        svg.map width=(map.width * side) viewBox={ "0 0 " (map.width * side) " " (height * side) } role="img" aria-label="wrong and unwritten elements" {
            @for (position, &cell) in map.cells.iter().enumerate() {
                rect.(class(cell)) x=(position % map.width * side) y=(position / map.width * side) width=(side - 1) height=(side - 1) {}
            }
        }
    }
}
