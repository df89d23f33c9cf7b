//! Where a sweep's rows go: into the totals, the CSV, and for a partition the file that `merge` reads.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksums::Checksums;
use super::exit::CommandError;
use super::files::{OutputFile, cannot_write};
use super::output;
use crate::experiment::sweep::Aggregator;
use crate::report::{counted, csv};
use crate::results::{Layout, Partition, Results, Row, Survey};

pub const CSV: &str = "runs.csv";
pub const FILE: &str = "partition.jsonl";
pub const FORMAT: u32 = 1;
const BUILD: &str = env!("FLEETSIM_BUILD");

/// The file's first line. A line for each [`Row`] follows.
#[derive(Serialize, Deserialize)]
pub struct Head {
    pub format: u32,
    pub partition: Partition,
    /// Absent in the files of the first release, which have no checksums either.
    pub build: Option<String>,
    pub layout: Layout,
    /// For `survive`, whose lines are outages, and whose layout has only a fingerprint.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub survey: Option<SurveyHead>,
}

#[derive(Serialize, Deserialize)]
pub struct SurveyHead {
    /// Without its outages.
    pub shared: Survey,
    /// Of all partitions together.
    pub outages: u64,
}

pub fn of_outages(
    folder: &Path,
    partition: Partition,
    survey: &Survey,
    outages: u64,
    fingerprint: String,
) -> Result<OutputFile, CommandError> {
    let layout = Layout { fingerprint, families: Vec::new(), versus: false, groups: false };
    let whole = SurveyHead { shared: Survey { outages: Vec::new(), partition: None, ..survey.clone() }, outages };
    let (head, mut checksums) = (
        Head { format: FORMAT, partition, build: Some(BUILD.to_owned()), layout, survey: Some(whole) },
        Checksums::default(),
    );
    OutputFile::filled(&folder.join(FILE), |out| {
        write_line(&head, &mut checksums, out)?;
        survey.outages.iter().try_for_each(|it| write_line(it, &mut checksums, out))
    })
}

pub struct Collector<'a> {
    aggregator: Aggregator<'a>,
    partition: Option<Partition>,
    folder: PathBuf,
    csv: Option<csv::Rows<'a, OutputFile>>,
    rows: Option<OutputFile>,
    checksums: Checksums,
}

fn write_line(value: &impl Serialize, checksums: &mut Checksums, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", checksums.line(value)?)
}

impl<'a> Collector<'a> {
    pub fn new(layout: &'a Layout, partition: Option<Partition>, out: Option<&Path>) -> Result<Self, CommandError> {
        let start_csv = |folder: &Path| {
            csv::Rows::new(layout, OutputFile::create(&folder.join(CSV))?).map_err(|error| cannot_write(folder, &error))
        };
        let mut checksums = Checksums::default();
        let start_rows = |(folder, partition): (&Path, Partition)| {
            OutputFile::filled(&folder.join(FILE), |out| {
                write_line(
                    &Head {
                        format: FORMAT,
                        partition,
                        build: Some(BUILD.to_owned()),
                        layout: layout.clone(),
                        survey: None,
                    },
                    &mut checksums,
                    out,
                )
            })
        };
        let (csv, rows) = (out.map(start_csv).transpose()?, out.zip(partition).map(start_rows).transpose()?);
        Ok(Self {
            aggregator: Aggregator::new(layout),
            partition,
            folder: out.map(Path::to_owned).unwrap_or_default(),
            csv,
            rows,
            checksums,
        })
    }

    pub fn add(&mut self, row: &Row) -> Result<(), CommandError> {
        self.aggregator.add(row);
        let written = self.csv.iter_mut().try_for_each(|csv| csv.add(row));
        written
            .and_then(|()| self.rows.iter_mut().try_for_each(|out| write_line(row, &mut self.checksums, out)))
            .map_err(|error| cannot_write(&self.folder, &error))
    }

    pub fn finish(self) -> Result<(Results, Vec<OutputFile>), CommandError> {
        let csv = self.csv.map(csv::Rows::finish).transpose().map_err(|error| cannot_write(&self.folder, &error))?;
        let mut files: Vec<OutputFile> = csv.into_iter().chain(self.rows).collect();
        files.iter_mut().try_for_each(Write::flush).map_err(|error| cannot_write(&self.folder, &error))?;
        let results = self.aggregator.finish(self.partition);
        for (point, first) in
            results.points().iter().filter_map(|point| Some((point, point.warning.as_ref()?))).take(10)
        {
            output::warn(&format!(
                "{}: {} gave warnings, first {first}",
                point.key.label(),
                counted(point.warned, "run")
            ));
        }
        Ok((results, files))
    }
}
