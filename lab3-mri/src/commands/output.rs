//! What the commands print and write.

use std::path::Path;

use anyhow::{Result, ensure};
use common::{Context, output, render};

/// Prints a part of the report for people.
pub fn say(context: &Context<'_>, text: &str) {
    if !context.json {
        render::print(text);
    }
}

/// Prints the report for programs.
pub fn report<const N: usize>(
    context: &Context<'_>,
    fields: [(&'static str, serde_json::Value); N],
) {
    if context.json {
        render::print(&render::json::object(&context.heading, context.settings.seed, fields));
    }
}

/// Fails now if `path` cannot be written, or if that would destroy an input.
pub fn check_output(path: &Path, endings: &[&str], inputs: &[impl AsRef<Path>]) -> Result<()> {
    let is_input = path.canonicalize().is_ok_and(|path| {
        inputs.iter().any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == path))
    });
    ensure!(!is_input, "{} is an input; choose another `--output`", path.display());
    output::check_for(path, endings)
}
