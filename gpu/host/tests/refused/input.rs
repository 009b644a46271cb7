use warplab::prelude::*;

#[kernel]
fn writes_to_an_input(x: Global<f32>) {
    x[0] = 1.0;
}

fn main() {}
