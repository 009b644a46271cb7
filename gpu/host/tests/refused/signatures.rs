use warplab::prelude::*;

#[kernel]
fn returns(x: Global<f32>) -> f32 {
    x[0]
}

#[kernel]
fn takes_a_slice(x: &[f32]) {}

#[kernel]
fn takes_a_vector(x: Vec<f32>) {}

#[kernel]
fn takes_shared_memory(x: Shared<f32>) {}

#[kernel]
fn takes_a_matrix(x: Global<f32, 2>) {}

#[kernel]
fn takes_a_pattern((m, n): (usize, usize)) {}

#[kernel]
async fn is_async() {}

#[kernel]
fn größe() {}

#[kernel]
fn has_a_lifetime<'a>() {}

#[kernel]
fn lists_no_instances<T>() {}

#[kernel(instances(<f32, 4>))]
fn lists_too_many_arguments<T>() {}

#[kernel(threads = 256)]
fn has_an_unknown_option() {}

#[kernel(arch = "sm_35")]
fn has_an_unknown_arch() {}

#[kernel(min_blocks = 2)]
fn has_half_a_bound() {}

#[kernel(max_threads = 256, max_registers = 32)]
fn has_two_bounds() {}

#[kernel]
struct NoFunction;

#[device]
const NEEDS_NO_MARK: usize = 1;

#[device(inline)]
fn has_an_option() {}

#[constant]
static HAS_A_VALUE: [f32; 1] = [0.0];

fn main() {}
