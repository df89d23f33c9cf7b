//! The hold model: 10,000 timers, each of which sets itself again by up to a second.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hint::black_box;
use std::rc::Rc;

use fleetsim::internals::engine::Engine;
use fleetsim::internals::fleet::{Duration, Time};
use simcore::{Event, EventHandler, Simulation, SimulationContext};

use crate::seconds;

const TIMERS: u32 = 10_000;
const EVENTS: u64 = 2_000_000;

struct Delays(u64);

impl Delays {
    fn next_ms(&mut self) -> i64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as i64 % 1000 + 1
    }
}

/// Seconds for one event on a bare binary heap.
pub fn heap_unit() -> f64 {
    let mut delays = Delays(1);
    let mut heap: BinaryHeap<Reverse<(i64, u64, u32)>> =
        (0..TIMERS).map(|timer| Reverse((delays.next_ms(), 0, timer))).collect();
    let hold = || {
        for sequence in 0..EVENTS {
            let Reverse((now, _, timer)) = heap.pop().unwrap();
            heap.push(Reverse((now + delays.next_ms(), sequence, black_box(timer))));
        }
    };
    seconds(hold) / EVENTS as f64
}

fn ours() -> f64 {
    let (mut engine, mut delays) = (Engine::default(), Delays(1));
    (0..TIMERS).for_each(|timer| engine.schedule(Time::ZERO + Duration::millis(delays.next_ms()), timer));
    let hold = || {
        for _ in 0..EVENTS {
            let timer = black_box(engine.pop().unwrap());
            engine.schedule(engine.now() + Duration::millis(delays.next_ms()), timer);
        }
    };
    seconds(hold) / EVENTS as f64
}

#[derive(Clone, serde::Serialize)]
struct Tick;

struct Timers(SimulationContext, Delays);

impl Timers {
    fn set(&mut self) {
        self.0.emit_self(Tick, self.1.next_ms() as f64 / 1000.0);
    }
}

impl EventHandler for Timers {
    fn on(&mut self, _: Event) {
        self.set();
    }
}

fn simcore() -> f64 {
    let mut simulation = Simulation::new(1);
    let mut timers = Timers(simulation.create_context("timers"), Delays(1));
    (0..TIMERS).for_each(|_| timers.set());
    simulation.add_handler("timers", Rc::new(RefCell::new(timers)));
    seconds(|| assert!(simulation.steps(EVENTS))) / EVENTS as f64
}

pub fn report(unit: f64) {
    let (ours, simcore) = (ours(), simcore());
    println!(
        "  {:.1} ns an event, {:.2} heap units; simcore {:.0} ns, {:.1}x",
        ours * 1e9,
        ours / unit,
        simcore * 1e9,
        simcore / ours
    );
}
