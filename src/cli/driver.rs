//! Carries trials out with the scheduler that the command line asks for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::args::Selection;
use super::exit::{Status, Stop};
use crate::experiment::{Breakdown, Trial, guarded};
use crate::keys::Diagnostic;
use crate::protocol::{self, Program};
use crate::results::{RunResult, label};

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnInterrupt {
    Exit,
    /// Sets [`INTERRUPTED`], and exits only the second time.
    Finish,
}

pub struct Driver(Option<Program>);

impl Driver {
    pub fn new(selection: &Selection, on_interrupt: OnInterrupt) -> Result<Self, Stop> {
        if selection.scheduler_command.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err(Diagnostic::new("--scheduler-command is empty").into());
        }
        if selection.scheduler_timeout.as_millis() == 0 {
            return Err(Diagnostic::new("--scheduler-timeout must be longer than 0s").into());
        }
        let handler = move || {
            let is_second = INTERRUPTED.swap(true, Ordering::Relaxed);
            protocol::kill_all();
            if is_second || on_interrupt == OnInterrupt::Exit {
                super::files::discard_drafts();
                std::process::exit(Status::Broken as i32);
            }
        };
        ctrlc::set_handler(handler).map_err(|error| Stop::broken("cannot listen for Ctrl-C", error))?;
        let timeout = Duration::from_millis(selection.scheduler_timeout.as_millis().unsigned_abs());
        Ok(Self(selection.scheduler_command.as_ref().map(|command| Program::new(command, timeout))))
    }

    /// A program's run is made twice, to see that it repeats. Brief runs come in numbers, and their callers sample them.
    pub fn run(&self, trial: Trial<'_>) -> Result<RunResult, Breakdown> {
        let Some(program) = &self.0 else { return guarded(trial) };
        let (plan, seed, brief) = (trial.plan, trial.seed, trial.brief);
        let blame = |why: String| {
            Breakdown::Scheduler(format!("{}, seed {seed}: {why}", label(&plan.name, plan.variant.as_ref())))
        };
        let play = |trial: Trial<'_>| {
            program
                .with_scheduler(&|| plan.profile.scheduler(), plan.control_plane.conventions, |scheduler| {
                    guarded(trial.with_scheduler(scheduler))
                })
                .map_err(blame)?
        };
        let result = play(trial)?;
        if !brief && play(Trial { seed, brief: true, ..Trial::new(plan) })?.digest != result.digest {
            let advice =
                "it may use only what the requests tell it, their `seed` included, and has to forget all on `reset`";
            return Err(blame(format!("the scheduler is not deterministic: two runs differed; {advice}")));
        }
        Ok(result)
    }
}
