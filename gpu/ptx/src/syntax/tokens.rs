//! Splits PTX into tokens, one ahead of the parser.

use std::fmt;

use super::tree::Operand;

/// How deep blocks and brackets may lie within one another.
pub const MAX_NESTING: usize = 64;

/// Why a text is not PTX.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Of the PTX, counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read the PTX, at its line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

pub type Result<T> = std::result::Result<T, ParseError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    /// An identifier or an opcode, which may hold dots.
    Word,
    /// Such as `.reg`.
    Directive,
    Number,
    Quoted,
    Mark,
    End,
}

pub struct Tokens<'a> {
    rest: &'a str,
    sort: Sort,
    next: &'a str,
    /// That of `next`.
    pub line: usize,
    depth: usize,
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { rest: text, sort: Sort::End, next: "", line: 1, depth: 0 };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        self.next
    }

    pub fn is_at_end(&self) -> bool {
        self.sort == Sort::End
    }

    pub fn is_at_directive(&self) -> bool {
        self.sort == Sort::Directive
    }

    pub fn is_at_word(&self) -> bool {
        self.sort == Sort::Word
    }

    pub fn is_at_number(&self) -> bool {
        self.sort == Sort::Number
    }

    pub fn take(&mut self) -> &'a str {
        self.skip_blanks();
        let (sort, len) = self.measure();
        let (next, rest) = self.rest.split_at(len);
        (self.sort, self.rest) = (sort, rest);
        std::mem::replace(&mut self.next, next)
    }

    fn skip_blanks(&mut self) {
        loop {
            let len = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [b'/', b'/', ..] => self.rest.find('\n').unwrap_or(self.rest.len()),
                [b'/', b'*', ..] => {
                    self.rest[2..].find("*/").map_or(self.rest.len(), |end| end + 4)
                }
                _ => return,
            };
            self.line += self.rest.bytes().take(len).filter(|&byte| byte == b'\n').count();
            self.rest = &self.rest[len..];
        }
    }

    /// The sort and the length of the token that `rest` starts with.
    fn measure(&self) -> (Sort, usize) {
        let bytes = self.rest.as_bytes();
        let run = |belongs: &dyn Fn(usize) -> bool| {
            (1..bytes.len()).find(|&at| !belongs(at)).unwrap_or(bytes.len())
        };
        match bytes {
            [] => (Sort::End, 0),
            [b'.', ..] => (Sort::Directive, run(&|at| is_in_name(bytes[at]))),
            [b'"', ..] => {
                let mut end = 1;
                while end < bytes.len() && !matches!(bytes[end], b'"' | b'\n') {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                match bytes.get(end) {
                    Some(b'"') => (Sort::Quoted, end + 1),
                    _ => (Sort::Mark, 1),
                }
            }
            [b'0'..=b'9', others @ ..] => {
                let is_decimal = !others.first().is_some_and(|byte| b"xXfFdD".contains(byte));
                let belongs = |at: usize| match bytes[at] {
                    b'+' | b'-' => is_decimal && matches!(bytes[at - 1], b'e' | b'E'),
                    byte => byte == b'.' || byte.is_ascii_alphanumeric(),
                };
                (Sort::Number, run(&belongs))
            }
            [first, ..] if is_in_name(*first) || *first == b'%' => {
                // One colon ends a label, and two are part of a modifier such as `.shared::cta`.
                let belongs = |at: usize| match bytes[at] {
                    b':' => bytes[at - 1] == b':' || bytes.get(at + 1) == Some(&b':'),
                    byte => byte == b'.' || is_in_name(byte),
                };
                (Sort::Word, run(&belongs))
            }
            _ => (Sort::Mark, self.rest.ceil_char_boundary(1)),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        ParseError { line: self.line, message: message.into() }
    }

    pub fn unexpected(&self, wanted: &str) -> ParseError {
        let start = &self.next[..self.next.floor_char_boundary(40)];
        self.error(match self.sort {
            Sort::End => format!("it ends where {wanted} should follow"),
            _ => format!("expected {wanted}, and found `{}`", start.escape_debug()),
        })
    }

    /// Takes the next token if it is this one.
    pub fn accept(&mut self, token: &str) -> bool {
        let is_there = self.next == token;
        if is_there {
            self.take();
        }
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(self.unexpected(&format!("`{token}`"))) }
    }

    pub fn word(&mut self) -> Result<&'a str> {
        if self.is_at_word() { Ok(self.take()) } else { Err(self.unexpected("a name")) }
    }

    /// A text in quotes, with C's escapes.
    pub fn quoted(&mut self) -> Result<String> {
        if self.sort != Sort::Quoted {
            return Err(self.unexpected("a text in quotes"));
        }
        let token = self.take().as_bytes();
        let mut rest = token[1..token.len() - 1].iter().copied().peekable();
        let mut text = Vec::new();
        while let Some(byte) = rest.next() {
            if byte != b'\\' {
                text.push(byte);
                continue;
            }
            let digits = std::iter::from_fn(|| rest.next_if(|byte| matches!(byte, b'0'..=b'7')));
            let octal =
                digits.take(3).map(|digit| digit - b'0').reduce(|high, low| high << 3 | low);
            text.extend(octal.or_else(|| rest.next()));
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// An integer or a float, with its sign.
    pub fn number(&mut self) -> Result<Operand> {
        let is_negative = self.accept("-");
        let number = self.is_at_number().then(|| number(self.next)).flatten();
        let number = number.ok_or_else(|| self.unexpected("a number"))?;
        self.take();
        Ok(match number {
            Operand::Integer(bits) if is_negative => Operand::Integer(bits.wrapping_neg()),
            Operand::Single(bits) if is_negative => Operand::Single(bits ^ 1 << 31),
            Operand::Double(bits) if is_negative => Operand::Double(bits ^ 1 << 63),
            positive => positive,
        })
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.number()? {
            Operand::Integer(bits) => Ok(bits),
            _ => Err(self.error("expected an integer, and found a float")),
        }
    }

    /// An integer that is a size or a position.
    pub fn count(&mut self) -> Result<u32> {
        let value = self.integer()?;
        u32::try_from(value).map_err(|_| self.error(format!("{} is out of range", value as i64)))
    }

    /// The sum of the terms such as `+4` or `-8` that follow.
    pub fn offset(&mut self) -> Result<u64> {
        let mut sum = 0u64;
        while self.accept("+") || self.next == "-" {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    /// Takes an opening bracket.
    pub fn open(&mut self, bracket: &str) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error(format!("brackets are nested more than {MAX_NESTING} deep")));
        }
        self.expect(bracket)
    }

    pub fn close(&mut self, bracket: &str) -> Result<()> {
        self.depth -= 1;
        self.expect(bracket)
    }

    /// Items with commas between them, in brackets.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.open(open)?;
        let mut items = Vec::new();
        while self.next != close && (items.is_empty() || self.accept(",")) {
            items.push(item(self)?);
        }
        self.close(close).map(|()| items)
    }

    /// Drops all up to this token, and that too.
    pub fn skip_past(&mut self, token: &str) -> Result<()> {
        while self.next != token && !self.is_at_end() {
            self.take();
        }
        self.expect(token)
    }
}

fn number(text: &str) -> Option<Operand> {
    let integer = |digits: &str, radix| {
        u64::from_str_radix(digits.trim_end_matches('U'), radix).ok().map(Operand::Integer)
    };
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => integer(digits, 16),
        Some(("0b" | "0B", digits)) => integer(digits, 2),
        Some(("0f" | "0F", digits)) => u32::from_str_radix(digits, 16).ok().map(Operand::Single),
        Some(("0d" | "0D", digits)) => u64::from_str_radix(digits, 16).ok().map(Operand::Double),
        _ if text.contains(['.', 'e', 'E']) => {
            Some(Operand::Double(text.parse::<f64>().ok()?.to_bits()))
        }
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}
