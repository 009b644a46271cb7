//! An error that the launch itself returns.

use warplab::prelude::*;

const BLOCK: usize = 256;

#[kernel]
fn double_elements(mut values: Global<f32>) {
    let i = block_idx().x * block_dim().x + thread_idx().x;
    if i < values.len() {
        values[i] *= 2.0;
    }
}

/// Doubles `values`, which is not empty. Returns the driver's refusal of the first try, if any.
pub fn double(values: &mut DeviceSlice<f32>) -> Result<Option<Error>> {
    let len = values.len();
    let refusal = double_elements(Launch::new(1, len), values).err();
    if refusal.is_some() {
        // A refused launch has run no thread, so nothing is doubled twice.
        double_elements(Launch::new(len.div_ceil(BLOCK), BLOCK), values)?;
    }
    Ok(refusal)
}
