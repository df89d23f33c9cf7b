//! A program that is asked for one decision at a time.

use std::collections::BTreeSet;

use super::external::{Answer, External};
use super::messages::decide::{Decide, Decided};
use super::messages::records::{RunFacts, Target};
use super::session::SharedSession;
use crate::fleet::{Change, DemandKind, TargetId};
use crate::scheduler::{Cycle, Scheduler, WakeEvent};

pub struct RemoteDecider {
    session: SharedSession,
    /// Absent in protocol 1, which does not tell of it.
    run: Option<RunFacts>,
    asked: u64,
    /// The targets whose record, and whose load, may differ from what the program was last told.
    changed: BTreeSet<TargetId>,
    loaded: BTreeSet<TargetId>,
}

impl RemoteDecider {
    pub fn new(session: SharedSession, run: &RunFacts) -> Self {
        let run = session.borrow().greeting.is_protocol_2().then(|| run.clone());
        Self { session, run, asked: 0, changed: BTreeSet::new(), loaded: BTreeSet::new() }
    }
}

impl External for RemoteDecider {
    fn handles(&self, kind: DemandKind) -> bool {
        self.session.borrow().greeting.handles(kind)
    }

    fn observe(&mut self, event: WakeEvent<'_>) {
        match event {
            WakeEvent::Change(Change::Target { old, new, gone }) => {
                if *gone || old.as_ref().is_none_or(|old| Target::differs(old, new, self.run.is_some())) {
                    self.changed.insert(new.id);
                }
                self.loaded.insert(new.id)
            }
            WakeEvent::Change(Change::Binding { old, new, gone })
                if *gone || old.is_none_or(|old| (old.room_held(), old.sizes()) != (new.room_held(), new.sizes())) =>
            {
                self.loaded.insert(new.target)
            }
            WakeEvent::RoomReturned(target) => self.loaded.insert(target),
            _ => false,
        };
    }

    fn answer(&mut self, cycle: &mut Cycle<'_>, _built_in: &mut dyn Scheduler) -> Result<Answer, String> {
        self.asked += 1;
        let (changed, loaded) = (std::mem::take(&mut self.changed), std::mem::take(&mut self.loaded));
        let mut session = self.session.borrow_mut();
        let line = session.ask(&Decide::new(self.asked, cycle, &changed, &loaded, self.run.as_ref()))?;
        let answer = Decided::parse(&line, self.asked, &session.greeting)?.into_answer(&session.greeting, cycle.demand);
        // Room is held for the answer at once, before any change tells of it.
        self.loaded.extend(answer.assign.iter().flatten().filter_map(|(name, _)| cycle.view.target_id(name)));
        Ok(answer)
    }

    fn describe_error(&mut self, why: String) -> String {
        self.session.borrow_mut().failure_report(&why)
    }
}
