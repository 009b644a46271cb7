//! Has the compiler that compiles a file also say what its functions' parameters are. Neither PTX nor a
//! library tells a `float*` from an `int*` or a `size_t`.

use std::collections::{BTreeMap, BTreeSet};

use crate::signature::Slot;

/// What a compiler's messages call the code that is added after a file.
pub const FILE: &str = "warplab-probe";
/// Before a host function's name, this names the function that gives its codes and its address.
pub const DESCRIBE: &str = "warplab_describe_";

const PROBE: &str = include_str!("probe.cuh");
const HOST: &str = include_str!("host.cuh");
/// Before a kernel's name, this names the variable that holds its codes.
const CODES: &str = "warplab_codes_of_";

/// The names that `text` seems to give to its `extern "C"` kernels. A wrong guess does no harm.
pub fn kernel_names(text: &str) -> BTreeSet<String> {
    let code: String = text.lines().flat_map(|line| [before(line, &["//"]), "\n"]).collect();
    let heads = code.split("extern \"C\"").skip(1).map(|rest| before(rest, &["{", ";"]));
    let names = heads.filter(|head| head.contains("__global__")).filter_map(|head| {
        let calls = head.match_indices('(').map(|(at, _)| last_word(&head[..at]));
        // Attributes, such as `__launch_bounds__(256)`, have brackets too.
        calls.into_iter().find(|name| !name.is_empty() && !name.starts_with("__"))
    });
    names.map(str::to_owned).collect()
}

fn before<'a>(text: &'a str, ends: &[&str]) -> &'a str {
    &text[..ends.iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len())]
}

fn last_word(text: &str) -> &str {
    let mut words = text.trim_end().rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.next().unwrap_or_default()
}

/// `text`, and a variable with the codes of each of these kernels.
pub fn with_kernel_codes(text: &str, names: &BTreeSet<String>) -> String {
    let variables = names.iter().map(|name| {
        let codes = format!("warplab_probe::warplab_codes<decltype(::{name})> {CODES}{name}{{}}");
        format!("{}extern \"C\" {{ __device__ {codes}; }}\n", fallback(name))
    });
    // The probe comes first, where the file's macros cannot touch it.
    format!("{PROBE}#line 1\n{text}\n\n#line 1 \"{FILE}\"\n{}", variables.collect::<String>())
}

/// `text` from where a compiler counts its lines, which is after what [`with_kernel_codes`] puts in front.
pub fn from_first_line(text: &str) -> &str {
    text.strip_prefix(PROBE).and_then(|rest| rest.strip_prefix("#line 1\n")).unwrap_or(text)
}

/// `text`, which is the file at `path`, and a function that describes each of these host functions.
pub fn with_host_codes(path: &str, text: &str, names: &[String]) -> String {
    let functions = names.iter().map(|name| {
        let head = format!("WARPLAB_EXPORT const int* {DESCRIBE}{name}(void** warplab_address)");
        format!(
            "{}{head} {{ return warplab_describe(::{name}, warplab_address); }}\n",
            fallback(name)
        )
    });
    let path = path.replace('\\', "\\\\").replace('"', "\\\"");
    let functions: String = functions.collect();
    format!("{PROBE}{HOST}#line 1 \"{path}\"\n{text}\n\n#line 1 \"{FILE}\"\n{functions}")
}

/// Gives `::name` a meaning where the file has none. A name of the file's own comes first.
fn fallback(name: &str) -> String {
    format!("namespace warplab_absent {{ enum {{ {name} }}; }} using namespace warplab_absent;\n")
}

/// Takes the variables of [`with_kernel_codes`] out of the PTX. Each kernel's codes start with its result's.
pub fn take_codes(ptx: &mut String) -> BTreeMap<String, Vec<i32>> {
    let (probes, others): (Vec<_>, Vec<_>) = ptx
        .split_inclusive('\n')
        .partition(|line| line.contains(CODES) && line.contains(".global "));
    let codes = probes.into_iter().filter_map(|line| {
        let name = before(line.split_once(CODES)?.1, &["[", " ", ";"]);
        let values = before(line.split_once('{').unwrap_or_default().1, &["}"]).split(',');
        let mut bytes: Vec<u8> = values.filter_map(|value| value.trim().parse().ok()).collect();
        // A compiler leaves out the zeros at the end.
        bytes.extend([0; 3]);
        let codes = bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
        Some((name.to_owned(), codes.take_while(|&code| code != 0).collect()))
    });
    let codes = codes.collect();
    *ptx = others.concat();
    codes
}

/// What is wrong with the parameters of the function `name`, which have these `codes`, if anything is.
pub fn difference(name: &str, wanted: &[Slot], codes: &[i32]) -> Option<String> {
    let is_wrong = |(position, slot): &(usize, &Slot)| {
        codes.get(*position).is_none_or(|&code| !slot.accepts(code))
    };
    match wanted.iter().enumerate().find(is_wrong) {
        Some((position, slot)) => {
            Some(format!("parameter {} of `{name}` must be `{}`", position + 1, slot.declaration))
        }
        None => (codes.len() > wanted.len())
            .then(|| format!("`{name}` must have only {} parameters", wanted.len())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_are_found_behind_their_attributes_and_not_in_comments() {
        let text = r#"// extern "C" __global__ void remark();
            extern "C" __global__ void __launch_bounds__(2 * (N + 1)) first (void (*f)(int)) {}
            extern "C" cudaError_t host(int n) { return 0; }
            template <class T> __global__ void generic(T x) {}
            extern "C"
            __global__ void second();"#;
        assert!(kernel_names(text).iter().eq(["first", "second"]));
    }

    #[test]
    fn codes_are_read_whether_their_last_zeros_are_written_or_not() {
        let mut ptx = format!(
            ".global .align 4 .b8 {CODES}a[12] = {{1, 0, 0, 0, 208}};\n.entry a\n\
             .visible .global .align 4 .b8 {CODES}b[12] = {{1, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 0}};\n\
             .global .align 4 .b8 {CODES}absent[4];\n"
        );
        let codes = take_codes(&mut ptx);
        assert_eq!(
            [&codes["a"][..], &codes["b"], &codes["absent"]],
            [&[1, 208][..], &[1, -1], &[]]
        );
        assert_eq!(ptx, ".entry a\n");
    }
}
