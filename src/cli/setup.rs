//! `simulate init`, `schema` and `completions`: what a newcomer, an editor and a shell start from.

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::{Cli, InitArgs, SchemaArgs};
use super::destination::Destination;
use super::exit::{CommandError, Status};
use super::output;

pub fn init(args: &InitArgs) -> Result<Status, CommandError> {
    let path = args.output.as_ref().unwrap_or(&args.file);
    let destination = Destination { output: Some(path.clone()), force: args.force };
    destination.probe()?;
    destination.write(include_str!("../../examples/starter.toml"))?;
    if let Some(file) = destination.file().map(|file| file.display().to_string()) {
        let quoted = shlex::try_quote(&file).unwrap_or_default();
        output::inform(&format!("Wrote {file}. Play it with: simulate {quoted}"));
    }
    Ok(Status::Passed)
}

pub fn schema(SchemaArgs { protocol, destination }: &SchemaArgs) -> Result<Status, CommandError> {
    destination.probe()?;
    let schema = if *protocol {
        crate::protocol::schema()
    } else {
        crate::scenario::schema(&crate::profiles::registry().vocabulary)
    };
    destination.write(&format!("{schema:#}\n"))?;
    Ok(Status::Passed)
}

pub fn completions(shell: Shell) -> Result<Status, CommandError> {
    // The generator panics if a write fails, so it gets a buffer and not the pipe.
    let mut script: Vec<u8> = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "simulate", &mut script);
    output::print(|out| out.write_all(&script))?;
    Ok(Status::Passed)
}
