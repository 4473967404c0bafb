//! State for each live application.

use std::ops::{Index, IndexMut};

use crate::terms::AppId;

/// A table by application number. An application that has left costs one word.
pub(in crate::yarn) struct AppMap<T>(Vec<Option<Box<T>>>);

impl<T> Default for AppMap<T> {
    fn default() -> Self {
        AppMap(Vec::new())
    }
}

impl<T> AppMap<T> {
    pub fn get(&self, id: AppId) -> Option<&T> {
        self.0.get(id.index())?.as_deref()
    }

    pub fn get_mut(&mut self, id: AppId) -> Option<&mut T> {
        self.0.get_mut(id.index())?.as_deref_mut()
    }

    pub fn insert(&mut self, id: AppId, state: T) {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, || None);
        }
        self.0[id.index()] = Some(Box::new(state));
    }

    pub fn remove(&mut self, id: AppId) -> Option<T> {
        self.0.get_mut(id.index())?.take().map(|state| *state)
    }

    /// Costs as much as all applications that there ever were.
    pub fn ids(&self) -> Vec<AppId> {
        (0..self.0.len() as u32).map(AppId).filter(|&id| self.get(id).is_some()).collect()
    }
}

impl<T> Index<AppId> for AppMap<T> {
    type Output = T;

    fn index(&self, id: AppId) -> &T {
        self.get(id).expect("the application has left")
    }
}

impl<T> IndexMut<AppId> for AppMap<T> {
    fn index_mut(&mut self, id: AppId) -> &mut T {
        self.get_mut(id).expect("the application has left")
    }
}
