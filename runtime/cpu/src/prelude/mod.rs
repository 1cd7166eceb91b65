//! The Rust that every generated library starts with. The executor shares [`abi`] and [`hint`];
//! the other files are compiled here for their tests.

#[allow(unsafe_code, reason = "an entry's type is an unsafe function")]
pub mod abi;
#[allow(unsafe_code, reason = "a prefetch is an intrinsic")]
pub mod hint;
#[cfg(test)]
mod tests;

use crate::Lanes;

/// A module with the prelude for one kind of lanes, and then `functions`. A vector has this many
/// registers where those are narrower than the widest.
pub fn module(lanes: Lanes, registers: usize, functions: &str) -> String {
    let lanes = match lanes {
        Lanes::Avx512 => include_str!("avx512.rs"),
        Lanes::Avx2 => include_str!("avx2.rs"),
        Lanes::Portable => include_str!("portable.rs"),
    };
    let modules = [
        ("abi", include_str!("abi.rs")),
        ("hint", include_str!("hint.rs")),
        ("lanes", lanes),
        ("derived", include_str!("derived.rs")),
        ("access", include_str!("access.rs")),
        ("sweep", include_str!("sweep.rs")),
        ("shortlist", include_str!("shortlist.rs")),
        ("reduce", include_str!("reduce.rs")),
    ];
    let modules = modules.map(|(name, text)| format!("mod {name} {{\n{text}}}\nuse {name}::*;\n"));
    let prelude = modules.concat();
    format!(
        "mod of_{registers} {{\nconst REGISTERS: usize = {registers};\n{prelude}{functions}}}\n"
    )
}
