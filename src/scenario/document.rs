//! A TOML file as a tree that remembers where each value was written, after `base` and `--set`.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::conf::{InputError, Lines, Origin, read_text, suggest};

const MAX_BASES: usize = 32;
const MAX_PATH_PARTS: usize = 16;

/// One value, under its key.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub key: String,
    pub origin: Origin,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub(super) enum Data {
    /// A string, number or boolean, as text.
    Scalar(String),
    List(Vec<Node>),
    Table(IndexMap<String, Node>),
}

/// A change to one field of a scenario, as by `--set cluster.nodes.worker.count=40`.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Entries of an array go by name, or by number from 1. All after `conf.` is one key.
    pub path: String,
    /// A TOML value; anything else is a string.
    pub value: String,
    pub origin: Origin,
}

impl Node {
    pub fn empty() -> Node {
        Node { key: "the scenario".to_owned(), origin: Origin::Unknown, data: Data::Table(IndexMap::new()) }
    }

    /// Parses the text of the file at `path`, laid over its `base`.
    pub fn parse(text: &str, path: &Path) -> Result<Node, InputError> {
        Node::parse_under(text, path, &mut Vec::from_iter(path.canonicalize()))
    }

    fn parse_under(text: &str, path: &Path, children: &mut Vec<PathBuf>) -> Result<Node, InputError> {
        let lines = Lines::new(text);
        let origin_at = |offset| Origin::file(path, lines.at(offset));
        let table = DeTable::parse(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = text.lines().nth(lines.at(start) as usize - 1).unwrap_or_default().trim();
            let cause = format!("malformed TOML in `{line:.80}`: {}", error.message());
            InputError::new(origin_at(start), cause, "text, times and sizes need quotes, as in memory = \"8GiB\"")
        })?;
        let mut root =
            Node::convert(&Node::empty().key, Spanned::new(0..0, DeValue::Table(table.into_inner())), &origin_at);
        root.origin = Origin::file(path, 0);
        let Data::Table(entries) = &mut root.data else { return Ok(root) };
        let Some(base) = entries.shift_remove("base") else { return Ok(root) };

        let path = base.file()?;
        let identity = path.canonicalize().map_err(|error| InputError::unreadable(&path, &error))?;
        if children.contains(&identity) {
            return Err(
                base.error(format!("{} is its own base: the bases form a cycle", path.display()), "remove `base`")
            );
        } else if children.len() > MAX_BASES {
            return Err(base.error(format!("more bases than the limit of {MAX_BASES}"), "join some of the files"));
        }
        children.push(identity);
        let mut merged = Node::parse_under(&read_text(&path)?, &path, children)?;
        merged.origin = root.origin.clone();
        merged.overlay(root);
        Ok(merged)
    }

    fn convert(key: &str, value: Spanned<DeValue>, origin_at: &dyn Fn(usize) -> Origin) -> Node {
        let origin = origin_at(value.span().start);
        let data = match value.into_inner() {
            DeValue::String(text) => Data::Scalar(text.into_owned()),
            DeValue::Integer(number) => Data::Scalar(
                i128::from_str_radix(number.as_str(), number.radix()).map_or(number.to_string(), |n| n.to_string()),
            ),
            DeValue::Float(number) => Data::Scalar(number.as_str().to_owned()),
            DeValue::Boolean(flag) => Data::Scalar(flag.to_string()),
            DeValue::Datetime(moment) => Data::Scalar(moment.to_string()),
            DeValue::Array(items) => {
                Data::List(items.into_iter().map(|item| Node::convert(key, item, origin_at)).collect())
            }
            DeValue::Table(entries) => {
                let nodes = entries.into_iter().map(|(key, value)| Node::convert(key.get_ref(), value, origin_at));
                Data::Table(nodes.map(|node| (node.key.clone(), node)).collect())
            }
        };
        Node { key: key.to_owned(), origin, data }
    }

    /// Tables merge by key and arrays of tables by name. Other entries are added, but for unnamed kinds of machine,
    /// which replace the old ones, as any other value does.
    fn overlay(&mut self, over: Node) {
        let adds =
            |entry: &Node| matches!(entry.data, Data::Table(_)) && (over.key != "nodes" || entry.name().is_some());
        match (&mut self.data, over.data) {
            (Data::Table(entries), Data::Table(more)) => {
                for (key, node) in more {
                    if let Some(rival) =
                        [("racks", "rack_size"), ("rack_size", "racks")].iter().find(|(one, _)| *one == key)
                    {
                        entries.shift_remove(rival.1);
                    }
                    match entries.get_mut(&key) {
                        Some(old) => old.overlay(node),
                        None => drop(entries.insert(key, node)),
                    }
                }
            }
            (Data::List(entries), Data::List(more)) if !more.is_empty() && more.iter().all(adds) => {
                let names = entries.iter().enumerate().filter_map(|(index, old)| Some((old.name()?.to_owned(), index)));
                let places: IndexMap<String, usize> = names.collect();
                for entry in more {
                    match entry.name().and_then(|name| places.get(name)) {
                        Some(&index) => entries[index].overlay(entry),
                        None => entries.push(entry),
                    }
                }
            }
            (_, data) => (self.data, self.origin) = (data, over.origin),
        }
    }

    pub fn apply(&mut self, setting: &Setting) -> Result<(), InputError> {
        if setting.path.split("conf.").next().is_some_and(|path| path.split('.').count() > MAX_PATH_PARTS) {
            return Err(InputError::new(
                setting.origin.clone(),
                "the path is too long",
                "name a field of the scenario",
            ));
        }
        let text = setting.value.trim();
        let value = DeValue::parse(text).unwrap_or_else(|_| Spanned::new(0..0, DeValue::String(text.into())));
        self.put(setting.path.trim(), Node::convert("", value, &|_| setting.origin.clone()))
    }

    fn put(&mut self, path: &str, mut value: Node) -> Result<(), InputError> {
        let is_conf = self.key == "conf";
        let (head, rest) = path.split_once('.').filter(|_| !is_conf).unwrap_or((path, ""));
        match &mut self.data {
            Data::Table(entries) if rest.is_empty() => {
                value.rename(head);
                entries.shift_remove(head);
                let change = Data::Table(IndexMap::from([(head.to_owned(), value)]));
                self.overlay(Node { key: self.key.clone(), origin: self.origin.clone(), data: change });
                Ok(())
            }
            Data::Table(entries) => {
                let is_list = ["job", "trace", "fault", "expect", "nodes"].contains(&head) && self.key != "when";
                let data = if is_list { Data::List(Vec::new()) } else { Data::Table(IndexMap::new()) };
                let empty = Node { key: head.to_owned(), origin: value.origin.clone(), data };
                entries.entry(head.to_owned()).or_insert(empty).put(rest, value)
            }
            Data::List(entries) => {
                let by_name = entries
                    .iter()
                    .enumerate()
                    .filter_map(|(index, entry)| Some((index, path.strip_prefix(entry.name()?)?.strip_prefix('.')?)));
                let by_number =
                    || Some((head.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < entries.len())?, rest));
                match by_name.min_by_key(|(_, rest)| rest.len()).or_else(by_number) {
                    Some((index, rest)) => entries[index].put(rest, value),
                    None => {
                        let names = suggest(head, entries.iter().filter_map(Node::name));
                        let cause =
                            format!("no entry of `{}` is named `{head}`, or no field follows its name", self.key);
                        Err(value.error(cause, format!("{names} (entries also go by number, from 1)")))
                    }
                }
            }
            Data::Scalar(_) => Err(value.error(format!("`{}` has no part `{path}`", self.key), "set the whole value")),
        }
    }

    fn rename(&mut self, key: &str) {
        key.clone_into(&mut self.key);
        if let Data::List(items) = &mut self.data {
            items.iter_mut().for_each(|item| item.rename(key));
        }
    }

    pub fn child(&self, key: &str) -> Option<&Node> {
        match &self.data {
            Data::Table(entries) => entries.get(key),
            _ => None,
        }
    }

    fn name(&self) -> Option<&str> {
        self.child("name")?.text().ok()
    }

    pub fn error(&self, cause: impl Into<String>, remedy: impl Into<String>) -> InputError {
        InputError::new(self.origin.clone(), cause, remedy)
    }
}
