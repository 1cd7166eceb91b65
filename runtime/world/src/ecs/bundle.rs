//! Some components that an entity is given at once.

use super::commands::Commands;
use super::definition::{Component, TypeInfo};
use super::record::Record;
use super::value::Sink;

/// A component, a [`Record`], or a tuple of up to twelve bundles.
pub trait Bundle: Sized + 'static {
    /// Whether the type says all of what it holds, and all of that is hot.
    #[doc(hidden)]
    const IS_PLAIN: bool;

    #[doc(hidden)]
    fn types(each: &mut impl FnMut(&'static TypeInfo));

    #[doc(hidden)]
    fn write(&self, sink: &mut impl Sink);

    #[doc(hidden)]
    fn hand_to(self, commands: &mut Commands);
}

impl<C: Component> Bundle for C {
    const IS_PLAIN: bool = !C::IS_SPARSE;

    fn types(each: &mut impl FnMut(&'static TypeInfo)) {
        each(C::info());
    }

    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        self.to_words(sink);
    }

    #[inline]
    fn hand_to(self, commands: &mut Commands) {
        commands.add_value(self);
    }
}

impl Bundle for Record {
    const IS_PLAIN: bool = false;

    fn types(_: &mut impl FnMut(&'static TypeInfo)) {}

    fn write(&self, _: &mut impl Sink) {}

    fn hand_to(self, commands: &mut Commands) {
        commands.add_words((&self.definition).into(), &self.words);
    }
}

/// Calls `$apply` for the tuples of every length from one to twelve.
macro_rules! tuples {
    ($apply:ident) => { tuples!($apply: []; A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11); };
    ($apply:ident: [$($done:tt)*];) => {};
    ($apply:ident: [$($done:tt)*]; $name:ident $at:tt $($rest:tt)*) => {
        $apply!($($done)* $name $at);
        tuples!($apply: [$($done)* $name $at]; $($rest)*);
    };
}
pub(super) use tuples;

macro_rules! bundle {
    ($($name:ident $at:tt)*) => {
        #[allow(unused_variables)]
        impl<$($name: Bundle),*> Bundle for ($($name,)*) {
            const IS_PLAIN: bool = true $(&& $name::IS_PLAIN)*;

            fn types(each: &mut impl FnMut(&'static TypeInfo)) {
                $($name::types(each);)*
            }

            #[inline]
            fn write(&self, sink: &mut impl Sink) {
                $(self.$at.write(sink);)*
            }

            #[inline]
            fn hand_to(self, commands: &mut Commands) {
                $(self.$at.hand_to(commands);)*
            }
        }
    };
}

bundle!();
tuples!(bundle);
