//! Changes to clang's LLVM IR, after which its PTX touches memory as that of NVIDIA's compilers does.

/// Stops the code generator from dropping, joining or splitting the accesses of some LLVM IR.
pub(crate) fn keeping_every_access(ir: &str) -> String {
    // It emits nothing, but might read or write any memory whose address is known outside.
    const OPAQUE: &str = "  call void asm sideeffect \"\", \"~{memory}\"()\n";
    let mut kept = String::new();
    for (number, line) in with_constant_initialisers(ir).lines().enumerate() {
        let wide = as_wide_copy(line, number);
        kept += wide.as_deref().unwrap_or(line);
        kept.push('\n');
        let is_load = line.starts_with("  %") && line.contains(" = load ");
        if is_load || line.starts_with("  store ") || line.starts_with(COPY) {
            kept += OPAQUE;
        }
    }
    kept
}

const COPY: &str = "  call void @llvm.memcpy.p0.p0.i64(";

/// clang would copy a `float4` in two halves, where NVIDIA's compilers load and store it whole.
fn as_wide_copy(line: &str, number: usize) -> Option<String> {
    let arguments = line.strip_prefix(COPY)?.strip_prefix("ptr align 16 ")?;
    let (pointers, after) = arguments.split_once(", i64 16, i1 false)")?;
    let (to, from) = pointers.split_once(", ptr align 16 ")?;
    let place = after.split(", ").find(|part| part.starts_with("!dbg "))?;
    Some(format!(
        "  %wide.{number} = load <4 x i32>, ptr {from}, align 16, {place}\n  \
         store <4 x i32> %wide.{number}, ptr {to}, align 16, {place}"
    ))
}

/// clang keeps the first values of a thread's own array in global memory, where reading them would count as traffic.
fn with_constant_initialisers(ir: &str) -> String {
    let mut moved = String::new();
    for line in ir.lines() {
        const MARK: &str = " @__const.";
        if line.starts_with(MARK.trim_start()) {
            moved += &line.replacen(" constant ", " addrspace(4) constant ", 1);
        } else {
            let mut parts = line.split(MARK);
            moved.extend(parts.next());
            for part in parts {
                let (name, rest) = part.split_at(part.find([',', ')', ' ']).unwrap_or(part.len()));
                moved += &format!(" addrspacecast (ptr addrspace(4){MARK}{name} to ptr){rest}");
            }
        }
        moved.push('\n');
    }
    moved
}

/// Marks each `TensorMap` parameter as `__grid_constant__`, a word that older versions of clang lack.
/// Each thread would otherwise copy the map to local memory.
pub(crate) fn with_maps_in_place(ir: &str) -> String {
    // Far above the numbers that clang has given out.
    const FIRST_NODE: usize = 1 << 30;
    let mut marked = ir.to_owned();
    for (number, line) in ir.lines().filter(|line| line.starts_with("define ")).enumerate() {
        let head = line.split_once('@').and_then(|(_, head)| head.split_once('('));
        let Some((name, parameters)) = head else { continue };
        // clang calls the parameters `%0`, `%1` and so on, and the mark counts from 1.
        let maps = parameters.split(", ").filter(|one| one.contains("byval(%struct.TensorMap)"));
        let indices =
            maps.filter_map(|map| map.rsplit_once('%')?.1.split(')').next()?.parse().ok());
        let positions = Vec::from_iter(indices.map(|index: u32| format!("i32 {}", index + 1)));
        if !positions.is_empty() {
            let (node, list) = (FIRST_NODE + number, positions.join(", "));
            marked += &format!(
                "!nvvm.annotations = !{{!{node}}}\n!{node} = !{{ptr @{name}, !\"grid_constant\", !{{{list}}}}}\n"
            );
        }
    }
    marked
}
