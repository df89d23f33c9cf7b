//! The macros that declare keys.

/// Declares a table: a struct with one field for each key.
///
/// ```text
/// keys! {
///     pub struct Example in "[example]" {
///         /// One line of help
///         required: Identifier,
///         /// One line of help
///         with_default: Period = Duration::seconds(10),
///         /// One line of help
///         lasts as "for": Option<Duration>,
///     }
/// }
/// ```
///
/// Each field's type is the value of its [`Format`](super::Format). `in "TITLE"` is what messages call the table; keys
/// that are only ever flattened into another table need none. `struct Example: Default` also implements `Default`.
macro_rules! keys {
    (
        $(#[$attribute:meta])*
        $vis:vis struct $name:ident: Default $(in $title:literal)? {
            $($(#[doc = $help:literal])* $field:ident $(as $key:literal)?: $format:ty $(= $default:expr)?,)*
        }
    ) => {
        $crate::keys::keys! {
            $(#[$attribute])*
            $vis struct $name $(in $title)? { $($(#[doc = $help])* $field $(as $key)?: $format $(= $default)?,)* }
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $crate::keys::keys!(@first $(From::from($default),)? Default::default()),)* }
            }
        }
    };
    (
        $(#[$attribute:meta])*
        $vis:vis struct $name:ident $(in $title:literal)? {
            $($(#[doc = $help:literal])* $field:ident $(as $key:literal)?: $format:ty $(= $default:expr)?,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        $vis struct $name {
            $($(#[doc = $help])* pub $field: <$format as $crate::keys::Format>::Value,)*
        }

        impl $crate::keys::Keys for $name {
            const FIELDS: &'static [$crate::keys::Field] = &[$(match <$format as $crate::keys::Format>::INLINE {
                Some(field) => field,
                None => $crate::keys::Field::Key($crate::keys::Key {
                    name: $crate::keys::keys!(@first $($key,)? stringify!($field)),
                    help: concat!($($help),*),
                    shape: <$format as $crate::keys::Format>::SHAPE,
                    is_required: $crate::keys::keys!(
                        @first $($crate::keys::keys!(@first false, $default),)?
                        !<$format as $crate::keys::Format>::IS_OPTIONAL
                    ),
                    schema: $crate::keys::schema::of::<$format>,
                    default: || $crate::keys::keys!(
                        @first $(<$format as $crate::keys::Format>::show(&From::from($default)),)? None
                    ),
                }),
            },)*];

            fn read_keys(
                table: &$crate::keys::Table<'_>,
                reader: $crate::keys::Reader<'_>,
            ) -> $crate::keys::Result<Self> {
                Ok(Self {$($field: {
                    let name = $crate::keys::keys!(@first $($key,)? stringify!($field));
                    match <$format as $crate::keys::Format>::read_key(table, name, reader)? {
                        Some(value) => value,
                        None => $crate::keys::keys!(@first $(From::from($default),)? return Err(table.missing(name))),
                    }
                },)*})
            }
        }

        $(impl $crate::keys::Format for $name {
            type Value = Self;

            const SHAPE: $crate::keys::Shape = $crate::keys::Shape::Table(<Self as $crate::keys::Keys>::FIELDS);

            fn read(node: &$crate::keys::Node, reader: $crate::keys::Reader<'_>) -> $crate::keys::Result<Self> {
                let table = $crate::keys::Table::open(node, $title, <Self as $crate::keys::Keys>::FIELDS, reader)?;
                <Self as $crate::keys::Keys>::read_keys(&table, reader)
            }

            fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                $crate::keys::schema::table(<Self as $crate::keys::Keys>::FIELDS, generator)
            }
        })?
    };
    (@first $first:expr $(, $rest:expr)*) => { $first };
}

/// Declares a table of settings whose defaults a profile can change.
///
/// It makes two structs: the plain values, and the keys as they were written, with `over` to apply those.
macro_rules! settings {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident from $written:ident in $title:literal {
            $(#[doc = $help:literal] $field:ident: $format:ty = $default:expr,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            $(#[doc = $help] pub $field: <$format as $crate::keys::Format>::Value,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        $crate::keys::keys! {
            pub struct $written: Default in $title {
                $(#[doc = $help] $field: $crate::keys::Defaulted<$format> = $name::default().$field,)*
            }
        }

        impl $written {
            pub fn over(&self, defaults: $name) -> $name {
                $name { $($field: self.$field.written().map_or(defaults.$field, |value| **value),)* }
            }
        }
    };
}

/// Makes an enum with `EnumString` and `VariantNames` a format. Messages say "unknown NOUN".
macro_rules! choice {
    ($name:ty, $noun:literal) => {
        impl $crate::keys::Choice for $name {
            const NOUN: &'static str = $noun;

            fn word(self) -> &'static str {
                <Self as strum::VariantNames>::VARIANTS[self as usize]
            }
        }
    };
}

pub(crate) use {choice, keys, settings};
