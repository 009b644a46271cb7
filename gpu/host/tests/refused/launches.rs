use warplab::prelude::*;

#[kernel]
fn scale(factor: f32, x: Global<f32>, mut y: Global<f32>) {
    y[0] = factor * x[0];
}

fn main() -> Result<()> {
    let (x, mut y) = (DeviceBuffer::<f32>::zeroed(1)?, DeviceBuffer::<f32>::zeroed(1)?);
    scale(Launch::new(1, 1), 2.0, &vec![1.0f32], &mut y)?;
    scale(Launch::new(1, 1), 2.0, &x, &y)?;
    scale(Launch::new(1, 1), &x, &mut y)
}
