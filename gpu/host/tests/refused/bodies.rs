use warplab::prelude::*;

#[device]
fn declares_in_a_helper() {
    let _tile = shared!([f32; 32]);
}

#[kernel]
fn declares_in_a_loop() {
    for _ in 0..2 {
        let _tile = shared!([f32; 32]);
    }
}

#[kernel]
fn declares_two_dynamic_arrays() {
    let first = dynamic_shared!(f32);
    let second = dynamic_shared!(u32);
}

#[kernel]
fn unrolls_what_it_cannot(x: Global<f32>) {
    #[unroll]
    while x[0] > 0.0 {}
    #[unroll]
    for value in [1, 2] {}
    #[unroll]
    for i in 0..4 {
        break;
    }
}

#[kernel]
fn prints_what_it_cannot() {
    gpu_printf!("%d\n", 1);
    gpu_printf!("{} {}\n", 1);
    gpu_printf!("{:?}\n", 1);
}

fn main() {
    gpu_printf!("from the host");
}
