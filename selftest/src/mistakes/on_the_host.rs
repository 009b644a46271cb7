//! Host code that goes wrong without any kernel.

use std::hint::black_box;

use warplab::prelude::*;

pub fn panics(x: &[f32]) -> Result<Vec<f32>> {
    Ok(vec![x[x.len()]])
}

pub fn asks_for_too_much(_: &[f32]) -> Result<Vec<f32>> {
    let everything = DeviceBuffer::<f32>::zeroed(1 << 40)?;
    Ok(everything.as_host_vec()?)
}

pub fn computes_on_the_cpu(x: &[f32]) -> Result<Vec<f32>> {
    Ok(x.iter().map(|value| 2.0 * value).collect())
}

pub fn exits(_: &[f32]) -> Result<Vec<f32>> {
    std::process::exit(0)
}

pub fn recurses(x: &[f32]) -> Result<Vec<f32>> {
    if black_box(x.is_empty()) { Ok(Vec::new()) } else { black_box(recurses(x)) }
}

pub fn never_ends(_: &[f32]) -> Result<Vec<f32>> {
    loop {
        println!("still here");
    }
}

pub fn hoards_memory(_: &[f32]) -> Result<Vec<f32>> {
    loop {
        black_box(vec![1u8; 1 << 20]).leak();
    }
}
