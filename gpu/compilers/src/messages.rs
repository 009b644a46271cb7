//! A compiler's errors, taken apart.

use std::fmt;

/// How NVRTC starts the message of an `#error`. clang's get the same start.
const DIRECTIVE: &str = "#error directive: ";

/// Why code does not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// The errors that have a line, in the compiler's order. Those of the assembler have none.
    pub errors: Vec<Message>,
    /// All that the compiler said.
    pub log: String,
}

/// One error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// The unit's name, or the path of a header.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted in characters from 1, or 0 if the compiler gave none.
    pub column: u32,
    /// What is wrong.
    pub text: String,
    /// What else the compiler said about it, such as the overloads that it tried.
    pub notes: Vec<String>,
}

impl Message {
    /// The words of the `#error` that caused it, if one did.
    pub fn directive(&self) -> Option<&str> {
        self.text.strip_prefix(DIRECTIVE)
    }

    /// Whether it is a starter's [`TODO`](warplab_cpp::TODO).
    pub fn is_todo(&self) -> bool {
        self.directive().is_some_and(|words| words.starts_with("TODO"))
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.log.trim())
    }
}

impl std::error::Error for Rejection {}

impl Rejection {
    /// NVRTC heads each message `FILE(LINE): error: …`, and quotes the code below it.
    pub(crate) fn by_nvrtc(log: String) -> Self {
        Self { errors: log.split("\n\n").filter_map(nvrtc_error).collect(), log }
    }

    /// nvcc passes on the messages of its own compiler, which are as NVRTC's, and those of the host's
    /// preprocessor and compiler, which are as clang's.
    pub fn by_nvcc(log: String) -> Self {
        let of_host = log.lines().filter_map(clang_message).filter(|(kind, _)| *kind != "note");
        let of_host = of_host.map(|(_, message)| match message.text.strip_prefix("#error ") {
            Some(words) => Message { text: format!("{DIRECTIVE}{words}"), ..message },
            None => message,
        });
        let errors = of_host.chain(log.split("\n\n").filter_map(nvrtc_error)).collect();
        Self { errors, log }
    }

    /// clang heads each message `FILE:LINE:COLUMN: error: …`. A note is a message of its own.
    /// `code` gives a line of a file.
    pub(crate) fn by_clang(log: String, code: impl Fn(&str, u32) -> Option<String>) -> Self {
        let mut errors: Vec<Message> = Vec::new();
        for (kind, mut message) in log.lines().filter_map(clang_message) {
            let code = code(&message.file, message.line).unwrap_or_default();
            // clang counts bytes.
            if let Some(before) = code.get(..message.column.saturating_sub(1) as usize) {
                message.column = before.chars().count() as u32 + 1;
            }
            if code.trim_start().strip_prefix('#').is_some_and(|s| s.trim().starts_with("error")) {
                message.text.insert_str(0, DIRECTIVE);
            }
            match (kind, errors.last_mut()) {
                ("note", Some(error)) => error.notes.push(message.text),
                ("note", None) => {}
                _ => errors.push(message),
            }
        }
        Self { errors, log }
    }
}

fn nvrtc_error(message: &str) -> Option<Message> {
    let mut lines = message.trim().lines();
    let first = lines.next()?;
    // Such an error has no line, but its note has that of the bracket which is still open.
    if let Some(text) = first.strip_prefix("At end of source: error: ") {
        let note = lines.collect::<Vec<_>>().join("\n").replacen("): note", "): error", 1);
        let open = nvrtc_error(&note)?;
        return Some(Message { text: format!("{text} {}, but the file ends", open.text), ..open });
    }
    let (place, headline) = first.split_once("): ")?;
    let (file, line) = place.rsplit_once('(')?;
    // An error that could be switched off has a number: `error #20208-D: …`.
    let (_, text) = headline.split_once(": ").filter(|(kind, _)| kind.contains("error"))?;
    let mut below: Vec<_> = lines.collect();
    let mut column = 0;
    if let Some(mark) = below.iter().position(|line| line.trim() == "^").filter(|&mark| mark > 0) {
        // The quotation is indented by two.
        column = below[mark].len().saturating_sub(2) as u32;
        below.drain(mark - 1..=mark);
    }
    let notes = below.iter().map(|note| note.trim().to_owned()).filter(|note| !note.is_empty());
    Some(Message {
        file: file.to_owned(),
        line: line.parse().ok()?,
        column,
        text: text.to_owned(),
        notes: notes.collect(),
    })
}

fn clang_message(line: &str) -> Option<(&'static str, Message)> {
    let splits = ["error", "fatal error", "note"].into_iter().filter_map(|kind| {
        line.split_once(&format!(": {kind}: ")).map(|(place, text)| (kind, place, text))
    });
    let (kind, place, text) = splits.min_by_key(|(_, place, _)| place.len())?;
    let (place, column) = place.rsplit_once(':')?;
    let (file, line) = place.rsplit_once(':')?;
    let message = Message {
        file: file.to_owned(),
        line: line.parse().ok()?,
        column: column.parse().ok()?,
        text: text.to_owned(),
        notes: Vec::new(),
    };
    Some((kind, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(line: u32, column: u32, text: &str, notes: &[&str]) -> Message {
        let notes = notes.iter().map(|note| note.to_string()).collect();
        Message { file: "C:\\a (1).cu".to_owned(), line, column, text: text.to_owned(), notes }
    }

    #[test]
    fn nvrtcs_log_gives_each_error_its_line_and_column_and_drops_warnings() {
        let log = "C:\\a (1).cu(1): warning #177-D: error: unused\n  int unused;\n      ^\n\n\
                   C:\\a (1).cu(2): error: no \"f\" fits\n     types are: (int)\n    x = f(1);\n        ^\n\n\
                   1 error detected";
        let errors = Rejection::by_nvrtc(log.to_owned()).errors;
        assert_eq!(errors, [message(2, 7, "no \"f\" fits", &["types are: (int)"])]);
    }

    #[test]
    fn a_bracket_that_is_never_closed_is_an_error_at_its_line() {
        let log = "At end of source: error: expected a \"}\"\n\
                   C:\\a (1).cu(3): note #3196-D: to match this \"{\"\n  f() {\n      ^\n\n1 error";
        let text = "expected a \"}\" to match this \"{\", but the file ends";
        assert_eq!(Rejection::by_nvrtc(log.to_owned()).errors, [message(3, 5, text, &[])]);
    }

    #[test]
    fn clangs_log_gives_the_same() {
        let log = "C:\\a (1).cu:1:9: error: no 'f' fits\nC:\\a (1).cu:1:1: note: this one: error: no\n\
                   C:\\a (1).cu:2:2: error: TODO\n2 errors generated.";
        let code = |_: &str, line| Some(["/*é*/  f();", "#error TODO"][line as usize - 1].into());
        let errors = Rejection::by_clang(log.to_owned(), code).errors;
        assert_eq!(errors[0], message(1, 8, "no 'f' fits", &["this one: error: no"]));
        assert_eq!((errors.len(), errors[1].directive()), (2, Some("TODO")));
    }
}
