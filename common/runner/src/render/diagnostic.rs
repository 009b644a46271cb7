//! Findings and remarks, with the lines of a lab's code.

use warplab_findings::{Finding, diagnostic};

use super::remarks::Remark;
use crate::sources::Sources;

/// A finding, with the lines that it is about.
pub fn finding(sources: Sources, finding: &Finding) -> String {
    diagnostic::finding(&|file| sources.get(file).map(Into::into), finding)
}

/// The same for a warning.
pub fn warning(sources: Sources, warning: &Finding) -> String {
    diagnostic::warning(&|file| sources.get(file).map(Into::into), warning)
}

pub(super) fn remark(sources: Sources, Remark { message, label, help }: &Remark) -> String {
    diagnostic::remark(&|file| sources.get(file).map(Into::into), message, label.as_slice(), help)
}
