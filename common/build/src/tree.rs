//! The modules under a lab's `src`, found from its files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use lab_schema::catalog::{Catalog, Entry};

use crate::mentions::Mentions;

/// A module's path from the crate's root.
pub type ModulePath = Vec<String>;

/// Each module that has a file, with what that file and those of its own submodules mention. A folder
/// without such a file only groups the modules in it. The root is `main.rs`.
pub type Tree = BTreeMap<ModulePath, Mentions>;

/// The module of an exercise's starter.
pub fn starter_of(entry: &Entry) -> ModulePath {
    let file = entry.file.trim_end_matches(".rs");
    file.strip_suffix("/mod").unwrap_or(file).split('/').map(str::to_owned).collect()
}

/// The module of its solution.
pub fn solution_of(entry: &Entry) -> ModulePath {
    [vec!["solutions".to_owned()], starter_of(entry)].concat()
}

/// The module of its judge.
pub fn judge_of(entry: &Entry) -> ModulePath {
    vec!["judge".to_owned(), entry.module()]
}

/// Whether a module can have this name. A keyword is no identifier to `syn`.
pub fn is_identifier(name: &str) -> bool {
    syn::parse_str::<syn::Ident>(name).is_ok()
}

pub fn scan(src: &Path, catalog: &Catalog) -> Result<Tree> {
    let exercises: Vec<_> = catalog
        .exercises
        .iter()
        .flat_map(|entry| [starter_of(entry), solution_of(entry)])
        .collect();
    let holds_an_exercise = |module: &[String]| {
        exercises.iter().any(|path| path.len() > module.len() && path.starts_with(module))
    };

    let mut files = BTreeMap::new();
    for file in warplab_build::rust_files(src)? {
        let path = file.strip_prefix(src)?.with_extension("");
        let mut module: ModulePath =
            path.iter().map(|part| part.to_string_lossy().into()).collect();
        if module == ["main"] || module.ends_with(&["mod".to_owned()]) {
            module.pop();
        }
        // A `mod.rs` beside exercises is left from when their modules were declared by hand.
        let is_outdated = !module.is_empty() && holds_an_exercise(&module);
        // So a spare copy such as `saxpy.old.rs` is no module.
        if !is_outdated && module.iter().all(|name| is_identifier(name)) {
            files.insert(module, file);
        }
    }

    // A parent comes before its submodules, which it declares itself.
    let mut tree = Tree::new();
    for (module, file) in files {
        let owner =
            (1..module.len()).map(|depth| &module[..depth]).find(|up| tree.contains_key(*up));
        let text = fs::read_to_string(file).unwrap_or_default();
        tree.entry(owner.unwrap_or(&module).to_vec()).or_default().read(&text);
    }
    Ok(tree)
}
