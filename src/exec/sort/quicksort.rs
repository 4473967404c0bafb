//! The permutation that Hadoop's `QuickSort` gives. It is not stable, and reducers can tell.
//!
//! It is Bentley and McIlroy's three-way quicksort with a median of three, insertion sort for short ranges, and
//! heapsort past a depth. Each choice below shows in the order of equal items, and is pinned by recordings.

use std::cmp::Ordering;

use crate::exec::run::Cores;

const SHORT: usize = 13;
const WORTH_A_THREAD: usize = 50_000;

pub fn sort<T: Copy + Send>(items: &mut [T], cores: &Cores, compare: &(impl Fn(T, T) -> Ordering + Sync)) {
    sort_to_depth(items, 4 * items.len().next_power_of_two().ilog2(), cores, compare);
}

fn sort_to_depth<T: Copy + Send>(
    items: &mut [T],
    depth: u32,
    cores: &Cores,
    compare: &(impl Fn(T, T) -> Ordering + Sync),
) {
    if items.len() < SHORT {
        return insertion_sort(items, compare);
    }
    if depth == 0 {
        return heapsort(items, compare);
    }
    let (below, above) = partition(items, compare);
    let (lower, rest) = items.split_at_mut(below);
    let upper = &mut rest[above - below..];
    let sort_side = |side: &mut [T]| sort_to_depth(side, depth - 1, cores, compare);
    if lower.len().min(upper.len()) < WORTH_A_THREAD {
        sort_side(lower);
        sort_side(upper);
    } else {
        cores.join(|| sort_side(lower), || sort_side(upper));
    }
}

/// Says where the items that equal the pivot start and end.
fn partition<T: Copy>(items: &mut [T], compare: &impl Fn(T, T) -> Ordering) -> (usize, usize) {
    let (middle, last) = (items.len() / 2, items.len() - 1);
    for (low, high) in [(middle, 0), (middle, last), (0, last)] {
        if compare(items[low], items[high]).is_gt() {
            items.swap(low, high);
        }
    }
    let pivot = items[0];
    // Items equal to the pivot gather at both ends, before `front` and from `back` on.
    let (mut front, mut back) = (1, items.len());
    let (mut left, mut right) = (1, items.len());
    loop {
        while left < right {
            match compare(items[left], pivot) {
                Ordering::Greater => break,
                Ordering::Equal => {
                    items.swap(front, left);
                    front += 1;
                }
                Ordering::Less => {}
            }
            left += 1;
        }
        while left + 1 < right {
            match compare(pivot, items[right - 1]) {
                Ordering::Greater => break,
                Ordering::Equal => {
                    back -= 1;
                    items.swap(back, right - 1);
                }
                Ordering::Less => {}
            }
            right -= 1;
        }
        if left + 1 >= right {
            break;
        }
        items.swap(left, right - 1);
        (left, right) = (left + 1, right - 1);
    }
    (1..=front).for_each(|step| items.swap(front - step, left - step));
    (back..items.len()).for_each(|from| items.swap(from, left + from - back));
    (left - front, left + items.len() - back)
}

fn insertion_sort<T: Copy>(items: &mut [T], compare: &impl Fn(T, T) -> Ordering) {
    for next in 1..items.len() {
        let (item, mut at) = (items[next], next);
        while at > 0 && compare(items[at - 1], item).is_gt() {
            items[at] = items[at - 1];
            at -= 1;
        }
        items[at] = item;
    }
}

fn heapsort<T: Copy>(items: &mut [T], compare: &impl Fn(T, T) -> Ordering) {
    let sink = |heap: &mut [T], mut at: usize| {
        while let Some(&first) = heap.get(2 * at + 1) {
            let child =
                2 * at + 1 + usize::from(heap.get(2 * at + 2).is_some_and(|&second| compare(first, second).is_lt()));
            if !compare(heap[at], heap[child]).is_lt() {
                break;
            }
            heap.swap(at, child);
            at = child;
        }
    };
    (0..items.len() / 2).rev().for_each(|at| sink(items, at));
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sink(&mut items[..end], 0);
    }
}
