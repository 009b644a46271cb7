//! A program that is no package: a root file, and the files of its `mod` lines.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use syn::ext::IdentExt;
use syn::{Expr, ExprLit, Item, ItemMod, Lit};

use crate::package::{ModulePath, Package, SourceFile};

/// rustc refuses modules that include each other. Until it has, this keeps the search from following them.
const MAX_FILES: usize = 1000;

/// `root`, and the files that it declares, whether they exist yet or not.
pub fn program_files(root: &Path) -> Vec<PathBuf> {
    modules(root).into_iter().map(|(_, path)| path).collect()
}

/// The files of that program that lie under `folder`.
pub(crate) fn scan(folder: &Path, root: &Path) -> Result<Package> {
    let folder = folder.canonicalize()?;
    // rustc reports a file that is missing, or is not UTF-8.
    let files = modules(root).into_iter().filter_map(|(module, spelled): (ModulePath, _)| {
        let path = spelled.canonicalize().ok()?.strip_prefix(&folder).ok()?.to_owned();
        let name = spelled.to_string_lossy().replace('\\', "/");
        let text = fs::read_to_string(&spelled).ok()?;
        Some((module.clone(), SourceFile { module, path, name, text }))
    });
    Ok(Package::of(files.collect()))
}

fn modules(root: &Path) -> Vec<(ModulePath, PathBuf)> {
    let folder_of = |file: &Path| file.parent().unwrap_or(Path::new("")).to_owned();
    let mut found = Vec::new();
    // With each file, the folder in which its own modules lie.
    let mut pending = vec![(ModulePath::new(), root.to_owned(), folder_of(root))];
    while let Some((module, file, folder)) = pending.pop().filter(|_| found.len() < MAX_FILES) {
        for declaration in declarations(&file) {
            let name = declaration.ident.unraw().to_string();
            let nested = folder.join(&name);
            let (path, its_folder) = match path_attribute(&declaration) {
                Some(path) => {
                    let path = folder_of(&file).join(path);
                    (path.clone(), folder_of(&path))
                }
                None if nested.join("mod.rs").is_file() => (nested.join("mod.rs"), nested),
                None => (nested.with_extension("rs"), nested),
            };
            pending.push(([&module[..], &[name]].concat(), path, its_folder));
        }
        found.push((module, file));
    }
    found
}

/// The `mod name;` lines of a file, if it can be read.
fn declarations(file: &Path) -> Vec<ItemMod> {
    let parsed = fs::read_to_string(file).ok().and_then(|text| syn::parse_file(&text).ok());
    let items = parsed.into_iter().flat_map(|parsed| parsed.items);
    let declarations = items.filter_map(|item| match item {
        Item::Mod(declaration) if declaration.content.is_none() => Some(declaration),
        _ => None,
    });
    declarations.collect()
}

fn path_attribute(declaration: &ItemMod) -> Option<String> {
    let attribute = declaration.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
