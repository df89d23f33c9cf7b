//! Lists that are sorted by target, of which each demand has several.

use super::TargetId;

/// Most lists stay this short, so up to here they get no spare room.
const SHORT: usize = 8;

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

pub fn insert<T>(items: &mut Vec<T>, index: usize, item: T) {
    if items.len() < SHORT && items.len() == items.capacity() {
        items.reserve_exact(if items.len() == 1 { 2 } else { 1 });
    }
    items.insert(index, item);
}

pub fn remove<T>(items: &mut Vec<T>, index: usize) -> T {
    let item = items.remove(index);
    // Each move to another target makes a list longer for a while. The allocator would not shrink its block in place.
    if items.capacity() <= SHORT {
        let mut smaller: Vec<T> = Vec::with_capacity(items.len());
        smaller.append(items);
        *items = smaller;
    }
    item
}
