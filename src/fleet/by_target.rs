//! Lists that are sorted by target, of which each demand has several.

use std::ops::Range;

use smallvec::SmallVec;

use super::TargetId;

/// Most demands are on no more targets than this. Their lists then cost no allocation, and no second fetch from memory.
const INLINE: usize = 3;

/// Up to here a list gets no spare room, and is searched from its start.
const SHORT: usize = 8;

/// A list this long is split into pages. Tests split theirs sooner, so that small stories check that too.
const LONG: usize = if cfg!(debug_assertions) { 4 } else { 48 };

/// How many consecutive ids a page covers.
const PAGE: usize = if cfg!(debug_assertions) { 4 } else { 16 };

pub trait OnTarget {
    fn target(&self) -> TargetId;
}

/// A change shifts only the items of one page, and a lookup needs no search.
#[derive(Clone, Debug)]
struct Page<T> {
    /// Where the items of each of its targets end.
    ends: [u32; PAGE],
    items: Vec<T>,
}

impl<T> Page<T> {
    fn range(&self, target: TargetId) -> Range<usize> {
        let slot = usize::from(target) % PAGE;
        slot.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[slot] as usize
    }

    fn shift_ends(&mut self, target: TargetId, by: i32) {
        self.ends[usize::from(target) % PAGE..].iter_mut().for_each(|end| *end = end.saturating_add_signed(by));
    }
}

#[derive(Clone, Debug)]
struct Pages<T> {
    pages: Vec<Page<T>>,
    len: usize,
}

impl<T: OnTarget> Pages<T> {
    fn on(&self, target: TargetId) -> &[T] {
        self.pages.get(usize::from(target) / PAGE).map_or(&[], |page| &page.items[page.range(target)])
    }

    fn on_mut(&mut self, target: TargetId) -> &mut [T] {
        let Some(page) = self.pages.get_mut(usize::from(target) / PAGE) else { return &mut [] };
        let range = page.range(target);
        &mut page.items[range]
    }

    fn insert(&mut self, index: usize, item: T) {
        let (target, number) = (item.target(), usize::from(item.target()) / PAGE);
        self.pages.resize_with(self.pages.len().max(number + 1), || Page { ends: [0; PAGE], items: Vec::new() });
        let page = &mut self.pages[number];
        // To double it would waste up to half of a wide demand's memory.
        if page.items.len() == page.items.capacity() {
            page.items.reserve_exact(2);
        }
        page.items.insert(page.range(target).start + index, item);
        page.shift_ends(target, 1);
        self.len += 1;
    }

    fn remove(&mut self, target: TargetId, index: usize) -> T {
        let page = &mut self.pages[usize::from(target) / PAGE];
        page.shift_ends(target, -1);
        self.len -= 1;
        page.items.remove(page.range(target).start + index)
    }
}

/// A target can have several items.
#[derive(Clone, Debug)]
pub struct ByTarget<T> {
    /// Empty while the list is split.
    flat: SmallVec<[T; INLINE]>,
    /// The target of each of those. Items are large, and a search of them would wait on memory at each step.
    targets: SmallVec<[TargetId; 4]>,
    split: Option<Box<Pages<T>>>,
}

impl<T> Default for ByTarget<T> {
    fn default() -> Self {
        Self { flat: SmallVec::new(), targets: SmallVec::new(), split: None }
    }
}

impl<T: OnTarget> ByTarget<T> {
    #[inline]
    fn flat_range(&self, target: TargetId) -> Range<usize> {
        let targets = &self.targets[..];
        // A demand that is on every target has each at the position of its id.
        let guess = usize::from(target);
        let first = match targets.len() {
            ..=SHORT => targets.iter().take_while(|it| **it < target).count(),
            _ if targets.get(guess) == Some(&target) && targets[..guess].last() < Some(&target) => guess,
            _ => targets.partition_point(|it| *it < target),
        };
        first..first + targets[first..].iter().take_while(|it| **it == target).count()
    }

    pub fn len(&self) -> usize {
        self.split.as_ref().map_or(self.flat.len(), |it| it.len)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// In the order of their targets' ids.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { items: self.flat.iter(), later: self.split.as_ref().map_or(&[], |it| &it.pages) }
    }

    #[inline]
    pub fn on(&self, target: TargetId) -> &[T] {
        match &self.split {
            Some(pages) => pages.on(target),
            None => &self.flat[self.flat_range(target)],
        }
    }

    #[inline]
    pub fn on_mut(&mut self, target: TargetId) -> &mut [T] {
        let range = self.flat_range(target);
        match &mut self.split {
            Some(pages) => pages.on_mut(target),
            None => &mut self.flat[range],
        }
    }

    /// `index` is its place among those on its target.
    pub fn insert(&mut self, index: usize, item: T) {
        self.choose_layout(item.target());
        if let Some(pages) = &mut self.split {
            return pages.insert(index, item);
        }
        if self.flat.len() < SHORT {
            self.flat.reserve_exact(1);
        }
        let position = self.flat_range(item.target()).start + index;
        self.targets.insert(position, item.target());
        self.flat.insert(position, item);
    }

    /// `index` is as for [`Self::insert`], and the item has to be there.
    pub fn remove(&mut self, target: TargetId, index: usize) -> T {
        let item = match &mut self.split {
            Some(pages) => pages.remove(target, index),
            None => {
                let position = self.flat_range(target).start + index;
                self.targets.remove(position);
                self.flat.remove(position)
            }
        };
        self.choose_layout(target);
        // A move to another target makes a list longer for a while, and a short one can go back inline.
        if self.flat.len() <= INLINE {
            self.flat.shrink_to_fit();
            self.targets.shrink_to_fit();
        }
        item
    }

    /// Splits a long list that has two items a page, and flattens one that has less than one: its pages would take more
    /// memory than its items. `target` counts towards the pages needed.
    fn choose_layout(&mut self, target: TargetId) {
        let pages_up_to = |last: TargetId| usize::from(last.max(target)) / PAGE + 1;
        let is_dense = |last: &T| 2 * pages_up_to(last.target()) <= self.flat.len();
        if let Some(sparse) = self.split.take_if(|it| it.pages.len().max(pages_up_to(target)) > it.len) {
            self.flat.extend(sparse.pages.into_iter().flat_map(|page| page.items));
            self.targets = self.flat.iter().map(T::target).collect();
        } else if self.flat.len() >= LONG && self.flat.last().is_some_and(is_dense) {
            self.targets = SmallVec::new();
            let pages = self.split.insert(Box::new(Pages { pages: Vec::new(), len: 0 }));
            std::mem::take(&mut self.flat).into_iter().for_each(|it| pages.insert(pages.on(it.target()).len(), it));
        }
    }
}

pub struct Iter<'a, T> {
    items: std::slice::Iter<'a, T>,
    later: &'a [Page<T>],
}

impl<T> Clone for Iter<'_, T> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), later: self.later }
    }
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        loop {
            if let Some(item) = self.items.next() {
                return Some(item);
            }
            self.items = self.later.split_off_first()?.items.iter();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    impl OnTarget for (TargetId, usize) {
        fn target(&self) -> TargetId {
            self.0
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn it_holds_what_a_sorted_vector_would(ids in prop::collection::vec(prop_oneof![50 => 0..70_u32, 1 => 500..900_u32], 0..300)) {
            let (mut list, mut plain) = (ByTarget::default(), Vec::new());
            // First one step in three removes an item, and then all do, so that pages are made and given up.
            for (number, id) in ids.iter().chain(&ids).enumerate() {
                let (target, is_draining) = (TargetId(*id), number >= ids.len());
                match plain.iter().position(|it: &(TargetId, usize)| it.0 == target) {
                    Some(first) if is_draining || number % 3 == 0 => prop_assert_eq!(list.remove(target, 0), plain.remove(first)),
                    _ if is_draining => {}
                    _ => {
                        list.insert(list.on(target).len(), (target, number));
                        plain.push((target, number));
                        plain.sort();
                    }
                }
                prop_assert!(list.iter().eq(&plain) && list.len() == plain.len());
                prop_assert!(list.on(target).iter().eq(plain.iter().filter(|it| it.0 == target)));
            }
            prop_assert!(list.is_empty() && list.split.is_none());
        }
    }
}
