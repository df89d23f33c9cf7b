//! `simulate merge DIR...`

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::args::MergeArgs;
use super::checksums::Checksums;
use super::exit::{CommandError, Status};
use super::files;
use super::partition::{Collector, FILE, FORMAT, Head, SurveyHead};
use super::publish::Publisher;
use crate::keys::Diagnostic;
use crate::results::{Outage, Partition, Results, Row, Survey};

const LISTED: usize = 20;

fn damaged(folder: &Path, why: impl Display) -> Diagnostic {
    Diagnostic::new(format!("the partition in {} is damaged: {why}", folder.display())).help("run it again")
}

fn changed(folder: &Path, line: usize) -> Diagnostic {
    damaged(folder, format_args!("line {line} of {FILE} does not match its checksum"))
}

/// A partition's head, and its rows, each checked as it is read.
fn open<R: DeserializeOwned>(folder: &Path) -> Result<(Head, impl Iterator<Item = Result<R, Diagnostic>>), Diagnostic> {
    let file = File::open(folder.join(FILE)).map_err(|error| {
        Diagnostic::new(format!("{} holds no partition: cannot read {FILE}: {error}", folder.display()))
            .help("name the --out folders of `sweep --partition` or `survive --partition`")
    })?;
    let mut lines = BufReader::new(file).lines();
    let first = lines.next().ok_or_else(|| damaged(folder, "it is empty"))?.map_err(|error| damaged(folder, error))?;
    let head: serde_json::Value = serde_json::from_str(&first).map_err(|error| damaged(folder, error))?;
    if let Some(format) = head["format"].as_u64().filter(|format| *format > FORMAT.into()) {
        let message =
            format!("the partition in {} has format {format}, and this version reads up to {FORMAT}", folder.display());
        return Err(Diagnostic::new(message).help("upgrade fleetsim"));
    }
    let mut checksums = ["build", "checksum"].iter().any(|key| head.get(key).is_some()).then(Checksums::default);
    let mut is_intact = move |line: &str| checksums.as_mut().is_none_or(|checksums| checksums.accepts(line));
    let head: Head = serde_json::from_value(head).map_err(|error| damaged(folder, error))?;
    if !is_intact(&first) {
        return Err(changed(folder, 1));
    }
    if !(1..=head.partition.count).contains(&head.partition.index) || (head.layout.runs() == 0 && head.survey.is_none())
    {
        return Err(damaged(folder, "it describes no runs"));
    }
    let row = move |(line, number): (io::Result<String>, usize)| {
        let line = line.map_err(|error| damaged(folder, error))?;
        let row: R = serde_json::from_str(&line).map_err(|error| damaged(folder, error))?;
        if is_intact(&line) { Ok(row) } else { Err(changed(folder, number)) }
    };
    Ok((head, lines.zip(2..).map(row)))
}

type Slices<'a> = Vec<(Partition, &'a PathBuf)>;

/// The first head, and the folder of each of its partitions in order.
fn read_heads(folders: &[PathBuf]) -> Result<(Head, Slices<'_>), Diagnostic> {
    let mut found: Slices<'_> = Vec::new();
    let mut first: Option<(Head, &PathBuf)> = None;
    for folder in folders {
        let (head, _) = open::<Row>(folder)?;
        let (partition, shown) = (head.partition, folder.display());
        if let Some((known, other)) = &first
            && (&known.layout.fingerprint, known.partition.count) != (&head.layout.fingerprint, partition.count)
        {
            let message = format!(
                "partition {partition} in {shown} is foreign: it is from another sweep than {} in {}",
                known.partition,
                other.display()
            );
            return Err(Diagnostic::new(message).help("all need the same scenarios, flags, N and version of fleetsim"));
        }
        if let Some((known, other)) = first.as_ref().filter(|(known, _)| known.build != head.build) {
            let [this, that] = [&head, known].map(|it| it.build.as_deref().unwrap_or("an earlier release"));
            let message = format!(
                "partition {partition} in {shown} is foreign: its build of fleetsim is {this}, and that of {} in {} is {that}",
                known.partition,
                other.display()
            );
            return Err(Diagnostic::new(message).help("run all partitions with builds of the same sources"));
        }
        if let Some((_, other)) = found.iter().find(|(known, _)| *known == partition) {
            return Err(Diagnostic::new(format!(
                "partition {partition} is repeated: it is in {} and in {shown}",
                other.display()
            )));
        }
        found.push((partition, folder));
        first.get_or_insert((head, folder));
    }
    let (head, _) = first.ok_or_else(|| Diagnostic::new("there is nothing to merge"))?;
    let count = head.partition.count;
    found.sort_unstable();
    let all = (1..=count).map(|index| Partition { index, count });
    let missing: Vec<String> =
        all.filter(|it| found.iter().all(|(known, _)| known != it)).take(LISTED).map(|it| it.to_string()).collect();
    match (&missing[..], count as usize - found.len()) {
        ([], _) => Ok((head, found)),
        ([one], _) => Err(Diagnostic::new(format!("partition {one} is missing"))),
        (some, all) => Err(Diagnostic::new(format!(
            "{all} partitions are missing: {}{}",
            some.join(", "),
            if all > LISTED { ", ..." } else { "" }
        ))),
    }
}

/// Expands the globs that a shell has left alone.
fn expanded(folders: &[PathBuf]) -> Vec<PathBuf> {
    let expand = |folder: &PathBuf| {
        let matches: Vec<PathBuf> = glob::glob(&folder.to_string_lossy()).into_iter().flatten().flatten().collect();
        if folder.exists() || matches.is_empty() { vec![folder.clone()] } else { matches }
    };
    folders.iter().flat_map(expand).collect()
}

fn incomplete(partition: Partition, folder: &Path) -> Diagnostic {
    Diagnostic::new(format!("partition {partition} in {} is incomplete", folder.display())).help("run it again")
}

fn join_outages(
    SurveyHead { shared, outages: total }: SurveyHead,
    partitions: &Slices<'_>,
) -> Result<Survey, Diagnostic> {
    let mut outages: Vec<Outage> = Vec::new();
    for (partition, folder) in partitions {
        open::<Outage>(folder)?.1.try_for_each(|outage| outage.map(|it| outages.push(it)))?;
        if outages.len() as u64 != partition.of(total).end {
            return Err(incomplete(*partition, folder));
        }
    }
    Ok(Survey { outages, ..shared }.ranked())
}

pub fn merge(args: &MergeArgs) -> Result<Status, CommandError> {
    let folders = expanded(&args.folders);
    let (Head { layout, survey, .. }, partitions) = read_heads(&folders)?;
    if let Some(folder) = args.reporting.out.as_ref().and_then(|out| files::replaced_input(out, &folders)) {
        return Err(Diagnostic::new(format!("--out would replace the partition in {}", folder.display()))
            .help("name another folder")
            .into());
    }
    let publisher = Publisher::new(&args.reporting, &[], false)?;
    if let Some(whole) = survey {
        return publisher.publish(
            Results { survey: Some(join_outages(whole, &partitions)?), ..Results::default() },
            &[],
            Vec::new(),
        );
    }
    let mut collector = Collector::new(&layout, None, args.reporting.out.as_deref())?;
    for (partition, folder) in partitions {
        let mut due = partition.of(layout.runs());
        for row in open::<Row>(folder)?.1 {
            let row = row?;
            if due.next() != Some(row.run) {
                return Err(incomplete(partition, folder).into());
            }
            collector.add(&row)?;
        }
        if !due.is_empty() {
            return Err(incomplete(partition, folder).into());
        }
    }
    let (results, files) = collector.finish()?;
    publisher.publish(results, &[], files)
}
