//! Lends a task the cores that no other task is using.
//!
//! The help comes on threads of its own and not from the pool: a pool thread that waited for help would take on whole
//! attempts meanwhile, and leave its own script waiting against the clock.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;

/// How many cores are idle. `None` lends none.
#[derive(Clone, Debug, Default)]
pub struct Cores(Option<Arc<AtomicIsize>>);

/// One core, until it is dropped.
pub struct Busy(Cores);

impl Drop for Busy {
    fn drop(&mut self) {
        if let Some(idle) = &self.0.0 {
            idle.fetch_add(1, Relaxed);
        }
    }
}

impl Cores {
    pub fn new(threads: usize) -> Cores {
        Cores((threads > 1).then(|| Arc::new(AtomicIsize::new(threads as isize))))
    }

    /// These cores if the work is `large` enough to pay for a thread, and otherwise none.
    pub fn only_if(&self, large: bool) -> &Cores {
        static NONE: Cores = Cores(None);
        if large { self } else { &NONE }
    }

    /// Takes a core for a task, idle or not.
    pub fn occupy(&self) -> Busy {
        if let Some(idle) = &self.0 {
            idle.fetch_sub(1, Relaxed);
        }
        Busy(self.clone())
    }

    pub fn any_spare(&self) -> bool {
        self.0.as_ref().is_some_and(|idle| idle.load(Relaxed) > 0)
    }

    /// Does both, at once if a core is idle.
    pub fn join<A, B: Send>(&self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        if !self.any_spare() {
            return (first(), second());
        }
        let busy = self.occupy();
        thread::scope(|scope| {
            let helper = scope.spawn(move || (second(), drop(busy)).0);
            (first(), helper.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })
    }

    /// Transforms each item.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
        if items.len() <= 1 {
            return items.iter().map(work).collect();
        }
        let (first, second) = items.split_at(items.len() / 2);
        let (mut results, more) = self.join(|| self.map(first, work), || self.map(second, work));
        results.extend(more);
        results
    }

    /// Makes the items on another thread, a few ahead of their use, if a core is idle.
    pub fn read_ahead<T: Send + 'static>(
        &self,
        items: Box<dyn Iterator<Item = T> + Send>,
    ) -> Box<dyn Iterator<Item = T> + Send> {
        if !self.any_spare() {
            return items;
        }
        let (busy, (sender, receiver)) = (self.occupy(), mpsc::sync_channel(16));
        let mut helper = Some(thread::spawn(move || {
            items.map(|item| sender.send(item)).take_while(Result::is_ok).for_each(drop);
            drop(busy);
        }));
        Box::new(std::iter::from_fn(move || {
            receiver.recv().ok().or_else(|| helper.take()?.join().map_or_else(|panic| resume_unwind(panic), |()| None))
        }))
    }
}
