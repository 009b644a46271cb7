//! A Rust kernel's signature, as CUDA C++ spells it.

/// C++ code with which the compiler works out the [code](Slot::code) of a kernel's parameter.
pub const PROBE: &str = include_str!("probe.cuh");

/// Each Rust number, its name in C++, and its code in `probe.cuh`.
const NUMBERS: [(&str, &str, usize); 13] = [
    ("i8", "int8_t", 101),
    ("i16", "int16_t", 102),
    ("i32", "int", 104),
    ("i64", "int64_t", 108),
    ("isize", "int64_t", 108),
    ("u8", "uint8_t", 201),
    ("u16", "uint16_t", 202),
    ("u32", "unsigned", 204),
    ("u64", "uint64_t", 208),
    ("usize", "size_t", 208),
    ("f32", "float", 304),
    ("f64", "double", 308),
    ("bool", "bool", 401),
];
/// Added to a struct's size.
const STRUCT_CODE: usize = 1000;
/// Added to the code of what a pointer points to. A pointer to `const` has the negative of that.
const POINTER_CODE: usize = 1_000_000;

/// Whether this Rust type is a number or a `bool`.
pub fn is_number(rust: &str) -> bool {
    NUMBERS.iter().any(|(name, ..)| *name == rust)
}

/// The C++ name of a Rust number or `#[device]` type. An array travels in a struct, such as `Array_f32_4`.
pub fn type_of(rust: &str) -> String {
    if let Some((_, cpp, _)) = NUMBERS.iter().find(|(name, ..)| *name == rust) {
        return (*cpp).to_owned();
    }
    let paths = rust.split(['[', ']', ';', ' ']).filter(|path| !path.is_empty());
    let names = paths.filter_map(|path| path.rsplit("::").next());
    rust.starts_with('[').then_some("Array").into_iter().chain(names).collect::<Vec<_>>().join("_")
}

/// How a kernel gets an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value. The size is needed only to check a type that is no number.
    Value {
        /// The value's size.
        bytes: usize,
    },
    /// As a `Global<T>`.
    ReadOnly,
    /// As a `mut` `Global<T>`.
    Writable,
}

/// A parameter of a Rust kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its Rust type; of a buffer, the element's.
    pub rust_type: String,
    /// Whether it is a buffer.
    pub passing: Passing,
}

/// What a C++ kernel must look like to replace a Rust one.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The kernel's name.
    pub name: String,
    /// The Rust kernel's parameters.
    pub parameters: Vec<Parameter>,
}

/// A parameter in C++.
pub struct Slot {
    /// Such as `const float* x`.
    pub declaration: String,
    /// As in `probe.cuh`.
    pub code: usize,
    /// Whether a pointer to `const` will do too.
    pub may_be_const: bool,
}

impl Parameter {
    /// A buffer is two parameters, since it knows its length.
    fn slots(&self) -> Vec<Slot> {
        let (name, cpp) = (&self.name, type_of(&self.rust_type));
        let number = NUMBERS.iter().find(|(rust, ..)| *rust == self.rust_type).map(|row| row.2);
        if let Passing::Value { bytes } = self.passing {
            let code = number.unwrap_or(STRUCT_CODE + bytes);
            return vec![Slot { declaration: format!("{cpp} {name}"), code, may_be_const: false }];
        }
        let may_be_const = self.passing == Passing::ReadOnly;
        let pointer = Slot {
            declaration: format!("{}{cpp}* {name}", if may_be_const { "const " } else { "" }),
            code: POINTER_CODE + number.unwrap_or_default(),
            may_be_const,
        };
        let len = Self {
            name: format!("{name}_len"),
            rust_type: "usize".to_owned(),
            passing: Passing::Value { bytes: size_of::<usize>() },
        };
        std::iter::once(pointer).chain(len.slots()).collect()
    }
}

impl Signature {
    /// The parameters in C++.
    pub fn slots(&self) -> Vec<Slot> {
        self.parameters.iter().flat_map(Parameter::slots).collect()
    }

    /// The function's head, with a line for each Rust parameter. `attributes` go before its name.
    pub fn declaration(&self, attributes: &str) -> String {
        let line = |parameter: &Parameter| {
            let slots = parameter.slots().into_iter().map(|slot| slot.declaration);
            format!("\n    {}", slots.collect::<Vec<_>>().join(", "))
        };
        let lines: Vec<_> = self.parameters.iter().map(line).collect();
        format!("extern \"C\" __global__ void {attributes}{}({})", self.name, lines.join(","))
    }
}
