//! Phrases that several lines share.

use crate::style;

pub const NO_KERNEL: &str = "no kernel ran";

/// Such as "1 copy" and "2,000 copies".
pub fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{} {}", style::count(count as u64), if count == 1 { one } else { several })
}
