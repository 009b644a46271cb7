//! Operands, and the scopes that give their names a meaning.

use rustc_hash::FxHashMap;

use super::tokens::{Result, Tokens};
use super::tree::{Function, Name, Operand, Variable};

const WARP_SIZE: u64 = 32;

/// What one pair of braces declares.
#[derive(Default)]
struct Scope<'a> {
    declared: FxHashMap<&'a str, Operand>,
    /// `%r<9>` declares nine registers, which get their numbers when they are used. With the count, their size.
    numbered: FxHashMap<&'a str, (u32, usize)>,
    labels: FxHashMap<&'a str, Name>,
    /// Names that may turn out to be labels, with their positions in the function's `names`.
    undecided: FxHashMap<&'a str, Vec<usize>>,
}

/// A function while it is read.
#[derive(Default)]
pub struct Scopes<'a> {
    pub function: Function,
    /// The innermost last.
    open: Vec<Scope<'a>>,
}

impl<'a> Scopes<'a> {
    pub fn enter(&mut self) {
        self.open.push(Scope::default());
    }

    pub fn leave(&mut self) {
        let Some(scope) = self.open.pop() else { return };
        for (name, uses) in scope.undecided {
            if let Some(label) = scope.labels.get(name) {
                uses.into_iter().for_each(|used| self.function.names[used] = label.clone());
            } else if let Some(outer) = self.open.last_mut() {
                outer.undecided.entry(name).or_default().extend(uses);
            }
        }
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        self.open.last_mut().expect("a function's scope is entered before it is read")
    }

    fn new_register(&mut self, bytes: usize) -> Operand {
        self.function.register_bytes.push(bytes);
        Operand::Register(self.function.register_bytes.len() - 1)
    }

    pub fn declare_variable(&mut self, name: &'a str, variable: Variable) {
        let operand = Operand::Variable(self.function.variables.len());
        self.function.variables.push(variable);
        self.innermost().declared.insert(name, operand);
    }

    /// Returns whether the name was free.
    pub fn declare_label(&mut self, name: &'a str, label: Name) -> bool {
        self.innermost().labels.insert(name, label).is_none()
    }

    /// Reads what follows `.reg`.
    pub fn declare_registers(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let attributes = tokens.attributes()?;
        let bytes = attributes.scalar_bytes;
        loop {
            let name = tokens.word()?;
            if tokens.accept("<") {
                let count = tokens.count()?;
                tokens.expect(">")?;
                self.innermost().numbered.insert(name, (count, bytes * attributes.lanes));
            } else {
                let register = self.new_registers(bytes, attributes.lanes);
                self.innermost().declared.insert(name, register);
            }
            if !tokens.accept(",") {
                return tokens.expect(";");
            }
        }
    }

    /// A register that is wider than 64 bits is a vector of several.
    fn new_registers(&mut self, bytes: usize, lanes: usize) -> Operand {
        match lanes {
            1 => self.new_register(bytes),
            _ => Operand::Vector((0..lanes).map(|_| self.new_register(bytes)).collect()),
        }
    }

    fn declared(&mut self, name: &'a str) -> Option<Operand> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        for depth in (0..self.open.len()).rev() {
            let scope = &self.open[depth];
            if let Some(known) = scope.declared.get(name) {
                return Some(known.clone());
            }
            if let Some(&(count, bytes)) = scope.numbered.get(stem)
                && name[stem.len()..].parse().is_ok_and(|number: u32| number < count)
            {
                let register = self.new_registers(bytes.min(8), bytes.div_ceil(8));
                self.open[depth].declared.insert(name, register.clone());
                return Some(register);
            }
        }
        None
    }

    fn look_up(&mut self, name: &'a str, line: usize) -> Operand {
        if let Some(declared) = self.declared(name) {
            return declared;
        }
        if let Some((vector, member)) = name.split_once('.')
            && let Some(position) = ["x", "y", "z", "w"].iter().position(|known| *known == member)
            && let Some(Operand::Vector(members)) = self.declared(vector)
            && let Some(member) = members.get(position)
        {
            return member.clone();
        }
        let next = self.function.names.len();
        let used = self.innermost().undecided.entry(name).or_insert_with(|| vec![next])[0];
        if used == next {
            self.function.names.push(Name::Outer(name.to_owned(), line));
        }
        Operand::Name(used)
    }

    /// The operands up to a semicolon, and that too.
    pub fn operands(&mut self, tokens: &mut Tokens<'a>) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        while tokens.peek() != ";" && (operands.is_empty() || tokens.accept(",")) {
            let operand = self.operand(tokens)?;
            operands.push(match tokens.accept("|") {
                true => Operand::Pair(vec![operand, self.operand(tokens)?]),
                false => operand,
            });
        }
        tokens.expect(";").map(|()| operands)
    }

    pub fn operand(&mut self, tokens: &mut Tokens<'a>) -> Result<Operand> {
        let line = tokens.line;
        let first = match tokens.peek() {
            "[" => {
                return Ok(Operand::Address(
                    tokens.list(["[", "]"], |tokens| self.operand(tokens))?,
                ));
            }
            "{" => {
                return Ok(Operand::Vector(
                    tokens.list(["{", "}"], |tokens| self.operand(tokens))?,
                ));
            }
            "(" => {
                return Ok(Operand::List(tokens.list(["(", ")"], |tokens| self.operand(tokens))?));
            }
            _ if tokens.accept("!") => {
                return Ok(Operand::Not(Box::new(self.look_up(tokens.word()?, line))));
            }
            _ if tokens.accept("_") => return Ok(Operand::Sink),
            _ if tokens.accept("WARP_SZ") => Operand::Integer(WARP_SIZE),
            _ if tokens.is_at_word() => self.look_up(tokens.take(), line),
            _ if tokens.is_at_number() || tokens.peek() == "-" => tokens.number()?,
            _ => return Err(tokens.unexpected("an operand")),
        };
        Ok(match (first, tokens.offset()?) {
            (first, 0) => first,
            (Operand::Integer(first), offset) => Operand::Integer(first.wrapping_add(offset)),
            (first, offset) => Operand::Sum(Box::new(first), offset),
        })
    }
}
