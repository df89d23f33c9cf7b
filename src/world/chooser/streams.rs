//! The chooser of an ordinary run, which answers from the seed.
//!
//! Users keep seeds, so an address must keep its answer from release to release.

use super::question::{Address, ChoiceKind, Chooser, Question};
use crate::random::{Random, Source, Stream, SubjectKey};

const STREAMS: [&str; 10] =
    ["watch", "lag", "reconcile", "api_error", "apply", "startup", "provision", "heartbeat", "decision", "eviction"];

#[derive(Clone)]
pub struct RandomStreams {
    /// Those of [`STREAMS`], and then two for each chaos generator.
    streams: Vec<Stream>,
    /// The generator of the last draw, and the address that it would answer next.
    random: Random,
    next: Option<Address>,
}

impl RandomStreams {
    /// `generators` has a name for each chaos generator, which keys its streams.
    pub fn new<'a>(seed: u64, generators: impl Iterator<Item = &'a str>) -> Self {
        let mut streams: Vec<Stream> = STREAMS.iter().map(|name| Stream::new(seed, name)).collect();
        for name in generators {
            streams.extend(["gaps", "events"].map(|part| Stream::new(seed, &format!("chaos {part} {name}"))));
        }
        Self { random: streams[0].open(SubjectKey::default(), 0), streams, next: None }
    }

    /// At the first draw of the address's occurrence.
    #[inline]
    fn open(&self, address: Address) -> Random {
        let stream = match address.kind {
            ChoiceKind::Watch => 0,
            ChoiceKind::Lag => 1,
            ChoiceKind::Reconcile => 2,
            ChoiceKind::ApiError => 3,
            ChoiceKind::Apply => 4,
            ChoiceKind::Startup => 5,
            ChoiceKind::Provision => 6,
            ChoiceKind::Heartbeat => 7,
            ChoiceKind::Decision => 8,
            ChoiceKind::Eviction => 9,
            ChoiceKind::ChaosGap(generator) => STREAMS.len() + 2 * generator as usize,
            ChoiceKind::ChaosEvent(generator) => STREAMS.len() + 2 * generator as usize + 1,
        };
        let controller = address.controller.map_or(0, |name| u64::from(name.number()) << 56);
        self.streams[stream].open(address.subject, u64::from(address.occurrence) ^ controller)
    }

    fn at(&mut self, address: Address) -> &mut Random {
        if self.next != Some(address) {
            self.random = self.open(address);
            if address.draw > 0 {
                self.random.seek(address.draw);
            }
        }
        self.next = Some(Address { draw: address.draw.wrapping_add(1), ..address });
        &mut self.random
    }
}

impl Chooser for RandomStreams {
    fn choose(&mut self, address: Address, question: Question<'_>) -> u64 {
        match question {
            Question::Delay(delay) if delay.is_fixed() => delay.min.as_millis().unsigned_abs(),
            // Most delays are the only draw of their occurrence, so the generator is not worth keeping.
            Question::Delay(delay) if address.draw == 0 => {
                self.open(address).between(delay.min.as_millis(), delay.max.as_millis()).unsigned_abs()
            }
            Question::Delay(delay) => {
                self.at(address).between(delay.min.as_millis(), delay.max.as_millis()).unsigned_abs()
            }
            Question::Gap { mean } => self.at(address).exponential(mean.as_millis()).unsigned_abs(),
            Question::Below(bound) => self.at(address).below(bound),
            Question::Fails { per_million } => {
                u64::from(per_million > 0 && self.at(address).below(1_000_000) < per_million)
            }
            Question::Among { count, key } => self.at(address).pick_by_hash(count, key) as u64,
        }
    }
}
