//! A report's first line.

use lab_schema::terminal::style_of;
use lab_schema::{Code, Status};
use warplab::cpp::Part;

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
    /// The C++ file that runs.
    pub cuda: Option<String>,
    /// How much of the code is in that file.
    pub cpp_part: Option<Part>,
    /// Why no GPU is used, unless the user chose so.
    pub why_no_gpu: Option<String>,
    /// Whether there is a GPU that the user could put to use.
    pub needs_attention: bool,
}

impl Heading {
    /// The heading of a run in the emulator.
    pub fn new(lab: &'static str, code: Code) -> Self {
        let subject = if code == Code::Solution { "the solutions" } else { "your code" };
        Self {
            lab,
            code,
            subject,
            gpu: None,
            cuda: None,
            cpp_part: None,
            why_no_gpu: None,
            needs_attention: false,
        }
    }

    /// Whose code runs on what, in words.
    pub fn sentence(&self) -> String {
        let whose = match (&self.cuda, self.cpp_part) {
            (Some(file), Some(Part::All)) => format!("{} in {}", self.subject, harmless(file)),
            (Some(file), _) => format!("{}, with the kernels of {}", self.subject, harmless(file)),
            (None, _) => self.subject.to_owned(),
        };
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
