//! The documented crates, and the way from a re-export to its item.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use anyhow::{Context, Result};
use rustdoc_types::{Crate, Id, Item, ItemEnum, ItemKind};

use crate::{Run, Workbench, package};

/// Where an item is defined.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    /// Its crate's position among [`Crates`].
    pub krate: usize,
    pub id: Id,
}

/// The public path by which each item is known.
pub type Names = HashMap<Place, String>;

/// What a path leads to.
pub enum Export {
    Own(Place),
    /// Something in the standard library or in a crate from the registry, by crate and name.
    Foreign(String),
}

pub struct Crates {
    all: Vec<Crate>,
    /// By the path of the definition, private modules and all.
    definitions: HashMap<(Vec<String>, ItemKind), Place>,
}

impl Crates {
    /// Documents `packages`, and each package of the course that they depend on.
    pub fn document(bench: &Workbench, packages: &[&str]) -> Result<Self> {
        let mut tree = bench.cargo(&["tree", "--edges", "normal", "--prefix", "none"]);
        let tree = tree.args(["--format", "{lib} {p}"]).args(selecting(packages)).text()?;
        let course = bench.course.to_string_lossy();
        let (libraries, own): (BTreeSet<_>, BTreeSet<_>) = (tree.lines())
            .filter(|line| line.contains(&*course))
            .filter_map(|line| line.split(' ').next().zip(line.split(' ').nth(1)))
            .unzip();
        let mut doc = bench.cargo(&["doc", "--no-deps", "--lib"]);
        doc.args(selecting(&Vec::from_iter(own)));
        doc.env("RUSTDOC", package().join("rustdoc-json")).text()?;

        let mut crates = Self { all: Vec::new(), definitions: HashMap::new() };
        for (krate, library) in libraries.into_iter().enumerate() {
            let bytes = fs::read(bench.products().join(format!("doc/{library}.json")))?;
            let documented: Crate = serde_json::from_slice(&bytes)
                .context("`rustdoc-types` must be of the version that this rustdoc writes")?;
            for (&id, summary) in documented.paths.iter().filter(|(_, item)| item.crate_id == 0) {
                crates
                    .definitions
                    .insert((summary.path.clone(), summary.kind), Place { krate, id });
            }
            crates.all.push(documented);
        }
        Ok(crates)
    }

    /// `None` if it is private or hidden.
    pub fn item(&self, place: Place) -> Option<&Item> {
        self.all[place.krate].index.get(&place.id)
    }

    /// What an id stands for in the crate that mentions it.
    pub fn resolve(&self, mention: Place) -> Export {
        let Some(summary) = self.all[mention.krate].paths.get(&mention.id) else {
            return Export::Own(mention);
        };
        match (self.definitions.get(&(summary.path.clone(), summary.kind)), &summary.path[..]) {
            (Some(place), _) => Export::Own(*place),
            (None, [krate, .., name]) if ["core", "alloc", "std"].contains(&krate.as_str()) => {
                Export::Foreign(name.clone())
            }
            (None, [krate, .., name]) => Export::Foreign(format!("{krate}::{name}")),
            (None, krate) => Export::Foreign(krate.concat()),
        }
    }

    /// Every public path that starts with one of `roots`, down to the items of modules.
    pub fn exports(&self, roots: &[&str]) -> Result<Vec<(String, Export)>> {
        let mut exports = Vec::new();
        for &root in roots {
            let module = self.definitions.get(&(vec![root.to_owned()], ItemKind::Module));
            self.walk(root, *module.with_context(|| format!("there is no {root}"))?, &mut exports);
        }
        Ok(exports)
    }

    fn walk(&self, path: &str, module: Place, exports: &mut Vec<(String, Export)>) {
        let Some(ItemEnum::Module(contents)) = self.item(module).map(|item| &item.inner) else {
            return;
        };
        for place in contents.items.iter().map(|&id| Place { id, ..module }) {
            let (name, export) = match self.item(place) {
                Some(Item { inner: ItemEnum::Use(import), .. }) => {
                    let Some(id) = import.id else { continue };
                    match self.resolve(Place { id, ..module }) {
                        Export::Own(source) if import.is_glob => {
                            self.walk(path, source, exports);
                            continue;
                        }
                        export => (&import.name, export),
                    }
                }
                Some(Item { name: Some(name), .. }) => (name, Export::Own(place)),
                _ => continue,
            };
            let path = format!("{path}::{name}");
            if let Export::Own(place) = export {
                // The re-export of a macro also lists the private module of the same name.
                let inner = self.item(place).map(|item| &item.inner);
                if matches!(inner, Some(ItemEnum::Module(module)) if module.is_stripped) {
                    continue;
                }
                self.walk(&path, place, exports);
            }
            exports.push((path, export));
        }
    }
}

fn selecting<'a>(packages: &[&'a str]) -> impl Iterator<Item = &'a str> {
    packages.iter().flat_map(|package| ["--package", package])
}
