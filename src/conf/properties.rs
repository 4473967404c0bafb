//! A set of properties.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{InputError, Key, Origin, Value, keys};

/// Hadoop properties, each with the place where it was set. Models `Configuration`. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Conf {
    entries: Arc<BTreeMap<String, Entry>>,
    dir: Option<PathBuf>,
}

#[derive(Clone, Debug)]
struct Entry {
    value: String,
    origin: Origin,
}

impl Conf {
    /// Sets a property, under its new or an old name.
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.set_at(name, value, Origin::Unknown);
    }

    /// Sets a property and remembers where it was written, for error messages.
    pub fn set_at(&mut self, name: &str, value: impl ToString, origin: Origin) {
        let entry = Entry { value: value.to_string(), origin };
        Arc::make_mut(&mut self.entries).insert(keys::current_name(name.trim()).to_owned(), entry);
    }

    /// The value of a modelled property, or its default.
    pub fn get<T: Value>(&self, key: &Key<T>) -> Result<T, InputError> {
        let text = self.text(key.name()).unwrap_or(Cow::Borrowed(key.info.default));
        self.parse(key.name(), &text)
    }

    /// The same, for a size, count or interval that must be above zero.
    pub fn get_positive<T: Value + Default + PartialOrd>(&self, key: &Key<T>) -> Result<T, InputError> {
        Some(self.get(key)?).filter(|value| *value > T::default()).ok_or_else(|| {
            let cause = format!("{} is `{}`", key.name(), self.text(key.name()).unwrap_or_default());
            self.error(key.name(), cause, "write a number above 0")
        })
    }

    /// The value of any property, if it is set.
    pub fn get_named<T: Value>(&self, name: &str) -> Result<Option<T>, InputError> {
        self.text(name).map(|text| self.parse(name, &text)).transpose()
    }

    /// The text of any property, if it is set.
    pub fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        self.entry(name).map(|entry| Cow::Borrowed(entry.value.as_str()))
    }

    /// The names that are set, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// The configuration folder that these properties came from.
    pub fn dir(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    /// An error about a property, at the place where it was set.
    pub fn error(&self, name: &str, cause: impl Into<String>, remedy: impl Into<String>) -> InputError {
        InputError::new(self.entry(name).map(|entry| entry.origin.clone()).unwrap_or_default(), cause, remedy)
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.get(keys::current_name(name))
    }

    fn parse<T: Value>(&self, name: &str, text: &str) -> Result<T, InputError> {
        T::read(text).ok_or_else(|| self.error(name, format!("{name} is `{text}`"), format!("write {}", T::EXPECTED)))
    }
}
