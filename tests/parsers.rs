//! Fuzzes the parsers that this project wrote. `PROPTEST_CASES=10000000` turns seconds into minutes.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;

use fleetsim::internals::fleet::{Delay, Duration, IntOrPercent, Labels, Quantity, Selector, Taint, Toleration};
use fleetsim::internals::profiles::registry;
use fleetsim::internals::scenario::{Axis, Bound, Scenario, Setting};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "9",
    "59",
    "1000",
    "999999999",
    "9223372036854775807",
    "340282366920938463463374607431768211456",
    ".",
    "-",
    "+",
    " ",
];
const SELECTORS: &[&str] = &["a", "k8s.io/b", "=", "==", "!=", "!", " in ", " notin ", "(", ")", ",", ">", "<"];
const QUANTITIES: &[&str] = &["m", "n", "u", "k", "M", "Ki", "Ei", "E", "e", "e-", "%", ">=", "<="];
const TAINTS: &[&str] = &["a", "=", ":", "*", "NoSchedule", ":NoExecute", ":PreferNoSchedule"];
const RANGES: &[&str] = &["..", "ms", "ns", "s", "m", "M", "h", "d", "y", "weeks"];
const PATHS: &[&str] = &[
    "cluster.",
    "workload.",
    "timing.",
    "event.",
    "eu",
    "*",
    "count",
    "watch",
    "labels",
    "=",
    "\"",
    "'",
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    "#",
    "\n",
];

/// Mostly the grammar's own words, with a stray character now and then.
fn soup(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![6 => select(words).prop_map(String::from), 5 => select(NUMBERS).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn reads_back<T: FromStr<Err: Debug> + Display + PartialEq + Debug>(text: &str) {
    if let Ok(value) = text.parse::<T>() {
        assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    }
}

fn config() -> ProptestConfig {
    let asked = ProptestConfig::default();
    ProptestConfig { cases: asked.cases.max(5000), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..asked }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn selectors_joined_by_a_comma_both_have_to_match(one in soup(SELECTORS), other in soup(SELECTORS)) {
        let labels: Labels = [("a".into(), "1".into())].into_iter().collect();
        let matches = |text: &str| text.parse::<Selector>().ok().map(|selector| selector.matches(&labels));
        if let (Some(first), Some(second), Some(both)) = (matches(&one), matches(&other), matches(&format!("{one},{other}"))) {
            prop_assert_eq!(both, first && second);
        }
    }

    #[test]
    fn quantities_keep_their_value_as_amounts(text in soup(QUANTITIES)) {
        if let Ok((quantity, Ok(amount))) = text.parse::<Quantity>().map(|quantity| (quantity, quantity.to_amount())) {
            prop_assert_eq!(i128::from(amount.as_millis()), quantity.to_millis());
        }
        reads_back::<IntOrPercent>(&text);
        prop_assert!(text.parse::<Bound>().is_err() || !text.trim().is_empty());
    }

    #[test]
    fn taints_read_back_and_are_tolerated_by_their_own_text(text in soup(TAINTS)) {
        reads_back::<Taint>(&text);
        if let (Ok(taint), Ok(toleration)) = (text.parse::<Taint>(), text.parse::<Toleration>()) {
            prop_assert!(toleration.matches(&taint));
        }
    }

    #[test]
    fn ranges_run_forwards_and_durations_read_back(text in soup(RANGES)) {
        reads_back::<Duration>(&text);
        if let Ok(delay) = text.parse::<Delay>() {
            prop_assert!(Duration::ZERO <= delay.min && delay.min <= delay.max && delay.max <= Duration::MAX);
        }
    }

    #[test]
    fn paths_apply_or_are_refused_in_words(path in soup(PATHS), value in soup(PATHS)) {
        let (text, story) = (format!("{path}={value}"), Scenario::parse("cluster = [{ name = 'eu' }]", Path::new("a.toml"), registry()).unwrap());
        let planned = Setting::parse("--set", &text).and_then(|setting| story.plan(None, &[setting]));
        for error in planned.err().into_iter().chain(Axis::parse("--vary", &text).err()) {
            prop_assert!(error.to_string().starts_with("error"), "{}", error);
        }
    }
}
