//! A report's first line.

use lab_schema::terminal::style_of;
use lab_schema::{Code, Status};

use crate::style::{BOLD, harmless};

/// Whose code runs, and on what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Heading {
    /// The lab's name.
    pub lab: &'static str,
    /// Whose code runs.
    pub code: Code,
    /// The same in words.
    pub subject: &'static str,
    /// The name of the GPU, if one is used.
    pub gpu: Option<String>,
    /// The C++ file whose kernels run on it.
    pub cuda: Option<String>,
    /// Why no GPU is used, unless the user chose so.
    pub why_no_gpu: Option<String>,
    /// Whether there is a GPU that the user could put to use.
    pub needs_attention: bool,
}

impl Heading {
    /// The heading of a run in the emulator.
    pub fn new(lab: &'static str, code: Code) -> Self {
        let subject = if code == Code::Solution { "the solutions" } else { "your code" };
        Self { lab, code, subject, gpu: None, cuda: None, why_no_gpu: None, needs_attention: false }
    }

    /// Whose code runs on what, in words.
    pub fn sentence(&self) -> String {
        let whose = self.subject;
        if let (Some(gpu), Some(file)) = (&self.gpu, &self.cuda) {
            return format!("{whose}, with the kernels of {}, on {gpu}", harmless(file));
        }
        match (&self.gpu, &self.why_no_gpu) {
            (Some(gpu), _) => format!("{whose}, in the emulator and on {gpu}"),
            (None, Some(why)) if !self.needs_attention => {
                format!("{whose}, in the emulator, because {why}")
            }
            (None, _) => format!("{whose}, in the emulator"),
        }
    }

    /// A report's first line, and a warning if a GPU stands idle.
    pub fn text(&self) -> String {
        let line = format!("{BOLD}{}{BOLD:#}: {}", self.lab, self.sentence());
        let style = style_of(Status::Slow);
        match self.why_no_gpu.as_ref().filter(|_| self.needs_attention) {
            Some(why) => format!(
                "{line}\n\n{style}warning: your GPU is not being used{style:#}\n  {BOLD}{why}{BOLD:#}"
            ),
            None => line,
        }
    }
}
