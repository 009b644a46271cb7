//! Types and signatures, spelled so that only a change that a caller could notice changes the text.
//! Lifetimes other than `'static` are left out, since one and the same may be named or elided.

use std::collections::BTreeSet;

use rustdoc_types::{
    AssocItemConstraintKind, Function, GenericArg, GenericArgs, GenericBound, GenericParamDefKind,
    Generics, Impl, ItemEnum, Path, Term, TraitBoundModifier, Type, WherePredicate,
};

use super::crates::{Crates, Export, Names, Place};

const STATIC: &str = "'static";

pub struct Speller<'a> {
    pub crates: &'a Crates,
    pub names: &'a Names,
    /// The crate whose ids are met.
    pub krate: usize,
    /// The block that says what `Self` is.
    pub within: Option<&'a Impl>,
}

impl Speller<'_> {
    /// Without the names of its parameters.
    pub fn function(&self, function: &Function) -> String {
        let inputs = function.sig.inputs.iter().map(|(name, type_)| {
            format!("{}{}", if name == "self" { "self: " } else { "" }, self.type_(type_))
        });
        format!(
            "{}fn{}{}",
            if function.header.is_unsafe { "unsafe " } else { "" },
            self.generics(&function.generics),
            self.call(inputs, function.sig.output.as_ref())
        )
    }

    pub fn impl_(&self, block: &Impl) -> String {
        let implemented = block.trait_.as_ref().map(|path| self.path(path) + " for ");
        let (generics, type_) = (self.generics(&block.generics), self.type_(&block.for_));
        format!("impl{generics} {}{type_}", implemented.unwrap_or_default())
    }

    /// The parameters, and then their bounds, whether those stand beside them or after `where`.
    pub fn generics(&self, generics: &Generics) -> String {
        let (mut parameters, mut demands) = (Vec::new(), BTreeSet::new());
        let mut demand = |subject: &str, bounds: &[GenericBound]| {
            demands.extend(bounds.iter().map(|bound| format!("{subject}: {}", self.bound(bound))));
        };
        for parameter in &generics.params {
            let name = &parameter.name;
            match &parameter.kind {
                // Such a one stands for an `impl Trait` among the inputs, and is spelled there.
                GenericParamDefKind::Type { is_synthetic: true, .. } => {}
                GenericParamDefKind::Type { bounds, default, .. } => {
                    demand(name, bounds);
                    let default = default.as_ref().map(|type_| format!(" = {}", self.type_(type_)));
                    parameters.push(name.clone() + &default.unwrap_or_default());
                }
                GenericParamDefKind::Const { type_, .. } => {
                    parameters.push(format!("const {name}: {}", self.type_(type_)));
                }
                GenericParamDefKind::Lifetime { .. } => {}
            }
        }
        for predicate in &generics.where_predicates {
            if let WherePredicate::BoundPredicate { type_, bounds, .. } = predicate {
                demand(&self.type_(type_), bounds);
            }
        }
        angled(parameters.into_iter().chain(demands))
    }

    pub fn bounds(&self, bounds: &[GenericBound]) -> String {
        sum(bounds.iter().map(|bound| self.bound(bound)))
    }

    fn bound(&self, bound: &GenericBound) -> String {
        match bound {
            GenericBound::TraitBound { trait_, modifier: TraitBoundModifier::Maybe, .. } => {
                format!("?{}", self.path(trait_))
            }
            GenericBound::TraitBound { trait_, .. } => {
                match self.crates.resolve(Place { krate: self.krate, id: trait_.id }) {
                    // No user can name it, so it may be exchanged for another.
                    Export::Own(place) if !self.names.contains_key(&place) => "_".to_owned(),
                    _ => self.path(trait_),
                }
            }
            GenericBound::Outlives(lifetime) => lifetime.clone(),
            GenericBound::Use(captured) => format!("use{captured:?}"),
        }
    }

    pub fn type_(&self, type_: &Type) -> String {
        match type_ {
            Type::ResolvedPath(path) => self.path(path),
            Type::Generic(name) => match self.within.filter(|_| name == "Self") {
                Some(block) => self.type_(&block.for_),
                None => name.clone(),
            },
            Type::Primitive(name) => name.clone(),
            Type::Tuple(parts) => self.call(parts.iter().map(|part| self.type_(part)), None),
            Type::Slice(element) => format!("[{}]", self.type_(element)),
            Type::Array { type_, len } => format!("[{}; {len}]", self.type_(type_)),
            Type::Pat { type_, .. } => self.type_(type_),
            Type::Infer => "_".to_owned(),
            Type::ImplTrait(bounds) => format!("impl {}", self.bounds(bounds)),
            Type::DynTrait(object) => {
                let traits = object.traits.iter().map(|one| self.path(&one.trait_));
                format!("dyn {}", sum(traits.chain(object.lifetime.clone())))
            }
            Type::FunctionPointer(pointer) => {
                let inputs = pointer.sig.inputs.iter().map(|(_, type_)| self.type_(type_));
                format!("fn{}", self.call(inputs, pointer.sig.output.as_ref()))
            }
            Type::RawPointer { is_mutable, type_ } => {
                format!("*{} {}", if *is_mutable { "mut" } else { "const" }, self.type_(type_))
            }
            Type::BorrowedRef { lifetime, is_mutable, type_ } => {
                let lifetime = if lifetime.as_deref() == Some(STATIC) { "'static " } else { "" };
                format!("&{lifetime}{}{}", if *is_mutable { "mut " } else { "" }, self.type_(type_))
            }
            Type::QualifiedPath { name, args, self_type, .. } => {
                format!("{}::{name}{}", self.type_(self_type), self.arguments(args.as_deref()))
            }
        }
    }

    pub fn path(&self, path: &Path) -> String {
        let export = self.crates.resolve(Place { krate: self.krate, id: path.id });
        // rustdoc expands an alias only while that is private to its crate.
        if let Export::Own(place) = export
            && let Some(ItemEnum::TypeAlias(alias)) = self.crates.item(place).map(|it| &it.inner)
            && self.generics(&alias.generics).is_empty()
        {
            return Speller { krate: place.krate, ..*self }.type_(&alias.type_);
        }
        let name = match export {
            Export::Foreign(name) => name,
            Export::Own(place) => match self.names.get(&place) {
                Some(name) => name.clone(),
                // No user can name it, so it has no path to keep.
                None => path.path.rsplit("::").next().unwrap_or_default().to_owned(),
            },
        };
        name + &self.arguments(path.args.as_deref())
    }

    fn arguments(&self, arguments: Option<&GenericArgs>) -> String {
        match arguments {
            None | Some(GenericArgs::ReturnTypeNotation) => String::new(),
            Some(GenericArgs::Parenthesized { inputs, output }) => {
                self.call(inputs.iter().map(|input| self.type_(input)), output.as_ref())
            }
            Some(GenericArgs::AngleBracketed { args, constraints }) => {
                let arguments = args.iter().filter_map(|argument| match argument {
                    GenericArg::Lifetime(name) => (name == STATIC).then(|| name.clone()),
                    GenericArg::Type(type_) => Some(self.type_(type_)),
                    GenericArg::Const(constant) => Some(constant.expr.clone()),
                    GenericArg::Infer => Some("_".to_owned()),
                });
                let constraints = constraints.iter().map(|constraint| {
                    let demand = match &constraint.binding {
                        AssocItemConstraintKind::Equality(Term::Type(type_)) => self.type_(type_),
                        AssocItemConstraintKind::Equality(Term::Constant(it)) => it.expr.clone(),
                        AssocItemConstraintKind::Constraint(bounds) => self.bounds(bounds),
                    };
                    format!("{} = {demand}", constraint.name)
                });
                angled(arguments.chain(constraints))
            }
        }
    }

    fn call(&self, inputs: impl Iterator<Item = String>, output: Option<&Type>) -> String {
        let output = output.map(|type_| format!(" -> {}", self.type_(type_)));
        format!("({}){}", Vec::from_iter(inputs).join(", "), output.unwrap_or_default())
    }
}

fn angled(parts: impl Iterator<Item = String>) -> String {
    let list = Vec::from_iter(parts).join(", ");
    if list.is_empty() { list } else { format!("<{list}>") }
}

/// Bounds, whose order means nothing.
fn sum(parts: impl Iterator<Item = String>) -> String {
    Vec::from_iter(BTreeSet::from_iter(parts)).join(" + ")
}
