use warplab::prelude::*;

#[kernel]
pub fn scatter(mut y: Global<u32>, stride: usize) {
    y[thread_idx().x * stride] = 1;
    if thread_idx().x == crate::WIDTH - 1 {
        gpu_printf!("kernel\n");
    }
}

#[kernel]
pub fn endless(mut y: Global<u32>) {
    while y[thread_idx().x] == 0 {}
    y[thread_idx().x] = 2;
}
