//! A child process that is asked one line at a time, and can neither hang its parent nor outlive it.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::peer::Peer;

const MAX_LINE_LENGTH: u64 = 16 << 20;
/// Enough for the first line of a Go panic, which comes before its stack.
const KEPT_ERROR_BYTES: usize = 8000;
const SHOWN_CHARS: usize = 4000;
/// How long a program has to exit once it is asked to.
const EXIT_GRACE: Duration = Duration::from_millis(300);

const ENDED: &str = "it ended without an answer";

static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The program has a process group of its own, so that whatever it has started goes with it.
#[cfg(unix)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("sh");
    std::os::unix::process::CommandExt::process_group(shell.args(["-c", command]), 0);
    shell
}

#[cfg(not(unix))]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/C", command]);
    shell
}

#[cfg(unix)]
fn kill_tree(id: u32) {
    let group = i32::try_from(id).ok().and_then(rustix::process::Pid::from_raw);
    // It may well be gone already.
    let _ = group.map(|group| rustix::process::kill_process_group(group, rustix::process::Signal::KILL));
}

#[cfg(not(unix))]
fn kill_tree(id: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}

/// For when this process is about to exit without dropping anything.
pub fn kill_all() {
    lock(&RUNNING).iter().for_each(|id| kill_tree(*id));
}

pub struct Process {
    child: Child,
    command: String,
    timeout: Duration,
    requests: Option<Sender<Arc<String>>>,
    replies: Receiver<Result<String, String>>,
    error_tail: Arc<Mutex<VecDeque<u8>>>,
    /// Is disconnected once the program has closed its standard error.
    errors_ended: Receiver<()>,
    last_request: Arc<String>,
}

fn exchange(request: &str, input: &mut ChildStdin, output: &mut BufReader<ChildStdout>) -> Result<String, String> {
    // A program that has exited may have written why, so its output is read even if the write failed.
    let _ = input.write_all(request.as_bytes()).and_then(|()| input.flush());
    let mut line: Vec<u8> = Vec::new();
    match output.take(MAX_LINE_LENGTH).read_until(b'\n', &mut line) {
        Ok(0) => Err(ENDED.to_owned()),
        Ok(length) if length as u64 == MAX_LINE_LENGTH => {
            Err(format!("it wrote a line longer than {} MiB", MAX_LINE_LENGTH >> 20))
        }
        Ok(_) => Ok(String::from_utf8_lossy(&line).into_owned()),
        Err(error) => Err(format!("its output could not be read: {error}")),
    }
}

fn keep_tail(mut errors: impl Read, tail: &Mutex<VecDeque<u8>>) {
    let mut buffer = [0_u8; 4096];
    while let Ok(length @ 1..) = errors.read(&mut buffer) {
        let mut tail = lock(tail);
        tail.extend(&buffer[..length]);
        let excess = tail.len().saturating_sub(KEPT_ERROR_BYTES);
        tail.drain(..excess);
    }
}

pub fn shortened(text: &str) -> String {
    let (text, half) = (text.trim(), SHOWN_CHARS / 2);
    match (text.char_indices().nth(half), text.char_indices().nth_back(half)) {
        (Some((head, _)), Some((tail, _))) if head < tail => format!("{} ... {}", &text[..head], &text[tail..]),
        _ => text.to_owned(),
    }
}

impl Process {
    pub fn start(command: &str, timeout: Duration) -> Result<Self, String> {
        let failure = |error: io::Error| format!("cannot start the scheduler `{command}`: {error}");
        let mut child = shell(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failure)?;
        lock(&RUNNING).insert(child.id());
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((requests, inbox), (outbox, replies), (ending, errors_ended)) =
            (channel::<Arc<String>>(), channel(), channel::<()>());
        let (error_tail, last_request, command) = (Arc::default(), Arc::default(), command.to_owned());
        let process =
            Self { child, command, timeout, requests: Some(requests), replies, error_tail, errors_ended, last_request };
        if let Some(((mut input, output), errors)) = pipes {
            let (mut output, tail) = (BufReader::new(output), Arc::clone(&process.error_tail));
            let write_and_read =
                move || inbox.iter().try_for_each(|request| outbox.send(exchange(&request, &mut input, &mut output)));
            let read_errors = move || {
                keep_tail(errors, &tail);
                drop(ending);
            };
            thread::Builder::new()
                .spawn(write_and_read)
                .and_then(|_| thread::Builder::new().spawn(read_errors))
                .map_err(failure)?;
        }
        Ok(process)
    }
}

impl Peer for Process {
    fn ask(&mut self, request: String) -> Result<String, String> {
        self.last_request = Arc::new(request + "\n");
        let sent = self.requests.as_ref().is_some_and(|requests| requests.send(Arc::clone(&self.last_request)).is_ok());
        let began = Instant::now();
        while sent && began.elapsed() < self.timeout {
            // A child of its own may hold the pipe open after it has gone.
            let has_ended = self.child.try_wait().is_ok_and(|status| status.is_some());
            match self.replies.recv_timeout(EXIT_GRACE.min(self.timeout)) {
                Ok(reply) => return reply,
                Err(_) if has_ended => return Err(ENDED.to_owned()),
                Err(_) => {}
            }
        }
        let advice = "it has to flush each line, or needs a longer --scheduler-timeout";
        Err(format!("it did not answer within {:?}; {advice}", self.timeout))
    }

    /// Stops the program, and says what went wrong, at which request, and what it last wrote to standard error.
    fn failure_report(&mut self, why: &str) -> String {
        let _ = self.errors_ended.recv_timeout(EXIT_GRACE);
        thread::sleep(EXIT_GRACE / 10);
        let status = self.child.try_wait().ok().flatten().map_or(String::new(), |status| format!(" ({status})"));
        kill_tree(self.child.id());
        let errors =
            String::from_utf8_lossy(lock(&self.error_tail).make_contiguous()).trim_end().replace('\n', "\n    ");
        let errors = if errors.is_empty() { "(nothing)" } else { &errors };
        format!(
            "the scheduler `{}` failed: {why}{status}\n  request: {}\n  its last error output:\n    {errors}",
            self.command,
            shortened(&self.last_request)
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Closing its input asks it to exit.
        self.requests = None;
        let _ = self.errors_ended.recv_timeout(EXIT_GRACE);
        kill_tree(self.child.id());
        let _ = self.child.wait();
        lock(&RUNNING).remove(&self.child.id());
    }
}
