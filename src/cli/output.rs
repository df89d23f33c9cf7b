//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit::CommandError;
use crate::keys::Diagnostic;
use crate::report::printable;

pub fn diagnose(diagnostic: &Diagnostic) {
    // If standard error is closed, the failure cannot be reported anywhere.
    let _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render(true));
}

pub fn inform(message: &str) {
    let _ = writeln!(anstream::stderr(), "{}", printable(message));
}

pub fn warn(message: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {}", printable(message));
}

/// Colours are dropped unless this is a terminal that wants them. A closed pipe, as with `head`, is no error.
pub fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), CommandError> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match render(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(CommandError::broken("cannot write the report", error))
        }
        _ => Ok(()),
    }
}

/// Shows only on a terminal, and only once it has moved.
pub fn progress(length: u64, counts: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{bar:40}} {counts}, {{eta}} left"));
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}
