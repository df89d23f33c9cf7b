//! Lists that are sorted by target, of which each demand has several.

use smallvec::SmallVec;

use super::TargetId;

/// Most demands are on no more targets than this. Their lists then cost no allocation, and no second fetch from memory.
const INLINE: usize = 3;

/// Up to here a list gets no spare room.
const SHORT: usize = 8;

pub type List<T> = SmallVec<[T; INLINE]>;

/// The position of the first item on that target or a later one.
pub fn first_at_or_after<T>(items: &[T], target: TargetId, key: impl Fn(&T) -> TargetId) -> usize {
    if items.len() <= 4 {
        return items.iter().take_while(|it| key(it) < target).count();
    }
    // A demand that is on every target has each at the position of its id.
    let guess = usize::from(target);
    match items.get(guess).is_some_and(|it| key(it) == target)
        && items[..guess].last().is_none_or(|it| key(it) < target)
    {
        true => guess,
        false => items.partition_point(|it| key(it) < target),
    }
}

pub fn insert<T>(items: &mut List<T>, index: usize, item: T) {
    if items.len() < SHORT {
        items.reserve_exact(1);
    }
    items.insert(index, item);
}

pub fn remove<T>(items: &mut List<T>, index: usize) -> T {
    let item = items.remove(index);
    // Each move to another target makes a list longer for a while.
    if items.len() <= INLINE {
        items.shrink_to_fit();
    }
    item
}
