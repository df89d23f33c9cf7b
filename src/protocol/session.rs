//! One process that has answered the greeting.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;

use super::messages::greeting::{Greeting, HELLO};
use super::messages::line;
use super::peer::Peer;

pub struct Session {
    peer: Box<dyn Peer>,
    pub greeting: Greeting,
    /// How often it has been told to start afresh.
    pub resets: u32,
}

/// A run holds on to its session over the scheduler's restarts.
pub type SharedSession = Rc<RefCell<Session>>;

impl Session {
    pub fn greet(mut peer: Box<dyn Peer>) -> Result<Self, String> {
        match line::write(&HELLO).and_then(|hello| peer.ask(hello)).and_then(|line| Greeting::parse(&line)) {
            Ok(greeting) => Ok(Self { peer, greeting, resets: 0 }),
            Err(why) => Err(peer.failure_report(&why)),
        }
    }

    pub fn ask(&mut self, request: &impl Serialize) -> Result<String, String> {
        self.peer.ask(line::write(request)?)
    }

    /// Stops the process, and says what went wrong.
    pub fn failure_report(&mut self, why: &str) -> String {
        self.peer.failure_report(why)
    }
}
