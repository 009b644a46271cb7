use warplab::prelude::*;

#[derive(Clone, Copy)]
struct Unmarked(f32);

#[device]
#[derive(Clone, Copy)]
struct Named(&'static str);

#[device]
#[derive(Clone, Copy)]
enum Sign {
    Plus,
}

#[kernel]
fn shares_an_unmarked_struct() {
    let mut tile = shared!([Unmarked; 8]);
    tile[0] = Unmarked(1.0);
    let _ = tile[0].0;
}

#[kernel]
fn shares_a_reference() {
    let _names = dynamic_shared!(Named);
}

#[kernel]
fn takes_vectors(x: Global<Vec<f32>>) {
    let _ = x[0][0];
}

#[kernel]
fn takes_an_enum(_signs: Global<Sign>) {}

fn main() {}
