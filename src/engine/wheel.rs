//! A timing wheel.

use crate::fleet::Time;

/// One slot for each millisecond, 64 to a word and 64 words to the summary.
pub const SLOTS: usize = 64 * 64;

#[derive(Clone, Copy, Debug)]
struct Link<E> {
    event: E,
    next: u32,
}

/// The events of the next few seconds, which most events are. Each slot is a circular list, stored by its last link.
#[derive(Clone, Debug)]
pub struct Wheel<E> {
    last: Box<[u32; SLOTS]>,
    occupied: [u64; 64],
    summary: u64,
    links: Vec<Link<E>>,
    spare: Vec<u32>,
}

pub fn slot_of(at: Time) -> usize {
    at.as_millis() as usize % SLOTS
}

impl<E: Copy> Wheel<E> {
    pub fn push(&mut self, slot: usize, event: E) {
        let index = self.spare.pop().unwrap_or(self.links.len() as u32);
        let is_first = self.occupied[slot / 64] & 1 << (slot % 64) == 0;
        let next =
            if is_first { index } else { std::mem::replace(&mut self.links[self.last[slot] as usize].next, index) };
        match self.links.get_mut(index as usize) {
            Some(link) => *link = Link { event, next },
            None => self.links.push(Link { event, next }),
        }
        self.last[slot] = index;
        self.occupied[slot / 64] |= 1 << (slot % 64);
        self.summary |= 1 << (slot / 64);
    }

    /// The slot has to be occupied.
    pub fn pop(&mut self, slot: usize) -> E {
        let last = self.last[slot] as usize;
        let first = self.links[last].next;
        let Link { event, next } = self.links[first as usize];
        self.links[last].next = next;
        self.spare.push(first);
        if first as usize == last {
            self.occupied[slot / 64] &= !(1 << (slot % 64));
            self.summary &= !(u64::from(self.occupied[slot / 64] == 0) << (slot / 64));
        }
        event
    }

    /// How many slots after this one the next occupied one is.
    pub fn distance(&self, slot: usize) -> Option<usize> {
        let (word, ahead) = (slot / 64, self.occupied[slot / 64] >> (slot % 64));
        if ahead != 0 {
            return Some(ahead.trailing_zeros() as usize);
        }
        let later = Some(self.summary.rotate_right(word as u32 + 1)).filter(|later| *later != 0)?;
        let word = (word + 1 + later.trailing_zeros() as usize) % 64;
        Some((word * 64 + self.occupied[word].trailing_zeros() as usize + SLOTS - slot) % SLOTS)
    }
}

impl<E> Default for Wheel<E> {
    fn default() -> Self {
        Self { last: Box::new([0; SLOTS]), occupied: [0; 64], summary: 0, links: Vec::new(), spare: Vec::new() }
    }
}
