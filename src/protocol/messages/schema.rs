//! The JSON Schema of every message.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::decide::{Decide, Decided};
use super::greeting::{Greeting, Hello};
use super::step::{Step, Stepped};

/// It accepts any one line of a conversation. `$defs` has each message under its name.
pub fn schema() -> Value {
    let settings = SchemaSettings::draft2020_12();
    let mut requests = settings.clone().for_serialize().into_generator();
    let mut answers = settings.clone().for_deserialize().into_generator();
    let messages = [
        requests.subschema_for::<Hello>(),
        answers.subschema_for::<Greeting>(),
        requests.subschema_for::<Decide>(),
        answers.subschema_for::<Decided>(),
        requests.subschema_for::<Step>(),
        answers.subschema_for::<Stepped>(),
    ];
    let mut definitions = requests.take_definitions(true);
    definitions.extend(answers.take_definitions(true));
    json!({
        "$schema": settings.meta_schema,
        "title": "A message between fleetsim and a scheduler's program",
        "anyOf": messages,
        "$defs": definitions,
    })
}
