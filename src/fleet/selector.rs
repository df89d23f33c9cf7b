//! Labels and Kubernetes label selectors.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::{Name, ParseError};

pub type Labels = BTreeMap<Name, Name>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operator {
    In(Vec<Name>),
    NotIn(Vec<Name>),
    Exists,
    DoesNotExist,
    Above(i64),
    Below(i64),
}

impl Operator {
    pub fn accepts(&self, value: Option<&str>) -> bool {
        // No Kubernetes label can hold a comma, so here it joins several values, such as a cluster's zones.
        let is_among = |listed: &str, value: &str| {
            listed == value || (value.len() > listed.len() && value.split(',').any(|part| part == listed))
        };
        let listed = |values: &[Name]| value.is_some_and(|value| values.iter().any(|listed| is_among(listed, value)));
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Self::In(values) => listed(values),
            Self::NotIn(values) => !listed(values),
            Self::Exists => value.is_some(),
            Self::DoesNotExist => value.is_none(),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub key: Name,
    pub operator: Operator,
}

/// All requirements must hold, so the empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector(pub Vec<Requirement>);

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0
            .iter()
            .all(|requirement| requirement.operator.accepts(labels.get(&requirement.key).map(|value| &**value)))
    }
}

impl Requirement {
    /// Its key, and the values that it lists.
    pub fn words(&self) -> impl Iterator<Item = &Name> {
        let values: &[Name] = match &self.operator {
            Operator::In(values) | Operator::NotIn(values) => values,
            _ => &[],
        };
        std::iter::once(&self.key).chain(values)
    }
}

impl From<Labels> for Selector {
    fn from(labels: Labels) -> Self {
        Self(labels.into_iter().map(|(key, value)| Requirement { key, operator: Operator::In(vec![value]) }).collect())
    }
}

impl FromStr for Selector {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut inside_list = false;
        let parts = text.split(|c| {
            inside_list = c == '(' || (inside_list && c != ')');
            c == ',' && !inside_list
        });
        let read = |part: &str| {
            requirement(part.trim()).ok_or_else(|| {
                ParseError(format!(
                    "`{}` is not a selector term; write `key=value`, `key!=value`, `key in (a,b)`, `key notin (a,b)`, \
                     `key` or `!key`, with commas between terms",
                    part.trim()
                ))
            })
        };
        parts.map(read).collect::<Result<_, _>>().map(Self)
    }
}

fn is_syntax(c: char) -> bool {
    c.is_whitespace() || "=!<>(),".contains(c)
}

fn word(text: &str) -> Option<Name> {
    let text = text.trim();
    (!text.contains(is_syntax)).then(|| text.into())
}

fn list(text: &str) -> Option<Vec<Name>> {
    let inside = text.trim().strip_prefix('(')?.strip_suffix(')')?;
    // As in Kubernetes, `()` lists the empty value.
    inside.split(',').map(word).collect()
}

fn requirement(text: &str) -> Option<Requirement> {
    let (key, operator) = match text.strip_prefix('!') {
        Some(key) => (key, Operator::DoesNotExist),
        None => {
            let (key, rest) = text.split_at(text.find(is_syntax).unwrap_or(text.len()));
            (key, operator(rest.trim())?)
        }
    };
    Some(Requirement { key: word(key).filter(|key| !key.is_empty())?, operator })
}

fn operator(text: &str) -> Option<Operator> {
    if text.is_empty() {
        return Some(Operator::Exists);
    }
    let signs = ["==", "=", "!=", "in", "notin", ">", "<"];
    let (sign, rest) = signs.into_iter().find_map(|sign| Some((sign, text.strip_prefix(sign)?)))?;
    Some(match sign {
        "!=" => Operator::NotIn(vec![word(rest)?]),
        "in" => Operator::In(list(rest)?),
        "notin" => Operator::NotIn(list(rest)?),
        ">" => Operator::Above(rest.trim().parse().ok()?),
        "<" => Operator::Below(rest.trim().parse().ok()?),
        _ => Operator::In(vec![word(rest)?]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_match_as_in_kubernetes() {
        let labels: Labels =
            [("region", "eu"), ("a.io/size", "12"), ("blank", "")].map(|(k, v)| (k.into(), v.into())).into();
        let cases = [
            ("", true),
            ("region=eu", true),
            ("region == us", false),
            ("region in (eu, us),tier!=dev", true),
            ("region notin (eu)", false),
            ("tier notin (dev)", true),
            ("tier", false),
            ("!tier, region", true),
            ("a.io/size>11", true),
            ("a.io/size<12", false),
            ("region>1", false),
            ("region in ()", false),
            ("region notin ( )", true),
            ("blank in ()", true),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse::<Selector>().unwrap().matches(&labels), expected, "{text}");
        }
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for text in ["a in (b", "a in b", "=b", "a=b c", "a,,b", "!", "a>x", "a=(b)", "a: b", "!a=b"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
