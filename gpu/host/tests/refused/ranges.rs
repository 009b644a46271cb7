use warplab::prelude::*;

#[constant]
static TABLE: [f32; 4];

#[kernel]
fn takes_ranges(mut x: Global<f32>, n: usize) {
    let _ = x[1..3];
    let _ = &x[1..];
    let _ = x[..n].iter().sum::<f32>();
    for _ in &x[1..=n] {}
    x[..=2].fill(0.0);
    x[..].copy_from_slice(&[0.0; 4]);
}

#[kernel]
fn takes_them_elsewhere(x: Global<f32>) {
    let tile = shared!([[f32; 4]; 4]);
    let range = 1..3;
    let _ = x[range];
    let _ = tile[(1, 1..3)];
    let _ = &TABLE[1..3];
}

fn main() {}
