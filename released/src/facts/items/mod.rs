//! The public items of `warplab` and `common`, from rustdoc's JSON.
//!
//! An item is known by its public path alone, so it may move to another module or crate.

mod crates;
mod spelling;

use anyhow::Result;
use rustdoc_types::{Id, Impl, ItemEnum, StructKind, Trait, Type, VariantKind};

use self::crates::{Crates, Export, Names, Place};
use self::spelling::Speller;
use super::Facts;
use crate::{Course, Effort};

const PROMISED: [&str; 2] = ["warplab", "common"];
/// Traits that the compiler implements by itself, and that no user names.
const UNNAMED: [&str; 6] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnsafeUnpin", "UnwindSafe"];

pub fn observe(course: &Course, recorded: &Facts) -> Result<Facts> {
    course.bench.stage(&course.handout, Effort::None)?;
    let crates = Crates::document(&course.bench, &PROMISED)?;
    let exports = crates.exports(&PROMISED)?;

    // Of an item's paths the shortest is its name, but one that the release lacked comes last.
    let released: Facts =
        recorded.iter().filter_map(|fact| Some(fact.split_once(": ")?.0.to_owned())).collect();
    let mut ranked: Vec<_> = exports.iter().collect();
    ranked.sort_by_key(|(path, _)| (!released.contains(path), path.split("::").count(), path));
    let mut names = Names::new();
    for (path, export) in ranked {
        if let Export::Own(place) = export {
            names.entry(*place).or_insert(path.clone());
        }
    }

    let mut listing =
        Listing { crates: &crates, names: &names, facts: Facts::new(), supertraits: Vec::new() };
    for (path, export) in &exports {
        match export {
            Export::Foreign(name) => listing.add(path, format!("is {name}")),
            Export::Own(place) if names[place] == *path => listing.item(path, *place, None),
            Export::Own(place) => listing.add(path, format!("is {}", names[place])),
        }
    }
    let Listing { mut facts, supertraits, .. } = listing;
    let narrower = narrowed(&facts, &supertraits);
    facts.extend(narrower.intersection(recorded).cloned());
    Ok(facts)
}

/// What takes any type with some trait also takes those with a subtrait, so a bound may be loosened.
fn narrowed(facts: &Facts, supertraits: &[(String, String)]) -> Facts {
    let (mut narrower, mut due) = (Facts::new(), Vec::from_iter(facts.iter().cloned()));
    while let Some(fact) = due.pop() {
        for (subtrait, supertrait) in supertraits {
            let narrow = [',', '>'].iter().fold(fact.clone(), |fact, end| {
                fact.replace(&format!(": {supertrait}{end}"), &format!(": {subtrait}{end}"))
            });
            if narrow != fact && narrower.insert(narrow.clone()) {
                due.push(narrow);
            }
        }
    }
    narrower
}

struct Listing<'a> {
    crates: &'a Crates,
    names: &'a Names,
    facts: Facts,
    /// Each trait, with one that it implies: by a bound of its own, or by `impl<T: Sub> Super for T`.
    supertraits: Vec<(String, String)>,
}

impl<'a> Listing<'a> {
    fn add(&mut self, path: &str, fact: String) {
        self.facts.insert(format!("{path}: {fact}"));
    }

    fn speller(&self, place: Place, within: Option<&'a Impl>) -> Speller<'a> {
        Speller { crates: self.crates, names: self.names, krate: place.krate, within }
    }

    /// An item and its members. `within` is the block of a method.
    fn item(&mut self, path: &str, place: Place, within: Option<&'a Impl>) {
        let Some(item) = self.crates.item(place) else { return };
        let spell = self.speller(place, within);
        let (mut members, mut impls): (Vec<Id>, &[Id]) = (Vec::new(), &[]);
        let fact = match &item.inner {
            ItemEnum::Struct(it) => {
                impls = &it.impls;
                match &it.kind {
                    StructKind::Unit => self.add(path, "is a value too".to_owned()),
                    StructKind::Tuple(fields) => members.extend(fields.iter().flatten()),
                    StructKind::Plain { fields, .. } => members.extend(fields),
                }
                format!("struct{}", spell.generics(&it.generics))
            }
            ItemEnum::Enum(it) => {
                (members, impls) = (it.variants.clone(), &it.impls);
                format!("enum{}", spell.generics(&it.generics))
            }
            ItemEnum::Variant(it) => match &it.kind {
                VariantKind::Plain => "variant".to_owned(),
                VariantKind::Tuple(fields) => {
                    members.extend(fields.iter().flatten());
                    format!("variant of {}", fields.len())
                }
                VariantKind::Struct { fields, .. } => {
                    members.extend(fields);
                    "variant with fields".to_owned()
                }
            },
            ItemEnum::Trait(it) => {
                (members, impls) = (it.items.clone(), &it.implementations);
                if it.is_dyn_compatible {
                    self.add(path, "may be dyn".to_owned());
                }
                let (generics, bounds) = (spell.generics(&it.generics), spell.bounds(&it.bounds));
                let implied = bounds.split(" + ").map(|bound| (path.to_owned(), bound.to_owned()));
                self.supertraits.extend(implied);
                format!("trait{generics} on [{bounds}], requiring [{}]", self.required(place, it))
            }
            ItemEnum::Function(it) => {
                if it.header.is_const {
                    self.add(path, "is const".to_owned());
                }
                spell.function(it)
            }
            ItemEnum::StructField(it) => format!("field {}", spell.type_(it)),
            ItemEnum::TypeAlias(it) => {
                format!("type{} = {}", spell.generics(&it.generics), spell.type_(&it.type_))
            }
            ItemEnum::AssocType { bounds, type_, .. } => match type_ {
                Some(it) => format!("type = {}", spell.type_(it)),
                None => format!("type [{}]", spell.bounds(bounds)),
            },
            ItemEnum::Constant { type_, .. } | ItemEnum::AssocConst { type_, .. } => {
                format!("const {}", spell.type_(type_))
            }
            ItemEnum::Static(it) => format!("static {}", spell.type_(&it.type_)),
            other => format!("{:?}", other.item_kind()).to_lowercase(),
        };
        let block = within.map(|block| format!(", in {}", spell.impl_(block)));
        self.add(path, fact + &block.unwrap_or_default());
        self.members(path, place, &members, None);
        impls.iter().for_each(|id| self.impl_(path, Place { id: *id, ..place }));
    }

    fn members(&mut self, path: &str, owner: Place, ids: &[Id], within: Option<&'a Impl>) {
        for place in ids.iter().map(|id| Place { id: *id, ..owner }) {
            if let Some(name) = self.crates.item(place).and_then(|item| item.name.as_ref()) {
                self.item(&format!("{path}::{name}"), place, within);
            }
        }
    }

    fn impl_(&mut self, path: &str, place: Place) {
        let inner = |id| self.crates.item(Place { id, ..place }).map(|item| &item.inner);
        let Some(ItemEnum::Impl(block)) = inner(place.id) else { return };
        let Some(implemented) = &block.trait_ else {
            return self.members(path, place, &block.items, Some(block));
        };
        let spell = self.speller(place, Some(block));
        let is_unnamed = UNNAMED.contains(&spell.path(implemented).as_str());
        if is_unnamed || block.is_negative || block.blanket_impl.is_some() {
            return;
        }
        if let Type::Generic(any) = &block.for_
            && let Some(rest) =
                spell.generics(&block.generics).strip_prefix(&format!("<{any}, {any}: "))
            && let Some(bound) = rest.strip_suffix('>')
        {
            self.supertraits.push((bound.to_owned(), spell.path(implemented)));
        }
        // Its methods are as the trait has them, but its types are its own.
        let mut types = block.items.clone();
        types.retain(|id| matches!(inner(*id), Some(ItemEnum::AssocType { .. })));
        // Not under `path`: a block is listed with its type or with its trait, whichever shares its crate.
        let heading = spell.impl_(block);
        // Under a private bound, the types follow from a trait that is not promised.
        if !heading.contains(": _") {
            self.members(&heading, place, &types, None);
        }
        self.facts.insert(heading);
    }

    /// What every implementation must define. One more would break them all.
    fn required(&self, place: Place, definition: &Trait) -> String {
        let items =
            definition.items.iter().filter_map(|&id| self.crates.item(Place { id, ..place }));
        let required = items.filter(|item| match &item.inner {
            ItemEnum::Function(function) => !function.has_body,
            ItemEnum::AssocConst { value, .. } => value.is_none(),
            _ => true,
        });
        Vec::from_iter(required.filter_map(|item| item.name.clone()).collect::<Facts>()).join(", ")
    }
}
