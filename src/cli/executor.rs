//! Runs plans with the schedulers that the command line asks for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::args::Selection;
use super::exit::{CommandError, Status};
use super::output;
use crate::experiment::versus::{Sides, Strictness};
use crate::experiment::{RunConfig, RunError, run_catching_panics};
use crate::keys::Diagnostic;
use crate::protocol::{self, Program, RunFacts};
use crate::results::{RunResult, label};
use crate::scenario::Draft;

const BUILT_IN: &str = "built-in";

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnInterrupt {
    Exit,
    /// Sets [`INTERRUPTED`], and exits only the second time.
    Finish,
}

enum Decider {
    BuiltIn,
    Program(Program),
}

pub struct Executor {
    own: Decider,
    versus: Option<(Decider, Strictness)>,
    max_bindings: usize,
    /// Of a program that had nothing to decide.
    has_warned: AtomicBool,
}

impl Executor {
    pub fn new(selection: &Selection, on_interrupt: OnInterrupt) -> Result<Self, CommandError> {
        for (flag, command) in [("--scheduler-command", &selection.scheduler_command), ("--versus", &selection.versus)]
        {
            if command.as_ref().is_some_and(|command| command.trim().is_empty()) {
                return Err(Diagnostic::new(format!("{flag} is empty")).into());
            }
        }
        if selection.scheduler_timeout.as_millis() == 0 {
            return Err(Diagnostic::new("--scheduler-timeout must be longer than 0s").into());
        }
        if selection.versus.as_deref() == Some(selection.scheduler_command.as_deref().unwrap_or(BUILT_IN)) {
            output::warn("both sides have the same scheduler, so no run can be worse; check --scheduler-command");
        }
        let handler = move || {
            let is_second = INTERRUPTED.swap(true, Ordering::Relaxed);
            protocol::kill_all();
            if is_second || on_interrupt == OnInterrupt::Exit {
                super::temp_files::remove_own();
                std::process::exit(Status::Broken as i32);
            }
        };
        ctrlc::set_handler(handler).map_err(|error| CommandError::broken("cannot listen for Ctrl-C", error))?;
        let timeout = Duration::from_millis(selection.scheduler_timeout.as_millis().unsigned_abs());
        let program = |command: &str| Decider::Program(Program::new(command, timeout));
        let strictness = if selection.same { Strictness::Same } else { Strictness::NoWorse };
        let other = |command: &str| (if command == BUILT_IN { Decider::BuiltIn } else { program(command) }, strictness);
        Ok(Self {
            own: selection.scheduler_command.as_deref().filter(|it| *it != BUILT_IN).map_or(Decider::BuiltIn, program),
            versus: selection.versus.as_deref().map(other),
            max_bindings: selection.max_bindings,
            has_warned: AtomicBool::new(false),
        })
    }

    /// With `--versus`, the verdict is that of the comparison.
    pub fn run(&self, config: RunConfig<'_>) -> Result<RunResult, RunError> {
        let Some((other, strictness)) = &self.versus else { return self.run_alone(config) };
        let sides = Sides {
            here: &|config| self.run_alone(config),
            there: &|config| self.run_with(other, config),
            strictness: *strictness,
        };
        sides.run(config)
    }

    /// Leaves out the other side of `--versus`.
    pub fn run_alone(&self, config: RunConfig<'_>) -> Result<RunResult, RunError> {
        self.run_with(&self.own, config)
    }

    /// A run with a scheduler program is made twice, to check that it repeats. Sweeps, which ask only for summaries,
    /// repeat a sample of their runs themselves.
    fn run_with(&self, decider: &Decider, config: RunConfig<'_>) -> Result<RunResult, RunError> {
        let max_bindings = self.max_bindings;
        let config = RunConfig { max_bindings, ..config };
        let Decider::Program(program) = decider else { return run_catching_panics(config) };
        let RunConfig { plan, seed, pins, summary_only, .. } = config;
        let scheduler_error =
            |why: String| RunError::Scheduler { run: label(&plan.name, plan.variant.as_ref()), seed, why };
        let facts = RunFacts {
            seed,
            profile: plan.profile_name,
            own_keys: plan.profile.own_keys(),
            conventions: plan.control_plane.conventions,
        };
        let play = |config: RunConfig<'_>| {
            program
                .with_scheduler(&|| plan.profile.scheduler(), &facts, |scheduler| {
                    run_catching_panics(config.with_scheduler(scheduler))
                })
                .map_err(scheduler_error)?
        };
        let result = play(config)?;
        // Shrinking takes demands away.
        if !self.has_warned.load(Ordering::Relaxed)
            && &*plan.name != Draft::NAME
            && !plan.demands.iter().any(|it| program.handles(it.record.kind()))
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            let run = label(&plan.name, plan.variant.as_ref());
            output::warn(&format!("{run}: the program handles none of its demands, so the profile decided them all"));
        }
        if !summary_only
            && play(RunConfig { seed, pins, summary_only: true, max_bindings, ..RunConfig::new(plan) })?.digest
                != result.digest
        {
            let advice =
                "it may use only what the requests tell it, their `seed` included, and has to forget all on `reset`";
            return Err(scheduler_error(format!("the scheduler is not deterministic: two runs differed; {advice}")));
        }
        Ok(result)
    }
}
