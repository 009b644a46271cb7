//! Writes a kernel that tries some instructions.

use std::fmt::{self, Write};
use std::ops::Range;

use warplab_arithmetic::Type::{self, *};

/// The name of every kernel. Its two parameters point to the input and the output.
pub const ENTRY: &str = "test";

/// The results of one form of an instruction.
pub struct Check {
    pub name: String,
    /// Where they lie in the output.
    pub words: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Register {
    number: usize,
    ty: Type,
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%v{}", self.number)
    }
}

pub fn joined(registers: &[Register], separator: &str) -> String {
    registers.iter().map(Register::to_string).collect::<Vec<_>>().join(separator)
}

/// The registers as one operand, in braces.
pub fn vector(registers: &[Register]) -> String {
    format!("{{{}}}", joined(registers, ", "))
}

/// Input and output are columns, with a word of 64 bits for each thread of the grid.
///
/// Every kernel has the registers `%thread`, `%input` (the buffer's start), `%in` and `%out` (the
/// thread's words in the first columns), and `%tile`, the start of its shared memory.
pub struct Program {
    pub blocks: usize,
    pub threads: usize,
    pub input: Vec<u64>,
    pub output_words: usize,
    pub checks: Vec<Check>,
    shared_bytes: usize,
    registers: usize,
    body: String,
}

/// Adds an instruction to a program.
macro_rules! emit {
    ($program:expr, $($text:tt)*) => {{
        let instruction = format!($($text)*);
        $program.push(&instruction)
    }};
}
pub(crate) use emit;

/// The type of the register that holds a value.
fn holder(ty: Type) -> String {
    if ty == Pred { "pred".into() } else { format!("b{}", 8 * ty.bytes().max(2)) }
}

impl Program {
    pub fn new(blocks: usize, threads: usize, shared_bytes: usize) -> Self {
        let (input, checks, body) = Default::default();
        Self { blocks, threads, input, output_words: 0, checks, shared_bytes, registers: 0, body }
    }

    pub fn cases(&self) -> usize {
        self.blocks * self.threads
    }

    pub fn push(&mut self, instruction: &str) {
        writeln!(self.body, "    {instruction};").unwrap();
    }

    pub fn label(&mut self, name: &str) {
        writeln!(self.body, "{name}:").unwrap();
    }

    pub fn register(&mut self, ty: Type) -> Register {
        self.registers += 1;
        let register = Register { number: self.registers, ty };
        emit!(self, ".reg .{} {register}", holder(ty));
        register
    }

    pub fn registers(&mut self, ty: Type, count: usize) -> Vec<Register> {
        (0..count).map(|_| self.register(ty)).collect()
    }

    /// A new register, set by `opcode` from these operands.
    pub fn result(&mut self, ty: Type, opcode: &str, sources: impl fmt::Display) -> Register {
        let register = self.register(ty);
        emit!(self, "{opcode} {register}, {sources}");
        register
    }

    /// A register that holds `value(thread)` in each thread of the grid.
    pub fn load(&mut self, ty: Type, value: impl FnMut(usize) -> u64) -> Register {
        if ty == Pred {
            let word = self.load(B32, value);
            return self.result(Pred, "setp.ne.b32", format!("{word}, 0"));
        }
        let at = 8 * self.input.len();
        self.input.extend((0..self.cases()).map(value));
        self.result(ty, &format!("ld.global.{}", holder(ty)), format!("[%in+{at}]"))
    }

    /// Adds columns to the output, and gives their offset in bytes.
    pub fn reserve(&mut self, columns: usize) -> usize {
        let start = self.output_words;
        self.output_words += columns * self.cases();
        8 * start
    }

    /// Records these registers, and whatever was reserved since the last check, under `name`.
    pub fn check(&mut self, name: impl Into<String>, registers: &[Register]) {
        for &register in registers {
            let word = match register.ty {
                Pred => self.result(B32, "selp.b32", format!("1, 0, {register}")),
                _ => register,
            };
            let at = self.reserve(1);
            emit!(self, "st.global.{} [%out+{at}], {word}", holder(word.ty));
        }
        let start = self.checks.last().map_or(0, |check| check.words.end);
        self.checks.push(Check { name: name.into(), words: start..self.output_words });
    }

    pub fn ptx(&self) -> String {
        let Self { threads, shared_bytes, body, .. } = self;
        let shared_bytes = shared_bytes.max(&16);
        format!(
            ".version 8.7
.target sm_90a
.address_size 64
.visible .entry {ENTRY}(.param .u64 input, .param .u64 output)
{{
    .shared .align 1024 .b8 tile[{shared_bytes}];
    .reg .b32 %thread, %index, %tile;
    .reg .b64 %input, %in, %out, %offset;
    mov.u32 %tile, tile;
    mov.u32 %thread, %tid.x;
    mov.u32 %index, %ctaid.x;
    mad.lo.u32 %index, %index, {threads}, %thread;
    mul.wide.u32 %offset, %index, 8;
    ld.param.u64 %input, [input];
    cvta.to.global.u64 %input, %input;
    add.u64 %in, %input, %offset;
    ld.param.u64 %out, [output];
    cvta.to.global.u64 %out, %out;
    add.u64 %out, %out, %offset;
{body}    ret;
}}
"
        )
    }
}

/// Each way to take one word from each list, joined by dots. An empty word is left out.
pub fn combinations(lists: &[&[&str]]) -> Vec<String> {
    lists.iter().fold(vec![String::new()], |starts, words| {
        let extend =
            |start: &String, word: &str| format!("{start}.{word}").trim_matches('.').into();
        starts.iter().flat_map(|start| words.iter().map(|word| extend(start, word))).collect()
    })
}

/// The type that ends an opcode.
pub fn last_type(opcode: &str) -> Type {
    opcode.rsplit('.').find_map(Type::named).expect("the opcode names a type")
}
