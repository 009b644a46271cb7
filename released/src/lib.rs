//! Holds the course to what its releases promised. `docs/releases.md` says what that is.
//!
//! It knows nothing of the course's inside. It drives cargo, `cargo lab` and the labs' programs, and it
//! takes each release from git's history, so that no released solution lies where a handout could take it.

#[path = "../../course/tests/support/borrow.rs"]
mod borrow;
mod command;
mod course;
pub mod facts;
mod release;
mod student;
mod thrift;
mod tree;
mod workbench;

pub use command::Run;
pub use course::Course;
pub use release::{Exercise, Release};
pub use student::Student;
pub use thrift::Effort;
pub use tree::Tree;
pub use workbench::{ALL_LEVELS, Workbench};

/// The released commits. After adding one, run `cargo run -p released -- COMMIT`.
pub const RELEASES: &[&str] = &[
    "6365433", // 0.1.0
];

/// The folder of this package.
pub fn package() -> &'static std::path::Path {
    env!("CARGO_MANIFEST_DIR").as_ref()
}

/// The root of the repository.
pub fn repository() -> &'static std::path::Path {
    package().parent().expect("the package lies in the repository")
}
