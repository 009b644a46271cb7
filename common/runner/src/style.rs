//! How reports spell text and numbers.

use anstyle::Style;
pub use warplab_findings::words::{count, harmless};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
