use warplab::prelude::*;

#[constant]
static TABLE: [f32; 4];

#[kernel]
fn borrows(mut x: Global<f32>) {
    let _element = &mut x[0];
}

#[device]
fn indexes_twice(tile: Shared<f32, 2>) {
    let _ = tile[1][2];
}

#[kernel]
fn writes_to_constant_memory() {
    TABLE.buffer().store(0, 1.0);
}

#[kernel]
fn takes_text(_name: String) {}

fn is_not_marked(x: Global<f32>) -> f32 {
    x[0]
}

fn main() {}
