//! Instructions, beside the lines of source that they come from.

use anstyle::Style;
use cpp_demangle::Symbol;

pub const BOLD: Style = Style::new().bold();

#[derive(Debug, PartialEq)]
pub enum Item {
    Kernel(String),
    /// What follows comes from this line of the student's file, or from library code that it calls.
    Line(usize),
    Instruction(String),
}

pub fn ptx_items<'a>(ptx: &'a str, source: &str) -> impl Iterator<Item = Item> + 'a {
    let words = |line: &'a str| {
        line.split("//").next().unwrap_or("").split_whitespace().collect::<Vec<_>>()
    };
    let file = ptx.lines().map(words).find_map(|words| match words[..] {
        [".file", number, .., name] if name.trim_end_matches('"').ends_with(source) => Some(number),
        _ => None,
    });
    ptx.lines().map(words).filter_map(move |words| match words[..] {
        [".visible" | ".weak", ".entry", name, ..] | [".entry", name, ..] => {
            Some(Item::Kernel(name.trim_end_matches(['(', ')']).to_owned()))
        }
        [".loc", number, line, ..] if Some(number) == file => line.parse().ok().map(Item::Line),
        [first, ..]
            if first.starts_with("$L__BB")
                || !first.starts_with(['.', '$']) && words.concat().contains(';') =>
        {
            Some(Item::Instruction(words.join(" ")))
        }
        _ => None,
    })
}

pub fn sass_items<'a>(sass: &'a str, source: &'a str) -> impl Iterator<Item = Item> + 'a {
    sass.lines().map(str::trim).filter_map(move |line| {
        if let Some((file, rest)) =
            line.strip_prefix("//## File \"").and_then(|rest| rest.split_once("\", line "))
        {
            return rest
                .split(' ')
                .next()?
                .parse()
                .ok()
                .filter(|_| file.ends_with(source))
                .map(Item::Line);
        }
        if let Some(name) = line.strip_prefix(".text.") {
            return Some(Item::Kernel(name.trim_end_matches(':').to_owned()));
        }
        let instruction = line
            .strip_prefix("/*")
            .and_then(|rest| rest.split_once("*/"))
            .map(|(_, rest)| rest.trim());
        let label = line.starts_with(".L_x").then_some(line);
        instruction
            .or(label)
            .filter(|text| !text.starts_with("NOP"))
            .map(|text| Item::Instruction(text.to_owned()))
    })
}

/// A kernel's name as its author wrote it. C++ encodes the types of the parameters in it, after `_Z`.
pub fn title(kernel: &str) -> String {
    let demangled =
        kernel.strip_prefix("_Z").and_then(|_| Symbol::new(kernel).ok()?.demangle().ok());
    format!("{BOLD}{}{BOLD:#}", demangled.as_deref().unwrap_or(kernel))
}

/// Instructions on the left, and on the right each source line at its first instruction.
pub fn beside(source: &[&str], items: impl Iterator<Item = Item>) -> String {
    let (mut rows, mut shown, mut current) = (Vec::new(), 0, 0);
    for item in items {
        match item {
            Item::Kernel(name) => {
                rows.push(format!("\n{}", title(&name)));
                (shown, current) = (0, 0);
            }
            Item::Line(0) => {}
            Item::Line(line) => current = line,
            Item::Instruction(text) => {
                let code = current
                    .checked_sub(1)
                    .and_then(|index| source.get(index))
                    .filter(|_| current != shown);
                let beside =
                    code.map(|code| format!(" {current:3}  {}", code.trim())).unwrap_or_default();
                rows.push(format!("  {text:58} │{beside}"));
                shown = current;
            }
        }
    }
    rows.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn library_code_counts_towards_the_line_that_called_it() {
        let ptx = ".visible .entry work(\n{\n\t.reg .b32 %r<2>;\n\t.loc\t1 2 9\n$L__tmp0:\n\t.loc\t2 80 1\n\tbar.sync \t0; // wait\n\tret;\n}\n\
                   \t.file\t1 \"lab/src/a.rs\"\n\t.file\t2 \"gpu/device/src/sync.rs\"";
        let listing = lab_schema::terminal::plain(&beside(
            &["fn work() {", "    sync_threads();"],
            ptx_items(ptx, "lab/src/a.rs"),
        ));
        let squeezed = listing.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(squeezed, "work bar.sync 0; │ 2 sync_threads(); ret; │");
    }
}
