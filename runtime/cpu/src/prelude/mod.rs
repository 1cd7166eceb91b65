//! The Rust that every generated library starts with. The executor shares [`abi`] and [`hint`];
//! the other files are compiled here for their tests.

#[allow(unsafe_code, reason = "an entry's type is an unsafe function")]
pub mod abi;
#[allow(unsafe_code, reason = "a prefetch is an intrinsic")]
pub mod hint;
#[cfg(test)]
mod tests;

use crate::Lanes;

/// The prelude for one kind of lanes, with all its names in scope.
pub fn source(lanes: Lanes) -> String {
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
        ("reduce", include_str!("reduce.rs")),
    ];
    modules.map(|(name, text)| format!("mod {name} {{\n{text}}}\nuse {name}::*;\n")).concat()
}
