//! Declarations of variables, parameters and registers.

use warplab_arithmetic::Type;

use super::tokens::{Result, Tokens};
use super::tree::{InitialPointer, Operand, Space, Variable};

/// No variable is larger, so that sums of sizes cannot overflow.
const MAX_VARIABLE_BYTES: usize = 1 << 40;

/// The directives before a declaration's name.
pub struct Attributes {
    pub scalar_bytes: usize,
    /// The scalars in a vector type, or else 1.
    pub lanes: usize,
    alignment: Option<usize>,
    is_managed: bool,
}

pub fn space_named(directive: &str) -> Option<Space> {
    Space::named(directive.strip_prefix('.')?)
}

impl Tokens<'_> {
    pub fn attributes(&mut self) -> Result<Attributes> {
        let mut found =
            Attributes { scalar_bytes: 0, lanes: 1, alignment: None, is_managed: false };
        // What follows `.ptr` is about the memory that the parameter points to.
        let mut is_pointer = false;
        while self.is_at_directive() {
            match self.take() {
                ".align" => {
                    let alignment = self.count()? as usize;
                    if !alignment.is_power_of_two() {
                        return Err(
                            self.error(format!("an alignment of {alignment} is no power of two"))
                        );
                    }
                    found.alignment = Some(alignment).filter(|_| !is_pointer).or(found.alignment);
                }
                ".attribute" => {
                    found.is_managed |=
                        self.list(["(", ")"], |tokens| Ok(tokens.take()))?.contains(&".managed");
                }
                ".ptr" => is_pointer = true,
                ".v2" => found.lanes = 2,
                ".v4" => found.lanes = 4,
                ".b128" => (found.scalar_bytes, found.lanes) = (8, 2),
                ".texref" | ".samplerref" | ".surfref" => found.scalar_bytes = 8,
                space if is_pointer && space_named(space).is_some() => {}
                other => match Type::named(&other[1..]) {
                    Some(ty) => found.scalar_bytes = ty.bytes(),
                    None => return Err(self.error(format!("`{other}` is no type"))),
                },
            }
        }
        if found.scalar_bytes == 0 { Err(self.unexpected("a type")) } else { Ok(found) }
    }

    /// A name, with its extents and its first value.
    pub fn variable(&mut self, space: Space, attributes: &Attributes) -> Result<Variable> {
        let element_bytes = attributes.scalar_bytes * attributes.lanes;
        let mut variable = Variable {
            name: self.word()?.to_owned(),
            space,
            bytes: element_bytes,
            alignment: attributes.alignment.unwrap_or(element_bytes),
            is_extern: false,
            is_managed: attributes.is_managed,
            initial: Vec::new(),
            pointers: Vec::new(),
        };
        while self.accept("[") {
            let extent = if self.peek() == "]" { 0 } else { self.integer()? };
            variable.bytes = variable.bytes.saturating_mul(extent as usize);
            self.expect("]")?;
        }
        if self.accept("=") {
            self.initial_value(&mut variable, attributes.scalar_bytes)?;
            if variable.bytes == 0 {
                variable.bytes = variable.initial.len();
            }
        }
        if variable.bytes > MAX_VARIABLE_BYTES {
            return Err(self.error(format!("`{}` has more than a terabyte", variable.name)));
        }
        if variable.initial.len() > variable.bytes {
            return Err(
                self.error(format!("`{}` is given more values than it holds", variable.name))
            );
        }
        Ok(variable)
    }

    fn initial_value(&mut self, variable: &mut Variable, scalar_bytes: usize) -> Result<()> {
        if self.peek() == "{" {
            return self
                .list(["{", "}"], |tokens| tokens.initial_value(variable, scalar_bytes))
                .map(drop);
        }
        let at = variable.initial.len();
        let mut bits = 0;
        if self.is_at_word() {
            variable.pointers.push(self.initial_pointer(at, 0..scalar_bytes)?);
        } else {
            match self.number()? {
                // `0xFF00(name)` is the second byte of an address.
                Operand::Integer(mask @ 1..) if self.accept("(") => {
                    let byte = mask.trailing_zeros() as usize / 8;
                    variable.pointers.push(self.initial_pointer(at, byte..byte + 1)?);
                    self.expect(")")?;
                }
                number => bits = number.literal(scalar_bytes).unwrap_or(0),
            }
        }
        variable.initial.extend(&bits.to_le_bytes()[..scalar_bytes]);
        Ok(())
    }

    fn initial_pointer(
        &mut self,
        at: usize,
        bytes: std::ops::Range<usize>,
    ) -> Result<InitialPointer> {
        let mut symbol = self.word()?;
        // Global and constant addresses are generic ones here.
        if symbol == "generic" && self.accept("(") {
            symbol = self.word()?;
            self.expect(")")?;
        }
        Ok(InitialPointer { at, symbol: symbol.to_owned(), offset: self.offset()?, bytes })
    }
}
