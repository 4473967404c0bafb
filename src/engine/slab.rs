//! Storage for the many short-lived things of a run.

use std::ops::{Index, IndexMut};

use slotmap::{Key, KeyData};

/// Asks the processor to fetch something into its cache, without waiting for it.
pub fn prefetch<T>(item: &T) {
    prefetch_index::prefetch_index(std::slice::from_ref(item), 0);
}

/// A `SlotMap` whose entries can be prefetched. A large run spends most of its time waiting for memory, and a
/// `SlotMap` must read a slot before it says where that lies.
pub struct Slab<K, T> {
    slots: Vec<Slot<K, T>>,
    /// The next key of each empty slot.
    free: Vec<K>,
}

#[repr(C, align(64))]
struct Slot<K, T> {
    value: Option<T>,
    key: K,
}

impl<K: Key, T> Slab<K, T> {
    pub fn insert(&mut self, value: T) -> K {
        let Some(key) = self.free.pop() else {
            let key = KeyData::from_ffi(self.slots.len() as u64).into();
            self.slots.push(Slot { value: Some(value), key });
            return key;
        };
        self.free.last().into_iter().for_each(|&next| self.prefetch(next));
        self.slots[place(key)] = Slot { value: Some(value), key };
        key
    }

    pub fn remove(&mut self, key: K) -> Option<T> {
        let value = self.slots.get_mut(place(key)).filter(|slot| slot.key == key)?.value.take()?;
        // A key's upper half is its version, which is odd.
        self.free.push(KeyData::from_ffi(key.data().as_ffi().wrapping_add(2 << 32)).into());
        Some(value)
    }

    pub fn get(&self, key: K) -> Option<&T> {
        self.slots.get(place(key)).filter(|slot| slot.key == key)?.value.as_ref()
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut T> {
        self.slots.get_mut(place(key)).filter(|slot| slot.key == key)?.value.as_mut()
    }

    pub fn is_empty(&self) -> bool {
        self.free.len() == self.slots.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &T)> {
        self.slots.iter().filter_map(|slot| Some((slot.key, slot.value.as_ref()?)))
    }

    /// Fetches both ends of a slot, which is all of one of up to 128 bytes.
    pub fn prefetch(&self, key: K) {
        if let Some(slot) = self.slots.get(place(key)) {
            prefetch(slot);
            prefetch(&slot.key);
        }
    }
}

fn place(key: impl Key) -> usize {
    key.data().as_ffi() as u32 as usize
}

impl<K, T> Default for Slab<K, T> {
    fn default() -> Self {
        Slab { slots: Vec::new(), free: Vec::new() }
    }
}

impl<K: Key, T> Index<K> for Slab<K, T> {
    type Output = T;

    fn index(&self, key: K) -> &T {
        self.get(key).expect("the key is live")
    }
}

impl<K: Key, T> IndexMut<K> for Slab<K, T> {
    fn index_mut(&mut self, key: K) -> &mut T {
        self.get_mut(key).expect("the key is live")
    }
}
