//! Picks and reorders the fields of each record, as `cut` does. Models `FieldSelectionMapReduce`.

use std::ops::{Range, RangeInclusive};

use super::pattern::Pattern;
use crate::conf::keys::data;
use crate::conf::{Conf, Key};
use crate::exec::{Context, Datum, Mapper, Reducer, TaskResult, UsageError, Values};

const LAST_FIELD: usize = 100_000;

#[derive(Clone)]
pub struct FieldSelection {
    separator: String,
    /// The separator is a regular expression; this is set if that matters.
    pattern: Option<Pattern>,
    key: Choice,
    value: Choice,
    ignore_key: bool,
    /// The record at hand, and where its fields lie.
    record: String,
    fields: Vec<Range<usize>>,
}

#[derive(Clone, Default)]
struct Choice {
    ranges: Vec<RangeInclusive<usize>>,
    /// All fields from this one on come last.
    rest: Option<usize>,
    chosen: String,
}

impl FieldSelection {
    pub fn for_map(conf: &Conf, ignore_key: bool) -> Result<FieldSelection, UsageError> {
        Ok(FieldSelection { ignore_key, ..FieldSelection::new(conf, &data::MAP_FIELDS)? })
    }

    pub fn for_reduce(conf: &Conf) -> Result<FieldSelection, UsageError> {
        FieldSelection::new(conf, &data::REDUCE_FIELDS)
    }

    fn new(conf: &Conf, property: &Key<String>) -> Result<FieldSelection, UsageError> {
        let (separator, text) = (conf.get(&data::FIELD_SEPARATOR)?, conf.get(property)?);
        let error =
            || conf.error(property.name(), format!("{} is `{text}`", property.name()), "write fields as in 2,0:1,3-");
        let mut choices = text.split(':').map(|list| Choice::read(list).ok_or_else(error));
        let mut next = || choices.next().unwrap_or(Ok(Choice::default()));
        let (key, value) = (Choice { rest: None, ..next()? }, next()?);
        let is_plain = !separator.is_empty() && !separator.contains(|letter| r".$|()[{^?*+\".contains(letter));
        let pattern = if is_plain { None } else { Some(Pattern::new(&separator)?) };
        Ok(FieldSelection {
            separator,
            pattern,
            key,
            value,
            ignore_key: false,
            record: String::new(),
            fields: Vec::new(),
        })
    }

    /// The new key and value of the record that `parts` make together.
    fn select(&mut self, parts: [&str; 3]) -> TaskResult<(Option<&str>, Option<&str>)> {
        self.record.clear();
        self.record.extend(parts);
        self.fields.clear();
        let mut start = 0;
        let mut cut = |gap: Range<usize>| {
            if gap.end > 0 {
                self.fields.push(std::mem::replace(&mut start, gap.end)..gap.start);
            }
        };
        match &self.pattern {
            None => self.record.match_indices(&self.separator).for_each(|(at, gap)| cut(at..at + gap.len())),
            Some(pattern) => pattern.each_match(&self.record, 0, |gap| {
                gap.into_iter().for_each(&mut cut);
                Ok(())
            })?,
        }
        self.fields.push(start..self.record.len());
        // As in Java's `split`, empty fields at the end are dropped.
        while start > 0 && self.fields.pop_if(|field| field.start == field.end).is_some() {}
        let [key, value] =
            [&mut self.key, &mut self.value].map(|choice| choice.join(&self.record, &self.fields, &self.separator));
        Ok((key, value))
    }
}

impl Choice {
    fn read(list: &str) -> Option<Choice> {
        let number = |text: &str| text.parse().ok().filter(|&field| field <= LAST_FIELD);
        let mut choice = Choice::default();
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let first = if first.is_empty() { 0 } else { number(first)? };
            if last.is_empty() { choice.rest = Some(first) } else { choice.ranges.push(first..=number(last)?) }
        }
        choice.ranges.retain(|range| !range.is_empty());
        Some(choice)
    }

    fn join(&mut self, record: &str, fields: &[Range<usize>], separator: &str) -> Option<&str> {
        self.chosen.clear();
        for index in self.ranges.iter().cloned().flatten().chain(self.rest.unwrap_or(fields.len())..fields.len()) {
            self.chosen.extend([fields.get(index).map_or("", |field| &record[field.clone()]), separator]);
        }
        // Hadoop takes off one letter, however long the separator is.
        self.chosen.pop();
        (!self.ranges.is_empty() || self.rest.is_some()).then_some(&self.chosen)
    }
}

impl Mapper for FieldSelection {
    fn map(&mut self, key: Datum, value: Datum, context: &mut Context) -> TaskResult {
        let key = if self.ignore_key { "".into() } else { key.text() };
        match self.select([&key, "", &value.text()])? {
            (Some(key), value) => context.write(key, value.unwrap_or_default()),
            (None, value) => context.write(value.unwrap_or_default(), ""),
        }
    }
}

impl Reducer for FieldSelection {
    fn reduce(&mut self, key: Datum, values: &mut Values, context: &mut Context) -> TaskResult {
        let (key, separator) = (key.expect_text()?.text(), self.separator.clone());
        while let Some(value) = values.next_value() {
            let (key, value) = self.select([&key, &separator, &value.expect_text()?.text()])?;
            context.write(key, value)?;
        }
        Ok(())
    }
}
