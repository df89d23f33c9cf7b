//! The other end of the protocol.

pub trait Peer: Send {
    /// Sends one line, and waits for one.
    fn ask(&mut self, request: String) -> Result<String, String>;

    /// Stops the peer, and says what went wrong.
    fn failure_report(&mut self, why: &str) -> String;
}
