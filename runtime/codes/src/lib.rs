//! The stable codes of errors, for crates that share nothing else.

mod code;

pub use code::Code;

/// Declares an enum from each variant's text and meaning, and perhaps its remedy.
#[macro_export]
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident; $($variant:ident = $text:literal: $meaning:literal,)*) => {
        $(#[$doc])*
        /// The text of a code never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $meaning] $variant,)*
        }

        impl $name {
            /// Every code, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The code as it is printed, which begins with `E_`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(self.as_str())
            }
        }
    };
    (
        $(#[$doc:meta])* $name:ident;
        $($variant:ident = $text:literal: $meaning:literal => $remedy:literal,)*
    ) => {
        $crate::codes!($(#[$doc])* $name; $($variant = $text: $meaning,)*);

        impl $name {
            /// What to do about it.
            pub fn remedy(self) -> &'static str {
                match self {
                    $(Self::$variant => $remedy,)*
                }
            }
        }
    };
}
