//! When a map spills. Models the space accounts of `MapTask.MapOutputBuffer`, and holds no data.
//!
//! Hadoop's buffer is a ring. From a point on it, records grow one way and their 16-byte index entries the other. A
//! spill starts when they fill the soft limit, and the next records start from a new point in the free space. The
//! limit is looked at only when a credit of bytes has run out, and a key that would wrap round the ring's end is moved.
//! All this shifts a spill by a record or two. A spill is taken to end before its space is needed.

const ENTRY: i64 = 16;
/// Records and entries never come closer than this.
const MARGIN: i64 = 2 * ENTRY;

/// Where a record goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    SameSpill,
    NextSpill,
    /// It is larger than the buffer, and makes a spill of its own that is not combined.
    Alone,
}

#[derive(Clone, Debug, Default)]
pub struct Ring {
    capacity: i64,
    soft_limit: i64,
    /// Records may take this many more bytes with no look at anything else.
    pass: i64,
    /// The pass as it was given.
    given: i64,
    credit: i64,
    origin: i64,
    /// The records since the last spill, and their bytes with their entries.
    records: i64,
    taken: i64,
    /// Until the last spill's space is taken back: the bytes that records have before they reach it.
    room: Option<i64>,
    earlier_records: i64,
    earlier_bytes: i64,
    /// Bytes left empty where a key was moved.
    skipped: i64,
}

impl Ring {
    pub fn new(capacity: u64, spill_share: f32) -> Ring {
        let capacity = (capacity as i64 / ENTRY * ENTRY).max(8 * ENTRY);
        let soft_limit = (capacity as f32 * spill_share) as i64;
        Ring { capacity, soft_limit, credit: soft_limit, ..Ring::default() }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity as u64
    }

    /// Takes a record if it surely joins the current spill.
    #[inline(always)]
    pub fn admit_quickly(&mut self, size: usize) -> bool {
        let pass = self.pass - ENTRY - size as i64;
        if pass > 0 {
            (self.pass, self.records) = (pass, self.records + 1);
        }
        pass > 0
    }

    /// Takes any record.
    pub fn admit(&mut self, key_size: usize, value_size: usize) -> Place {
        self.settle();
        let mut place = Place::SameSpill;
        self.credit -= ENTRY;
        if self.credit <= 0 {
            if self.room.take().is_some() {
                self.credit = self.headroom(0) - ENTRY;
            } else if self.used() >= self.soft_limit && self.records > 0 {
                self.spill_ahead();
                place = Place::NextSpill;
            }
        }
        let (key, mut size) = (key_size as i64, (key_size + value_size) as i64);
        let to_end = self.to_end();
        let mut moved = if key > to_end { to_end } else { 0 };
        self.credit -= size + moved;
        if self.credit <= 0 {
            if self.room.take_if(|room| self.taken - ENTRY * self.records + size + moved >= *room).is_some() {
                self.credit = self.headroom(size + moved);
            }
            if self.room.is_none() && self.records > 0 && self.capacity - self.used() <= size + moved + MARGIN {
                self.restart(0);
                self.credit = self.headroom(size + moved);
                place = Place::NextSpill;
            }
            if self.records == 0 && self.capacity - self.used() <= size + moved + MARGIN {
                (self.origin, self.room, self.earlier_bytes) = (0, None, self.earlier_bytes + size);
                (place, size, moved) = (Place::Alone, 0, 0);
                self.earlier_records += 1;
            }
        }
        if place != Place::Alone {
            (self.records, self.taken) = (self.records + 1, self.taken + ENTRY + size + moved);
            self.skipped += moved;
            self.pass = self.credit.min(self.to_end());
            self.given = self.pass;
        }
        place
    }

    /// All records so far, and the bytes of their keys and values.
    pub fn totals(&mut self) -> (u64, u64) {
        self.settle();
        ((self.earlier_records + self.records) as u64, (self.earlier_bytes + self.data() - self.skipped) as u64)
    }

    fn settle(&mut self) {
        let spent = self.given - self.pass;
        (self.credit, self.taken, self.pass, self.given) = (self.credit - spent, self.taken + spent, 0, 0);
    }

    fn data(&self) -> i64 {
        self.taken - ENTRY * self.records
    }

    /// The bytes in use, with the next record's entry.
    fn used(&self) -> i64 {
        self.origin % ENTRY + self.taken + ENTRY
    }

    fn headroom(&self, needed: i64) -> i64 {
        (self.capacity - MARGIN).min(self.soft_limit) - self.used() - needed
    }

    fn to_end(&self) -> i64 {
        self.capacity - (self.origin + self.data()) % self.capacity
    }

    /// Starts a spill while there is free space, and shares that between the next records and their entries.
    fn spill_ahead(&mut self) {
        let free = (self.capacity - self.used()).max(0);
        let (records, bytes) = self.totals();
        let for_entries = (free / (ENTRY + (bytes / records) as i64) * ENTRY).min(free / 2).max(MARGIN - 1);
        let for_records = free + ENTRY - for_entries;
        self.restart(for_entries);
        self.room = Some(for_records);
        self.credit = for_entries.min(for_records).min(self.soft_limit) - MARGIN;
    }

    fn restart(&mut self, gap: i64) {
        self.origin = (self.origin + self.data() + gap) % self.capacity;
        self.earlier_records += self.records;
        self.earlier_bytes += self.data() - self.skipped;
        (self.records, self.taken, self.skipped) = (0, 0, 0);
    }
}
