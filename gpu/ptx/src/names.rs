//! The names that the user wrote, from what is left of them in PTX.

use cpp_demangle::{DemangleOptions, Symbol};

/// Libraries' templates have names that fill a screen.
const LONGEST_WITH_ARGUMENTS: usize = 60;

fn demangled(name: &str) -> Option<String> {
    // Without the prefix, a name such as `f` would pass for a type.
    name.strip_prefix("_Z")?;
    let options = DemangleOptions::new().no_params().no_return_type();
    let demangle = || Symbol::new(name).ok()?.demangle_with_options(&options).ok();
    // Templates make it recurse deeply, and an emulated thread has a small stack.
    std::thread::scope(|scope| scope.spawn(demangle).join().ok()?)
}

/// Such as `reduce<float>`: with no parameters, and no namespaces that the compiler made up.
pub fn of_function(name: &'static str) -> &'static str {
    let Some(mut name) = demangled(name) else { return name };
    if name.len() > LONGEST_WITH_ARGUMENTS {
        name = outside_brackets(&name, ['<', '>']);
    }
    let is_made_up = |part: &str| {
        ["_INTERNAL_", "_GLOBAL__N_", "(anonymous", "__v", "__4", "_V_"]
            .iter()
            .any(|start| part.starts_with(start))
    };
    name.split("::").filter(|part| !is_made_up(part)).collect::<Vec<_>>().join("::").leak()
}

/// Such as `tile`, without the function or the namespace that it stands in.
pub fn of_variable(name: &'static str) -> &'static str {
    match demangled(name) {
        Some(name) => last_part(&name).leak(),
        None => name,
    }
}

fn last_part(name: &str) -> String {
    outside_brackets(name, ['<', '>']).rsplit("::").next().unwrap_or(name).to_owned()
}

/// `text` without these brackets and what they hold.
fn outside_brackets(text: &str, [open, close]: [char; 2]) -> String {
    let mut depth = 0usize;
    let is_outside = |&c: &char| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(c == open)).saturating_sub(usize::from(c == close));
        was_outside && depth == 0
    };
    text.chars().filter(is_outside).collect()
}

/// What a kernel's source says of a parameter.
#[derive(Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    /// Of what it points to; 0 unless that is a plain number.
    pub element_bytes: usize,
    pub points_to_const: bool,
}

impl Parameter {
    /// Of a kernel whose source cannot be read.
    pub fn unknown(position: usize) -> Self {
        Self {
            name: format!("argument {}", position + 1),
            element_bytes: 0,
            points_to_const: false,
        }
    }
}

/// The parameters of `kernel`, whose declaration starts `source`. PTX has lost their names and types.
pub fn parameters(source: &str, kernel: &str) -> Option<Vec<Parameter>> {
    let code: Vec<_> = source.lines().map(|line| line.split("//").next().unwrap_or(line)).collect();
    let code = code.join(" ");
    let head = outside_brackets(code.split('{').next()?, ['<', '>']);
    let name = last_part(kernel);
    let list = head.split(&name).skip(1).find_map(|after| after.trim_start().strip_prefix('('))?;
    let list = outside_brackets(list, ['(', ')']);
    list.split(',').map(parameter).collect()
}

fn parameter(declaration: &str) -> Option<Parameter> {
    fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }
    let declaration = declaration.split(['=', '[']).next()?;
    let name = words(declaration).next_back()?.to_owned();
    let pointee =
        declaration.split_once('*').filter(|(_, rest)| !rest.contains('*')).unwrap_or_default().0;
    let element_bytes = match words(pointee).rfind(|word| !["const", "volatile"].contains(word)) {
        Some("char" | "bool" | "int8_t" | "uint8_t") => 1,
        Some("short" | "half" | "__half" | "int16_t" | "uint16_t") => 2,
        Some("int") if pointee.contains("long") || pointee.contains("short") => 0,
        Some("int" | "unsigned" | "float" | "int32_t" | "uint32_t") => 4,
        Some("double" | "long" | "size_t" | "int64_t" | "uint64_t") => 8,
        _ => 0,
    };
    Some(Parameter {
        name,
        element_bytes,
        points_to_const: words(pointee).any(|word| word == "const"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_the_compiler_added() {
        assert_eq!(of_function("_Z1kIfEvPKT_PS0_1Pi"), "k<float>");
        assert_eq!(of_function("_ZN31_INTERNAL_c2de202b_4_a_cu_table9atomicAddEPff"), "atomicAdd");
        assert_eq!(of_function("f"), "f");
        assert_eq!(of_variable("_ZZ1kIfEvPKT_PS0_1PiE4tile"), "tile");
    }

    #[test]
    fn parameters_are_read_past_bounds_templates_and_comments() {
        let source = "template <class T> __global__ void __launch_bounds__(256, 2)\n\
                      k(const float* __restrict__ x, // in, k(\n Pair<T, T>* y, int n = f(1, 2)) { k(1); }";
        let found = parameters(source, "space::k<float>").unwrap();
        let found: Vec<_> =
            found.iter().map(|p| (p.name.as_str(), p.element_bytes, p.points_to_const)).collect();
        assert_eq!(found, [("x", 4, true), ("y", 0, false), ("n", 0, false)]);
    }
}
