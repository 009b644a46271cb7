//! Products on tensor cores that are as accurate as `f32`.

pub mod mma;
pub mod wgmma;
