//! A kernel's `printf`.

use fish_printf::{Arg, printf_c_locale};
use warplab_emulator::thread::{self, raw};

use crate::code::extended;
use crate::step::Step;

/// A text that is longer, or has no end, is cut here.
const MAX_TEXT_BYTES: u64 = 1 << 16;
/// A width or a precision of more digits would fill the memory.
const MAX_DIGITS: usize = 4;

/// The text that ends with a zero byte.
pub fn text_at(step: &Step<'_, '_>, address: u64) -> String {
    let byte = |address| {
        step.thread.peek(step.at, address).or_else(|| {
            // The emulator says what is wrong with the pointer.
            raw::load(&step.access(1, 1), step.thread.target(step.at, address)?);
            None
        })
    };
    let bytes = (0..MAX_TEXT_BYTES).map_while(|at| byte(address.wrapping_add(at)));
    String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
}

/// The values that follow the format. Each is aligned to its size.
struct Arguments<'r, 's, 'a> {
    step: &'r Step<'s, 'a>,
    next: u64,
    taken: u64,
}

impl Arguments<'_, '_, '_> {
    fn take(&mut self, bytes: u64) -> Option<u64> {
        let start = self.next.checked_next_multiple_of(bytes)?;
        (self.next, self.taken) = (start.checked_add(bytes)?, self.taken + 1);
        let byte = |at| self.step.thread.peek(self.step.at, start + at);
        (0..bytes).rev().try_fold(0, |value, at| Some(value << 8 | u64::from(byte(at)?)))
    }

    /// What a conversion such as `%5.2f` prints; `None` if it makes no sense or lacks its argument.
    fn convert(&mut self, conversion: &str) -> Option<Vec<u8>> {
        let letter = conversion.chars().last()?;
        let (mut format, mut bytes) = (String::new(), 4);
        for c in conversion[..conversion.len() - letter.len_utf8()].chars() {
            match c {
                'h' => bytes = (bytes / 2).max(1),
                'l' | 'L' | 'j' | 'z' | 't' => bytes = 8,
                '*' => match self.take(4)? as i32 {
                    // A negative precision is none.
                    ..0 if format.ends_with('.') => _ = format.pop(),
                    number => format += &number.to_string(),
                },
                _ => format.push(c),
            }
        }
        if format.split(|c: char| !c.is_ascii_digit()).any(|number| number.len() > MAX_DIGITS) {
            return None;
        }
        let mut integer =
            |is_signed| Some(extended(self.take(u64::from(bytes).max(4))?, bytes, is_signed));
        let (letter, argument) = match letter {
            '%' => return Some(b"%".to_vec()),
            'd' | 'i' => (letter, Arg::SInt(integer(true)? as i64, 64)),
            'u' | 'o' | 'x' | 'X' => (letter, Arg::UInt(integer(false)?)),
            // It may be one byte of a longer letter.
            'c' if format == "%" => return Some(vec![integer(false)? as u8]),
            'c' => ('s', Arg::String(char::from(integer(false)? as u8).to_string())),
            'p' => ('s', Arg::String(format!("{:#x}", self.take(8)?))),
            's' => match self.take(8)? {
                0 => ('s', Arg::Str("(null)")),
                address => ('s', Arg::String(text_at(self.step, address))),
            },
            'f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => {
                (letter, Arg::Float(f64::from_bits(self.take(8)?)))
            }
            _ => return None,
        };
        format.push(letter);
        let mut text = String::new();
        printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok().map(|_| text.into_bytes())
    }
}

/// Returns the number of arguments, as CUDA's `printf` does.
pub fn print(step: &Step<'_, '_>, format: u64, arguments: u64) -> u64 {
    let format = text_at(step, format);
    let mut arguments = Arguments { step, next: arguments, taken: 0 };
    let (mut text, mut rest) = (Vec::new(), format.as_str());
    while let Some(start) = rest.find('%') {
        text.extend(rest[..start].bytes());
        rest = &rest[start..];
        let letter = rest[1..]
            .trim_start_matches(|c: char| c.is_ascii_digit() || "-+ #.*hlLjzt".contains(c));
        let (conversion, after) =
            rest.split_at(rest.len() - letter.len() + letter.ceil_char_boundary(1));
        text.extend(arguments.convert(conversion).unwrap_or_else(|| conversion.into()));
        rest = after;
    }
    text.extend(rest.bytes());
    thread::print(&String::from_utf8_lossy(&text));
    arguments.taken
}
