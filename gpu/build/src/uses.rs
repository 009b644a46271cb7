//! Takes `use` declarations apart, so that each name can be kept or dropped.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, ItemUse, UseTree};

/// One imported name, or one `*`.
pub struct Import {
    /// Up to and including the name; without the `*`.
    pub path: Vec<String>,
    /// What it is called here; `None` for a `*`.
    pub name: Option<String>,
    /// A declaration of it alone.
    pub tokens: TokenStream,
}

pub fn split(declaration: &ItemUse) -> Vec<Import> {
    let mut imports = Vec::new();
    walk(declaration, &declaration.tree, &mut Vec::new(), &mut imports);
    imports
}

fn walk<'a>(
    declaration: &ItemUse,
    tree: &'a UseTree,
    prefix: &mut Vec<&'a Ident>,
    imports: &mut Vec<Import>,
) {
    let (last, name) = match tree {
        UseTree::Path(path) => {
            prefix.push(&path.ident);
            walk(declaration, &path.tree, prefix, imports);
            prefix.pop();
            return;
        }
        UseTree::Group(group) => {
            return group.items.iter().for_each(|item| walk(declaration, item, prefix, imports));
        }
        UseTree::Name(name) if name.ident == "self" => (None, prefix.last().copied()),
        UseTree::Name(name) => (Some(&name.ident), Some(&name.ident)),
        UseTree::Rename(rename) => (Some(&rename.ident), Some(&rename.rename)),
        UseTree::Glob(_) => (None, None),
    };
    let ItemUse { attrs, vis, .. } = declaration;
    imports.push(Import {
        path: prefix.iter().copied().chain(last).map(Ident::to_string).collect(),
        name: name.map(Ident::to_string),
        tokens: quote!(#(#attrs)* #vis use #(#prefix::)* { #tree };),
    });
}
