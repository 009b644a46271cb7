//! Arrays of `&mut` rows. `rows[i][j] = v` needs no `mut rows` for one, but the calls that it becomes do.

use syn::{Block, Expr, FnArg, Local, Pat, PatIdent, PatType, Signature, Type, parse_quote};

/// Makes the variable `mut`, if it is such an array.
pub fn unlock_array_of_borrows(local: &mut Local) {
    let is_borrow = |row: &Expr| matches!(row, Expr::Reference(row) if row.mutability.is_some());
    let from_borrows = matches!(local.init.as_ref().map(|init| &*init.expr), Some(Expr::Array(rows)) if rows.elems.iter().any(is_borrow));
    let (pattern, holds_borrows) = match &mut local.pat {
        Pat::Type(typed) => (&mut *typed.pat, is_array_of_borrows(&typed.ty)),
        pattern => (pattern, from_borrows),
    };
    if let Pat::Ident(name) = pattern
        && holds_borrows
    {
        name.mutability.get_or_insert_default();
        local.attrs.push(parse_quote!(#[allow(unused_mut)]));
    }
}

/// Binds each such parameter again, so that [`unlock_array_of_borrows`] sees it.
pub fn rebind_arrays_of_borrows(signature: &Signature, body: &mut Block) {
    for parameter in &signature.inputs {
        if let FnArg::Typed(PatType { pat, ty, .. }) = parameter
            && let Pat::Ident(PatIdent { ident, mutability: None, .. }) = &**pat
            && is_array_of_borrows(ty)
        {
            body.stmts.insert(0, parse_quote!(let #ident: #ty = #ident;));
        }
    }
}

fn is_array_of_borrows(declared: &Type) -> bool {
    let Type::Array(array) = declared else { return false };
    matches!(&*array.elem, Type::Reference(row) if row.mutability.is_some())
}
