//! A scheduler that lives in a child process, and speaks JSON Lines. `docs/external-scheduler.md` has the protocol.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::controller::RemoteController;
use super::decider::RemoteDecider;
use super::external::{ExternalScheduler, FirstError};
use super::messages::greeting::Mode;
use super::messages::records::RunFacts;
use super::peer::Peer;
use super::process::Process;
use super::session::Session;
use crate::fleet::{DemandKind, PerKind};
use crate::scheduler::{Outside, SchedulerFactory};

/// Keeps a process for each worker that has needed one.
pub struct Program {
    connect: Box<dyn Fn() -> Result<Box<dyn Peer>, String> + Sync>,
    idle: Mutex<Vec<Session>>,
    /// By its first greeting.
    handled: OnceLock<PerKind<bool>>,
}

impl Program {
    pub fn new(command: &str, timeout: Duration) -> Self {
        let command = command.to_owned();
        Self::over(move || Ok(Box::new(Process::start(&command, timeout)?)))
    }

    pub fn over(connect: impl Fn() -> Result<Box<dyn Peer>, String> + Sync + 'static) -> Self {
        Self { connect: Box::new(connect), idle: Mutex::default(), handled: OnceLock::new() }
    }

    /// False until it has been started.
    pub fn handles(&self, kind: DemandKind) -> bool {
        self.handled.get().is_some_and(|handled| handled[kind])
    }

    /// Gives `play` a way to make the scheduler, at the start and after each restart.
    pub fn with_scheduler<T>(
        &self,
        built_in: SchedulerFactory<'_>,
        run: &RunFacts,
        play: impl FnOnce(Outside<'_>) -> T,
    ) -> Result<T, String> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = idle().pop();
        let session = waiting.map_or_else(|| Session::greet((self.connect)()?), Ok)?;
        self.handled.get_or_init(|| PerKind::from_fn(|kind| session.greeting.handles(kind)));
        let (mode, session, error) = (session.greeting.mode, Rc::new(RefCell::new(session)), FirstError::default());
        let reset = || {
            session.borrow_mut().resets += 1;
            Rc::clone(&session)
        };
        let result = match mode {
            Some(Mode::Controller) => {
                play(Outside::Hosted(&|| Box::new(RemoteController::new(reset(), run, Rc::clone(&error)))))
            }
            Some(Mode::Decide) | None => play(Outside::Core(&|| {
                Box::new(ExternalScheduler::new(
                    RemoteDecider::new(reset(), run),
                    built_in(),
                    run.conventions,
                    Rc::clone(&error),
                ))
            })),
        };
        if let Some(error) = error.take() {
            return Err(error);
        }
        let session = Rc::into_inner(session)
            .map(RefCell::into_inner)
            .filter(|it| !it.greeting.has_reached_max_resets(it.resets));
        idle().extend(session);
        Ok(result)
    }
}
