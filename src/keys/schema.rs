//! The JSON Schema of declared keys. It gives editors completion, and leaves what the values mean to `simulate check`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value};
use strum::VariantArray;

use super::format::{Field, Format, Section, Shape, Vocabulary};

/// Marks a schema that [`root`] completes from the [`Vocabulary`].
const PLACEHOLDER: &str = "$comment";

struct SchemaOf<F>(PhantomData<F>);

impl<F: Format> JsonSchema for SchemaOf<F> {
    fn inline_schema() -> bool {
        F::DEFINITION.is_none()
    }

    fn schema_name() -> Cow<'static, str> {
        F::DEFINITION.unwrap_or_default().into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        F::schema(generator)
    }
}

/// The format's schema, or a reference to it.
pub fn of<F: Format>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<SchemaOf<F>>()
}

pub fn array<F: Format>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<Vec<SchemaOf<F>>>()
}

pub fn either(one: Schema, other: Schema) -> Schema {
    json_schema!({ "anyOf": [one, other] })
}

/// A table whose keys the user makes up. An unquoted dot in one nests a table.
pub fn map(value: Schema) -> Schema {
    json_schema!({ "type": "object", "additionalProperties": either(value, json_schema!({ "type": "object" })) })
}

/// A number, or text in its place: a quantity, a percentage, a bound or a range.
pub fn number() -> Schema {
    json_schema!({ "type": ["number", "string"] })
}

pub fn described(mut schema: Schema, help: &str) -> Schema {
    schema.insert("description".to_owned(), help.trim().into());
    schema
}

/// A table that takes these keys, each with its help, and no others.
pub fn object<'a>(keys: impl IntoIterator<Item = (&'a str, Schema, &'a str)>) -> Schema {
    let properties: Map<String, Value> =
        keys.into_iter().map(|(name, schema, help)| (name.to_owned(), described(schema, help).to_value())).collect();
    json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
}

/// Of a key that several fields declare, the first declaration counts.
pub fn table(fields: &[Field], generator: &mut SchemaGenerator) -> Schema {
    let mut table = object([]);
    for field in fields {
        let part = match field {
            Field::Key(key) => {
                let mut schema = (key.schema)(generator);
                if !matches!(key.shape, Shape::Entries(_)) {
                    // A file may give part of such a table, and leave the rest to a file that it includes.
                    RecursiveTransform(|part: &mut Schema| drop(part.remove("required"))).transform(&mut schema);
                }
                schema.ensure_object().extend((key.default)().map(|default| ("default".to_owned(), default)));
                let mut part = object([(key.name, schema, key.help)]);
                part.ensure_object().extend(key.is_required.then(|| ("required".to_owned(), [key.name].into())));
                part
            }
            Field::Group(fields) => self::table(fields, generator),
            Field::Computed { schema, .. } => schema(generator),
        };
        add_keys(&mut table, part);
    }
    table
}

pub fn add_keys(table: &mut Schema, mut more: Schema) {
    for (keyword, value) in std::mem::take(more.ensure_object()) {
        match (table.ensure_object().entry(keyword).or_insert(Value::Null), value) {
            (Value::Object(known), Value::Object(more)) => {
                for (name, schema) in more {
                    known.entry(name).or_insert(schema);
                }
            }
            (Value::Array(known), Value::Array(more)) => known.extend(more),
            (known, value) => *known = value,
        }
    }
}

/// What only the [`Vocabulary`] knows.
#[derive(Clone, Copy)]
pub enum Placeholder {
    Profiles,
    Controllers,
    SubTables(Section),
}

impl Placeholder {
    fn name(self) -> &'static str {
        match self {
            Self::Profiles => "Profiles",
            Self::Controllers => "Controllers",
            Self::SubTables(place) => place.into(),
        }
    }

    pub fn schema(self) -> Schema {
        json_schema!({ (PLACEHOLDER): self.name() })
    }
}

/// The whole schema of a document.
pub fn root<F: Format>(title: &str, vocabulary: &Vocabulary) -> Schema {
    let mut generator = SchemaSettings::draft07().into_generator();
    let controllers: Vec<&str> = vocabulary.controllers.iter().map(|name| name.as_str()).collect();
    let mut parts: BTreeMap<&str, Schema> = BTreeMap::from([
        (Placeholder::Profiles.name(), json_schema!({ "enum": vocabulary.profiles })),
        (Placeholder::Controllers.name(), json_schema!({ "enum": controllers })),
    ]);
    for place in Section::VARIANTS {
        let tables = vocabulary
            .sub_tables_at(*place)
            .map(|(name, table)| (name, (table.schema)(&mut generator), "Takes effect only under this profile"));
        parts.insert(Placeholder::SubTables(*place).name(), object(tables));
    }
    let mut complete = RecursiveTransform(|schema: &mut Schema| {
        if let Some(part) = schema.remove(PLACEHOLDER).and_then(|name| parts.get(name.as_str()?)) {
            add_keys(schema, part.clone());
        }
    });
    let mut root = generator.root_schema_for::<SchemaOf<F>>();
    complete.transform(&mut root);
    // The sub-tables came in after the generator had adapted the rest to draft 7.
    generator.transforms_mut().for_each(|transform| transform.transform(&mut root));
    root.insert("title".to_owned(), title.into());
    root
}
