//! The Rust that every generated library starts with. The executor shares [`abi`] and [`hint`];
//! the other files are compiled here for their tests.

#[allow(unsafe_code, reason = "an entry's type is an unsafe function")]
pub mod abi;
#[allow(unsafe_code, reason = "a prefetch is an intrinsic")]
pub mod hint;
#[cfg(test)]
mod tests;

use crate::Lanes;

/// A module with the prelude for one kind of lanes, and then `functions`, all or none of which have
/// neighbour loops.
pub fn module(lanes: Lanes, searches: bool, functions: &str) -> String {
    let composed = include_str!("composed.rs");
    let (lanes, composed) = match lanes {
        Lanes::Avx512 => (include_str!("avx512.rs"), ""),
        Lanes::Avx2 => (include_str!("avx2.rs"), composed),
        Lanes::Portable => (include_str!("portable.rs"), composed),
    };
    let modules = [
        ("abi", include_str!("abi.rs")),
        ("hint", include_str!("hint.rs")),
        ("lanes", lanes),
        ("composed", composed),
        ("derived", include_str!("derived.rs")),
        ("access", include_str!("access.rs")),
        ("reduce", include_str!("reduce.rs")),
    ];
    let for_searches = [
        ("sweep", include_str!("sweep.rs")),
        ("union", include_str!("union.rs")),
        ("shortlist", include_str!("shortlist.rs")),
    ];
    let modules = modules.iter().chain(for_searches.iter().filter(|_| searches));
    let modules = modules.map(|(name, text)| format!("mod {name} {{\n{text}}}\nuse {name}::*;\n"));
    let prelude = String::from_iter(modules);
    // Fewer lanes share more of their neighbours, and keep their variables in registers.
    let registers = if searches { 1 } else { 2 };
    format!(
        "mod of_{registers} {{\nconst REGISTERS: usize = {registers};\n{prelude}{functions}}}\n"
    )
}
