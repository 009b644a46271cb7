//! Builds the PTX module of one source file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warplab_syntax::{GpuError, Handover};
use warplab_system::{Killed, was_killed};

use crate::compiler::{Compiler, STAMP, digest, is_fresh, unless_fresh};
use crate::extract::{Extract, extract};
use crate::layout::Layout;
use crate::package::{ModulePath, Package, SourceFile};
use crate::{lines, ptx, registers};

/// The names of the two PTX files in a [`Handover`] folder: with bounds checks, and without.
pub const PTX_FILES: [&str; 2] = ["checked.ptx", "fast.ptx"];

/// One line, so that the root module's own lines keep their numbers.
const ROOT_HEAD: &str =
    "#![no_std] #![feature(abi_ptx, asm_experimental_arch, stmt_expr_attributes)] ";
const ROOT_TAIL: &str = r#"
extern crate core as std;
#[cfg(target_arch = "nvptx64")]
core::arch::global_asm!(".extern .shared .align 16 .b8 launch_shared_memory[];");
#[cfg(target_arch = "nvptx64")]
#[panic_handler]
fn never_called(_: &core::panic::PanicInfo) -> ! { loop {} }
"#;

/// Later errors are mostly echoes of these.
const MAX_ERRORS: usize = 3;

/// A file of the crate that rustc compiles for the GPU.
struct Generated<'a> {
    /// From the crate's folder.
    path: String,
    layout: Layout,
    source: Option<&'a SourceFile>,
}

pub fn build(
    package: &Package,
    entry: &SourceFile,
    compiler: &Compiler,
    out_dir: &Path,
) -> Result<()> {
    let handover = Handover::new(out_dir, &entry.path);
    let folder = handover.folder();
    let Ok(extract) = extract(package, entry) else {
        // rustc or a macro reports the mistake. What an earlier build left must not be used.
        return unless_fresh(folder, "unreadable", || Ok(()));
    };
    let files = generate(package, &extract);
    let texts: Vec<_> = files.iter().map(|file| (&file.path, &file.layout.text)).collect();
    // An error's column moves with edits that leave the generated code as it is.
    let source = (!handover.errors().is_empty()).then_some(&entry.text);
    let recipe = (&compiler.stamp, include_str!("registers.rs"));
    let stamp = digest(&(recipe, &entry.name, texts, extract.arch.to_string(), source));

    unless_fresh(folder, &stamp, || {
        let mut twins = other_builds(out_dir).map(|other| Handover::new(&other, &entry.path));
        if let Some(twin) = twins.find(|twin| is_fresh(twin.folder(), &stamp)) {
            return copy_files(twin.folder(), folder);
        }
        for file in &files {
            let path = folder.join(&file.path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, &file.layout.text)?;
        }
        let errors = compile(compiler, folder, &files, &extract, entry)?;
        let ptx = if !errors.is_empty() {
            r#"Err("it does not compile for the GPU")"#.to_owned()
        } else if compiler.makes_ptx() {
            format!("Ok([{}])", PTX_FILES.map(|name| format!("include_str!({name:?})")).join(", "))
        } else {
            r#"Err("it was built without `rust-src`; run `cargo lab setup`, and build again")"#
                .to_owned()
        };
        let (file, arch) = (&entry.name, extract.arch);
        let module = format!(
            "::warplab::__private::Module {{ file: {file:?}, arch: \"{arch}\", ptx: {ptx} }}"
        );
        handover.write_errors(&errors)?;
        handover.write_kernels(&extract.kernels)?;
        Ok(fs::write(handover.module(), module)?)
    })
}

/// Cargo gives each choice of features an `OUT_DIR` of its own, `<package>-<hash>/out`, though their kernels are the same.
fn other_builds(out_dir: &Path) -> impl Iterator<Item = PathBuf> {
    let package =
        |folder: &Path| Some(folder.file_name()?.to_str()?.rsplit_once('-')?.0.to_owned());
    let own = out_dir.parent().and_then(package).filter(|_| out_dir.ends_with("out"));
    let all = out_dir.ancestors().nth(2).filter(|_| own.is_some()).map(fs::read_dir);
    let all = all.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
    all.filter(move |folder| package(folder) == own).map(|folder| folder.join("out"))
}

/// Leaves out the stamp, which is to come last, and the generated crate.
fn copy_files(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_file() && entry.file_name() != STAMP {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// A crate with the package's own tree of modules, so that `super::` and `crate::` paths hold.
fn generate<'a>(package: &'a Package, extract: &Extract) -> Vec<Generated<'a>> {
    let mut tree: BTreeMap<ModulePath, Layout> = BTreeMap::new();
    for module in extract.modules.keys() {
        for ancestor in (0..=module.len()).map(|depth| module[..depth].to_vec()) {
            let code = extract.modules.get(&ancestor).cloned().unwrap_or_default();
            tree.entry(ancestor).or_insert_with(|| Layout::of(code));
        }
    }
    for module in tree.keys().cloned().collect::<Vec<_>>() {
        if let Some((name, parent)) = module.split_last()
            && let Some(parent) = tree.get_mut(parent)
        {
            parent.text += &format!("\npub mod r#{name};");
        }
    }
    let files = tree.into_iter().map(|(module, mut layout)| {
        if module.is_empty() {
            layout.text = format!("{ROOT_HEAD}{}{ROOT_TAIL}", layout.text);
        }
        let path = if module.is_empty() {
            "crate/lib.rs".to_owned()
        } else {
            format!("crate/{}.rs", module.join("/"))
        };
        Generated { path, layout, source: package.files.get(&module) }
    });
    files.collect()
}

fn compile(
    compiler: &Compiler,
    folder: &Path,
    files: &[Generated<'_>],
    extract: &Extract,
    entry: &SourceFile,
) -> Result<Vec<GpuError>> {
    let builds = if compiler.makes_ptx() { &PTX_FILES[..] } else { &["types.rmeta"] };
    for &output in builds {
        let is_checked = output == PTX_FILES[0];
        let run_rustc = |flags: &[&str]| {
            let mut rustc = compiler.module_command(extract.arch, is_checked);
            for (file, source) in files.iter().filter_map(|file| Some((file, file.source?))) {
                rustc.arg(format!("--remap-path-prefix={}={}", file.path, source.name));
            }
            rustc.current_dir(folder).args(flags).args(["crate/lib.rs", "-o", output]).output()
        };
        let run = run_rustc(&[]).context("cannot run rustc")?;
        // The status tells marking, too, that the code is not to blame.
        ensure!(!was_killed(run.status), "{} ({})", Killed("rustc"), run.status);
        if !run.status.success() {
            return Ok(read_errors(&String::from_utf8_lossy(&run.stderr), files, extract, entry));
        }
        if compiler.makes_ptx() {
            let mut text = fs::read_to_string(folder.join(output))?;
            if !is_checked {
                text = registers::least_local(text, |flags| {
                    run_rustc(flags).ok().filter(|run| run.status.success())?;
                    fs::read_to_string(folder.join(output)).ok()
                });
            }
            let text =
                ptx::align_for_bulk_copies(&ptx::hoist_directives(&lines::to_own_lines(&text)));
            if let Some(function) = ptx::missing_symbol(&text) {
                let message = format!(
                    "it needs `{function}`, which a GPU lacks; 128-bit division is the usual cause"
                );
                return Ok(vec![GpuError { position: None, message }]);
            }
            fs::write(folder.join(output), text)?;
        }
    }
    Ok(Vec::new())
}

/// rustc's short format is `file:line:column: error[code]: message`.
fn read_errors(
    output: &str,
    files: &[Generated<'_>],
    extract: &Extract,
    entry: &SourceFile,
) -> Vec<GpuError> {
    let errors = output.lines().filter_map(|line| {
        let (place, rest) = line.split_once(": error")?;
        let message = with_advice(rest.split_once(": ")?.1);
        let mut parts = place.rsplitn(3, ':');
        let (column, line): (usize, usize) =
            (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
        let name = parts.next()?.replace('\\', "/");
        let name = name.trim_end_matches('/');
        let file = files.iter().find(|file| file.source.is_some_and(|source| source.name == name));
        let origin = file.and_then(|file| file.layout.origin((line, column.saturating_sub(1))));
        let is_marked = |&(line, _): &(usize, usize)| {
            name == entry.name && extract.marked_lines.iter().any(|lines| lines.contains(&line))
        };
        Some(match origin.filter(is_marked) {
            Some(position) => GpuError { position: Some(position), message },
            None => GpuError { position: None, message: format!("{message} (at {name}:{line})") },
        })
    });
    let errors: Vec<_> = errors.take(MAX_ERRORS).collect();
    if errors.is_empty() {
        let message = output.lines().take(MAX_ERRORS).collect::<Vec<_>>().join(" ");
        return vec![GpuError { position: None, message }];
    }
    errors
}

fn with_advice(message: &str) -> String {
    let headline =
        message.split(": ").next().filter(|_| !message.contains("panicked")).unwrap_or(message);
    let is_missing = ["cannot find", "failed to resolve", "unresolved", "no method"]
        .iter()
        .any(|start| message.starts_with(start));
    if message.contains("non-constant value") {
        format!("{headline}. `#[unroll]` needs constant ends; `#[unroll(4)]` takes any loop")
    } else if is_missing {
        format!(
            "{headline}. A kernel can use `core`, constants and `#[device]` items, but no heap, no I/O and no host code"
        )
    } else {
        message.to_owned()
    }
}
