//! A scheduler that lives in a child peer, and speaks JSON Lines. `docs/external-scheduler.md` has the protocol.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::messages::{self, Greeting, Reply};
use super::peer::Peer;
use super::process::Process;
use crate::fleet::{Change, DemandKind, TargetId};
use crate::protocol::external::{Answer, External, ExternalScheduler, FirstError};
use crate::scheduler::{Conventions, Cycle, Scheduler, SchedulerFactory, WakeEvent};

struct Session {
    peer: Box<dyn Peer>,
    greeting: Greeting,
}

/// Keeps a process for each worker that has needed one.
pub struct Program {
    connect: Box<dyn Fn() -> Result<Box<dyn Peer>, String> + Sync>,
    idle: Mutex<Vec<Session>>,
}

impl Program {
    pub fn new(command: &str, timeout: Duration) -> Self {
        let command = command.to_owned();
        Self::over(move || Ok(Box::new(Process::start(&command, timeout)?)))
    }

    pub fn over(connect: impl Fn() -> Result<Box<dyn Peer>, String> + Sync + 'static) -> Self {
        Self { connect: Box::new(connect), idle: Mutex::default() }
    }

    fn start(&self) -> Result<Session, String> {
        let mut peer = (self.connect)()?;
        match peer.ask(messages::hello()).and_then(|line| Greeting::parse(&line)) {
            Ok(greeting) => Ok(Session { peer, greeting }),
            Err(why) => Err(peer.failure_report(&why)),
        }
    }

    /// Gives `run` a way to make the scheduler, at the start and after each restart.
    pub fn with_scheduler<T>(
        &self,
        built_in: SchedulerFactory<'_>,
        conventions: Conventions,
        run: impl FnOnce(SchedulerFactory<'_>) -> T,
    ) -> Result<T, String> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = idle().pop();
        let (session, error) =
            (Rc::new(RefCell::new(waiting.map_or_else(|| self.start(), Ok)?)), FirstError::default());
        let result = run(&|| {
            let remote =
                Remote { session: Rc::clone(&session), asked: 0, changed: BTreeSet::new(), loaded: BTreeSet::new() };
            Box::new(ExternalScheduler::new(remote, built_in(), conventions, Rc::clone(&error)))
        });
        match error.take() {
            Some(error) => Err(error),
            None => {
                idle().extend(Rc::into_inner(session).map(RefCell::into_inner));
                Ok(result)
            }
        }
    }
}

struct Remote {
    session: Rc<RefCell<Session>>,
    asked: u64,
    /// The targets whose record, and whose load, may differ from what the program was last told.
    changed: BTreeSet<TargetId>,
    loaded: BTreeSet<TargetId>,
}

impl External for Remote {
    fn handles(&self, kind: DemandKind) -> bool {
        self.session.borrow().greeting.handles(kind)
    }

    fn observe(&mut self, event: WakeEvent<'_>) {
        match event {
            WakeEvent::Change(Change::Target { old, new, gone }) => {
                if *gone
                    || old
                        .as_ref()
                        .is_none_or(|old| old.filters_differently(new) || old.report.capacity != new.report.capacity)
                {
                    self.changed.insert(new.id);
                }
                self.loaded.insert(new.id)
            }
            WakeEvent::Change(Change::Binding { old, new, gone })
                if *gone || old.is_none_or(|old| old.room_held() != new.room_held()) =>
            {
                self.loaded.insert(new.target)
            }
            WakeEvent::RoomReturned(target) => self.loaded.insert(target),
            _ => false,
        };
    }

    fn answer(&mut self, cycle: &mut Cycle<'_>, _built_in: &mut dyn Scheduler) -> Result<Answer, String> {
        self.asked += 1;
        let request =
            messages::decide(self.asked, cycle, &std::mem::take(&mut self.changed), &std::mem::take(&mut self.loaded));
        let Session { peer, greeting } = &mut *self.session.borrow_mut();
        let answer = Reply::parse(&peer.ask(request)?, self.asked)?.into_answer(greeting, cycle.demand);
        // Room is held for the answer at once, before any change tells of it.
        self.loaded.extend(answer.assign.iter().flatten().filter_map(|(name, _)| cycle.view.target_id(name)));
        Ok(answer)
    }

    fn describe_error(&mut self, why: String) -> String {
        self.session.borrow_mut().peer.failure_report(&why)
    }
}
