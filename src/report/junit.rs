//! JUnit XML: a suite for each scenario, and a case for each run or point.

use std::collections::btree_map::{BTreeMap, Entry};
use std::io::{self, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{findings, groups, outages, phrases, printable, versus};
use crate::results::Results;

/// The first line is the message.
fn case(name: &str, problem: Option<NonSuccessKind>, lines: &[String]) -> TestCase {
    let lines: Vec<String> = lines.iter().flat_map(|text| text.split('\n')).map(printable).collect();
    let mut status = problem.map_or_else(TestCaseStatus::success, TestCaseStatus::non_success);
    status.set_message(lines.first().cloned().unwrap_or_default()).set_description(lines.join("\n"));
    let mut case = TestCase::new(printable(name), status);
    if problem.is_none() && !lines.is_empty() {
        case.set_system_out(lines.join("\n"));
    }
    case
}

/// CI systems key a case by its suite and name, so a pass could hide a failure of the same name.
fn number_repeated_names(cases: &mut [(&str, TestCase)]) {
    let key = |(suite, case): &(&str, TestCase)| (printable(suite), case.name.to_string());
    let mut seen: BTreeMap<(String, String), usize> = cases.iter().map(|case| (key(case), 0)).collect();
    for case in cases {
        let (suite, name) = key(case);
        let mut count = seen.insert((suite.clone(), name.clone()), 1).unwrap_or(0);
        while count > 0 {
            count += 1;
            if let Entry::Vacant(free) = seen.entry((suite.clone(), format!("{name} ({count})"))) {
                case.1.name = free.key().1.clone().into();
                free.insert(1);
                seen.insert((suite, name), count);
                break;
            }
        }
    }
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let failure = |failed: bool| failed.then_some(NonSuccessKind::Failure);
    let error = Some(NonSuccessKind::Error);
    let mut cases: Vec<(&str, TestCase)> = Vec::new();
    for run in &results.runs {
        let found = findings::lines(run)
            .into_iter()
            .map(|it| format!("{}: {} [{}]", findings::status_word(it.status), it.text, it.tag));
        let compared = versus::lines(run).into_iter().map(|(word, text)| format!("{word}: {text}"));
        let lines: Vec<String> = phrases::failures(&run.failures).into_iter().chain(found).chain(compared).collect();
        cases.push((&run.scenario, case(&run.label(), failure(!run.passed), &lines)));
    }
    for point in results.points().iter().filter(|point| point.runs > 0) {
        let details = phrases::point_details(point).into_iter().map(|(word, text)| format!("{word}: {text}"));
        let lines: Vec<String> = [phrases::failure_rate(point)].into_iter().chain(details).collect();
        cases.push((&point.key.scenario, case(&point.key.label(), failure(!point.passed()), &lines)));
    }
    for it in results.explored.iter().flatten() {
        let own = results.groups().iter().filter(|group| it.has(group));
        let notes = groups::notes(it).into_iter().map(|(word, text)| format!("{word}: {text}"));
        let lines: Vec<String> = own.map(groups::headline).chain([groups::reach(it)]).chain(notes).collect();
        cases.push((&it.scenario, case(&it.label(), failure(it.fails(results.groups())), &lines)));
    }
    for it in results.outages() {
        let details = outages::details(it).into_iter().map(|(word, text)| format!("{word}: {text}"));
        let lines: Vec<String> = it.why.iter().cloned().chain(details).collect();
        cases.push(("outages", case(&it.label(), failure(!it.survived && !it.accepted), &lines)));
    }
    cases.extend(results.errors.iter().map(|it| ("input", case(&it.file, error, std::slice::from_ref(&it.message)))));
    cases.extend(
        results
            .broken
            .iter()
            .map(|it| ("breakdowns", case(&format!("{}, seed {}", it.run, it.seed), error, &[phrases::broken(it)]))),
    );
    cases.extend(results.is_partial().then(|| ("sweep", case("completeness", error, &[phrases::verdict(results)]))));
    if let Some(comparison) = &results.comparison {
        let lines: Vec<String> = [phrases::comparison(comparison)]
            .into_iter()
            .chain(comparison.regressions().map(phrases::difference))
            .collect();
        cases.push(("baseline", case("no regression", failure(results.regressions() > 0), &lines)));
    }
    number_repeated_names(&mut cases);
    let mut report = Report::new("fleetsim");
    for group in cases.chunk_by_mut(|one, other| one.0 == other.0) {
        let mut suite = TestSuite::new(printable(group[0].0));
        for (name, case) in group {
            suite.add_test_case(case.set_classname(printable(name)).clone());
        }
        report.add_test_suite(suite);
    }
    // Its own errors would hide a closed pipe.
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}
