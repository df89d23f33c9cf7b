//! The first line each way, which settles the protocol and its mode.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::line;
use crate::fleet::DemandKind;
use crate::protocol::external::WakeOn;
use crate::protocol::process::shortened;

/// The first request.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename = "hello")]
pub struct Hello {
    /// The oldest protocol that fleetsim speaks. The answer may choose a later one.
    protocol: u32,
}

pub const HELLO: Hello = Hello { protocol: 1 };

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// fleetsim has the queue, and asks for one decision at a time.
    Decide,
    /// The program has its own event handlers, queue and timers.
    Controller,
}

/// The answer to `hello`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Greeting {
    #[schemars(range(min = 1, max = 2))]
    protocol: u32,
    /// Required in protocol 2, and absent in protocol 1.
    pub mode: Option<Mode>,
    /// Any of `workload`, `workspace` and `request`. The scenario's profile decides the other kinds.
    handles: Vec<String>,
    /// When deciding: what wakes a demand whose answer does not say.
    pub wake: Option<Vec<WakeOn>>,
    /// For a controller that cannot tell when its next timer is. It is then allowed to run ahead, up to `until_ms`.
    runs_ahead: Option<bool>,
    /// After this many resets, the next run gets a new process.
    max_resets: Option<NonZeroU32>,
}

impl Greeting {
    pub fn parse(line: &str) -> Result<Self, String> {
        let greeting: Self = line::parse(line)?;
        if let Some(kind) = greeting.handles.iter().find(|kind| kind.parse::<DemandKind>().is_err()) {
            return Err(format!("it handles `{}`, and the kinds are workload, workspace and request", shortened(kind)));
        }
        let is_controller = greeting.mode == Some(Mode::Controller);
        Err(match (greeting.protocol, greeting.mode) {
            (other @ (0 | 3..), _) => format!("it speaks protocol {other}, and this fleetsim speaks 1 and 2"),
            (1, Some(_)) => "it speaks protocol 1, and `mode` needs protocol 2".to_owned(),
            (1, _) if greeting.max_resets.is_some() => {
                "it speaks protocol 1, and `max_resets` needs protocol 2".to_owned()
            }
            (2, None) => r#"it speaks protocol 2, which needs a `mode`: "decide" or "controller""#.to_owned(),
            _ if is_controller && greeting.handles(DemandKind::Request) => {
                "a controller cannot handle requests".to_owned()
            }
            _ if is_controller && greeting.wake.is_some() => "a controller wakes itself, and has no `wake`".to_owned(),
            _ if !is_controller && greeting.runs_ahead() => "`runs_ahead` is only for a controller".to_owned(),
            _ => return Ok(greeting),
        })
    }

    pub fn handles(&self, kind: DemandKind) -> bool {
        self.handles.iter().any(|handled| handled == <&str>::from(kind))
    }

    pub fn is_protocol_2(&self) -> bool {
        self.protocol == 2
    }

    pub fn runs_ahead(&self) -> bool {
        self.runs_ahead == Some(true)
    }

    pub fn has_reached_max_resets(&self, resets: u32) -> bool {
        self.max_resets.is_some_and(|max| resets >= max.get())
    }
}
