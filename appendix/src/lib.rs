//! Tuning techniques as experiments. The manual is `README.md`, and each technique has a file in
//! `experiments`.

pub mod basics;
pub mod bench;
pub mod cli;
mod counter;
pub mod experiment;
pub mod experiments;
pub mod oracle;
pub mod outcome;
mod ptx;
pub mod report;

/// The package's name and sources, for reports.
pub fn package() -> common::Lab {
    common::empty_lab!()
}
