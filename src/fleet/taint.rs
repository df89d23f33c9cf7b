//! Taints and tolerations, written as for `kubectl taint`: `key=value:Effect`.

use std::fmt;
use std::str::FromStr;

use super::{Duration, Name, ParseError, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::Display)]
pub enum Effect {
    PreferNoSchedule,
    NoSchedule,
    NoExecute,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: Name,
    pub value: Name,
    pub effect: Effect,
    pub since: Time,
}

impl Taint {
    pub fn new(key: &str, value: &str, effect: Effect) -> Self {
        Self { key: key.into(), value: value.into(), effect, since: Time::LONG_AGO }
    }

    /// Equal but for when each was added.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.key, &self.value, self.effect) == (&other.key, &other.value, other.effect)
    }
}

/// A part that is absent matches anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Toleration {
    pub key: Option<Name>,
    pub value: Option<Name>,
    pub effect: Option<Effect>,
    /// How long it holds off a `NoExecute` taint. Absent: for ever.
    pub lasts: Option<Duration>,
}

impl Toleration {
    pub fn matches(&self, taint: &Taint) -> bool {
        self.key.as_ref().is_none_or(|key| *key == taint.key)
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
            && self.effect.is_none_or(|effect| effect == taint.effect)
    }
}

impl FromStr for Toleration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        let (pair, effect) = text.split_once(':').map_or((text, None), |(pair, effect)| (pair, Some(effect)));
        let (key, value) = pair.split_once('=').map_or((pair, None), |(key, value)| (key, Some(value)));
        if key.is_empty() || pair.contains(|c: char| c.is_whitespace() || c == ',') {
            return Err(ParseError::new(r#"write one taint like "dedicated=gpu:NoSchedule""#));
        }
        let read_effect = |effect: &str| {
            effect.parse().map_err(|_| {
                ParseError(format!("`{effect}` is not an effect; write NoSchedule, PreferNoSchedule or NoExecute"))
            })
        };
        let effect = effect.map(read_effect).transpose()?;
        Ok(Self { key: (key != "*").then(|| key.into()), value: value.map(Name::from), effect, lasts: None })
    }
}

impl FromStr for Taint {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.parse()? {
            Toleration { key: Some(key), value, effect: Some(effect), .. } => {
                Ok(Self::new(&key, &value.unwrap_or_default(), effect))
            }
            _ => Err(ParseError::new(r#"a taint needs a key and an effect, like "dedicated=gpu:NoSchedule""#)),
        }
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(out, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_toleration_matches_on_the_parts_that_it_names() {
        let taint: Taint = "dedicated=gpu:NoSchedule".parse().unwrap();
        let tolerates = |text: &str| text.parse::<Toleration>().unwrap().matches(&taint);
        for text in ["dedicated=gpu:NoSchedule", "dedicated=gpu", "dedicated", "dedicated:NoSchedule", "*"] {
            assert!(tolerates(text), "{text}");
        }
        for text in ["dedicated=cpu", "dedicated=", "other", "dedicated:NoExecute", "*:NoExecute"] {
            assert!(!tolerates(text), "{text}");
        }
    }

    #[test]
    fn a_taint_needs_a_key_and_a_known_effect() {
        for text in ["a=b", ":NoSchedule", "*:NoSchedule", "a:noschedule", "a b:NoSchedule", ""] {
            assert!(text.parse::<Taint>().is_err(), "{text}");
        }
    }
}
