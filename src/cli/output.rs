//! Standard output and standard error.

use std::io::{self, BufWriter, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::exit::Stop;
use crate::keys::Diagnostic;
use crate::report::printable;

pub fn diagnose(diagnostic: &Diagnostic) {
    // With standard error gone, there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{}\n", diagnostic.render(true));
}

pub fn tell(message: &str) {
    let _ = writeln!(anstream::stderr(), "{}", printable(message));
}

pub fn warn(message: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    let _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {}", printable(message));
}

/// Colours are dropped unless this is a terminal that wants them. A reader that has left, like `head`, is no error.
pub fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Stop> {
    let mut out = BufWriter::new(anstream::stdout().lock());
    match render(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Stop::broken("cannot write the report", error)),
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
