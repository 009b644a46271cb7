//! What a packed submission says of itself.

use lab_schema::stored::Format;
use serde::{Deserialize, Serialize};

/// The cover's name in the archive.
pub const COVER: &str = "submission.json";

#[derive(Serialize, Deserialize)]
pub struct Cover {
    pub format: Format,
    /// The id that the student gave to `pack`.
    pub student: Option<String>,
}
