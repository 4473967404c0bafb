//! Reads a script into properties and commands.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError, Origin};
use crate::engine::Time;
use crate::terms::{AppId, FastMap, NodeId, RackId, Resource};
use crate::yarn::{AllocateRequest, Ask, Place, Submission};

const COMMANDS: &str = "node, unhealthy, healthy, remove, submit, heartbeat, allocate, finish, end or advance";

/// Nodes are numbered as they are declared, and applications as they are submitted.
#[derive(Default)]
pub(super) struct Script<'a> {
    pub conf: Conf,
    /// Each with its line.
    pub commands: Vec<(u32, Command)>,
    /// The declared nodes, and after them any other host that an ask names.
    pub hosts: IndexSet<&'a str>,
    pub apps: IndexSet<&'a str>,
    racks: IndexSet<&'a str>,
    rack_members: FastMap<&'a str, Vec<NodeId>>,
    /// How many nodes the lines so far have declared.
    declared: u32,
}

pub(super) enum Command {
    Node(NodeId, RackId, Resource),
    Unhealthy(NodeId),
    Healthy(NodeId),
    Remove(NodeId),
    Submit(Submission),
    Heartbeat { nodes: Vec<NodeId>, times: u32 },
    Allocate { app: AppId, request: AllocateRequest, release: usize },
    Finish(AppId, usize),
    End(AppId),
    Advance(Time),
}

/// A cause and its remedy.
type Problem = (String, String);

fn problem<T>(cause: impl Into<String>, remedy: impl Into<String>) -> Result<T, Problem> {
    Err((cause.into(), remedy.into()))
}

pub(super) fn script<'a>(path: &Path, text: &'a str) -> Result<Script<'a>, InputError> {
    let raw: Vec<&str> = text.trim_start_matches('\u{feff}').lines().collect();
    let code = |line: &'a str| line.split('#').next().unwrap_or("").trim();
    let mut script = Script::default();
    raw.iter().for_each(|line| script.foresee_node(code(line)));
    script.conf.set("yarn.scheduler.capacity.root.queues", "default");
    script.conf.set("yarn.scheduler.capacity.root.default.capacity", 100);
    script.conf.set(keys::GROUP_MAPPING.name(), "org.apache.hadoop.security.NullGroupsMapping");
    script.conf.set(keys::ALLOCATIONS.name(), "<allocations/>");

    let mut lines = (1..).zip(raw.iter().map(|line| code(line))).filter(|(_, line)| !line.is_empty());
    let error = |number, (cause, remedy): Problem| InputError::new(Origin::file(path, number), cause, remedy);
    let (number, first) = lines.next().unwrap_or_default();
    let ["scheduler", name] = first.split_whitespace().collect::<Vec<_>>()[..] else {
        let remedy = "begin with `scheduler fifo`, `scheduler capacity` or `scheduler fair`";
        return Err(error(number, ("the script does not name its scheduler".into(), remedy.into())));
    };
    script.conf.set_at(keys::SCHEDULER.name(), name, Origin::file(path, number));
    while let Some((number, line)) = lines.next() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let step = match words[0] {
            "set" | "<allocations>" if !script.commands.is_empty() => {
                problem(format!("`{}` comes after the first command", words[0]), "move it up, below `scheduler`")
            }
            "set" if words.len() > 2 => {
                let value = line["set".len()..].trim_start()[words[1].len()..].trim_start();
                script.conf.set_at(words[1], value, Origin::file(path, number));
                Ok(())
            }
            "set" => problem("`set` needs a property and a value", "write `set KEY VALUE`"),
            "<allocations>" => match lines.find(|&(_, line)| line == "</allocations>") {
                Some((last, _)) => {
                    let xml = raw[number as usize - 1..last as usize].join("\n");
                    script.conf.set_at(keys::ALLOCATIONS.name(), xml, Origin::file(path, number));
                    Ok(())
                }
                None => problem("`<allocations>` is never closed", "put `</allocations>` on a line of its own"),
            },
            _ => script.command(line, &words).map(|command| script.commands.push((number, command))),
        };
        step.map_err(|problem| error(number, problem))?;
    }
    Ok(script)
}

impl<'a> Script<'a> {
    /// An ask may name a node before the line that declares it.
    fn foresee_node(&mut self, line: &'a str) {
        if let ["node", name, rack, ..] = line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            let node = self.host(name);
            self.rack_members.entry(rack).or_default().push(node);
        }
    }

    fn command(&mut self, line: &'a str, words: &[&'a str]) -> Result<Command, Problem> {
        let usage =
            |form: &str| problem(format!("`{line}` is not a whole `{}` command", words[0]), format!("write `{form}`"));
        Ok(match *words {
            ["node", name, rack, size] => self.declare(name, rack, size)?,
            ["node", ..] => return usage("node n1 /r1 8192x8"),
            ["unhealthy", name] => Command::Unhealthy(self.node(name)?),
            ["healthy", name] => Command::Healthy(self.node(name)?),
            ["remove", name] => Command::Remove(self.node(name)?),
            [verb @ ("unhealthy" | "healthy" | "remove"), ..] => return usage(&format!("{verb} NODE")),
            ["submit", name, ref options @ ..] => self.submit(name, options)?,
            ["heartbeat", _, ..] => self.heartbeat(&words[1..])?,
            ["heartbeat"] => return usage("heartbeat all"),
            ["allocate", _, ..] => self.allocate(line["allocate".len()..].trim_start())?,
            ["finish", name, count] => Command::Finish(self.app(name)?, number(count)?),
            ["finish", ..] => return usage("finish APP COUNT"),
            ["end", name] => Command::End(self.app(name)?),
            [verb @ ("submit" | "allocate" | "end"), ..] => return usage(&format!("{verb} APP")),
            ["advance", millis] => Command::Advance(Time::from_millis(number::<u32>(millis)?.into())),
            ["advance", ..] => return usage("advance MILLISECONDS"),
            _ => return problem(format!("`{}` is not a command here", words[0]), format!("write {COMMANDS}")),
        })
    }

    fn declare(&mut self, name: &'a str, rack: &'a str, total: &str) -> Result<Command, Problem> {
        let node = self.host(name);
        if node.0 < self.declared {
            return problem(
                format!("node {name} was declared before"),
                "use another name, or `healthy` to bring it back",
            );
        }
        if !rack.starts_with('/') {
            return problem(format!("the rack `{rack}` does not begin with `/`"), format!("write `/{rack}`"));
        }
        self.declared += 1;
        Ok(Command::Node(node, self.rack(rack), size(total)?))
    }

    fn submit(&mut self, name: &'a str, options: &[&str]) -> Result<Command, Problem> {
        if !self.apps.insert(name) {
            return problem(format!("{name} was submitted before"), "use another name");
        }
        let mut submission = Submission {
            app: self.app(name)?,
            user: Arc::from("alice"),
            queue: Arc::from("default"),
            priority: None,
            master: Resource::new(1024, 1),
            max_attempts: 2,
            remaining_work: None,
        };
        for option in options {
            match option.split_once('=') {
                Some(("queue", queue)) => submission.queue = queue.into(),
                Some(("user", user)) => submission.user = user.into(),
                Some(("am", master)) => submission.master = size(master)?,
                Some(("priority", priority)) => submission.priority = Some(number(priority)?),
                Some(("work", millis)) => submission.remaining_work = Some(Time::from_millis(number(millis)?)),
                _ => {
                    return problem(
                        format!("`{option}` is not an option"),
                        "write queue=, user=, am=, priority= or work=",
                    );
                }
            }
        }
        Ok(Command::Submit(submission))
    }

    fn heartbeat(&self, words: &[&str]) -> Result<Command, Problem> {
        let (mut nodes, mut times) = (Vec::new(), 1);
        for &word in words {
            match word.strip_prefix("times=") {
                Some(count) => times = number(count)?,
                None if word == "all" => nodes.extend((0..self.declared).map(NodeId)),
                None => nodes.push(self.node(word)?),
            }
        }
        Ok(Command::Heartbeat { nodes, times })
    }

    fn allocate(&mut self, text: &'a str) -> Result<Command, Problem> {
        let (name, clauses) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (app, mut request, mut release) = (self.app(name)?, AllocateRequest::default(), 0);
        for clause in clauses.split(';') {
            match clause.split_whitespace().collect::<Vec<_>>()[..] {
                [] => {}
                ["ask", priority, each, ref places @ ..] => {
                    for place in places {
                        request.asks.push(self.ask(number(priority)?, size(each)?, place)?);
                    }
                }
                ["release", count] => release = number(count)?,
                ["blacklist", ref names @ ..] => request.blacklist.extend(self.members(names)),
                ["unblacklist", ref names @ ..] => request.unblacklist.extend(self.members(names)),
                ["work", millis] => request.remaining_work = Some(Time::from_millis(number(millis)?)),
                _ => {
                    let remedy =
                        "write `ask 20 1024x1 *=5`, `release 2`, `blacklist n1`, `unblacklist n1` or `work 60000`";
                    return problem(format!("`{}` is not a clause", clause.trim()), remedy);
                }
            }
        }
        Ok(Command::Allocate { app, request, release })
    }

    fn ask(&mut self, priority: i32, size: Resource, word: &'a str) -> Result<Ask, Problem> {
        let Some((name, count)) = word.trim_end_matches('!').split_once('=') else {
            return problem(format!("`{word}` is not a place with a count"), "write `n1=2`, `/r1=2` or `*=5`");
        };
        let place = match name {
            "*" => Place::Anywhere,
            _ if name.starts_with('/') => Place::Rack(self.rack(name)),
            _ => Place::Node(self.host(name)),
        };
        Ok(Ask { priority, place, size, count: number(count)?, relax: !word.ends_with('!') })
    }

    /// The nodes that hosts and racks stand for.
    fn members(&mut self, names: &[&'a str]) -> Vec<NodeId> {
        let members = |name: &&'a str| self.rack_members.get(name).cloned().unwrap_or_else(|| vec![self.host(name)]);
        names.iter().flat_map(members).collect()
    }

    fn host(&mut self, name: &'a str) -> NodeId {
        NodeId(self.hosts.insert_full(name).0 as u32)
    }

    fn rack(&mut self, name: &'a str) -> RackId {
        RackId(self.racks.insert_full(name).0 as u32)
    }

    fn node(&self, name: &str) -> Result<NodeId, Problem> {
        match self.hosts.get_index_of(name).map(|index| index as u32) {
            Some(index) if index < self.declared => Ok(NodeId(index)),
            _ => problem(format!("there is no node {name}"), format!("declare it first: `node {name} /r1 8192x8`")),
        }
    }

    fn app(&self, name: &str) -> Result<AppId, Problem> {
        match self.apps.get_index_of(name) {
            Some(index) => Ok(AppId(index as u32 + 1)),
            None => problem(format!("there is no application {name}"), format!("submit it first: `submit {name}`")),
        }
    }
}

fn number<T: FromStr>(word: &str) -> Result<T, Problem> {
    word.parse().or_else(|_| problem(format!("`{word}` is not a number that fits here"), "write a whole number"))
}

fn size(word: &str) -> Result<Resource, Problem> {
    let part = |part: &str| part.parse::<u32>().ok().filter(|&part| part <= i32::MAX as u32).map(i64::from);
    match word.split_once('x').and_then(|(memory, vcores)| part(memory).zip(part(vcores))) {
        Some((memory, vcores)) => Ok(Resource::new(memory, vcores)),
        None => problem(format!("`{word}` is not a size"), "write megabytes by vcores: `2048x1`"),
    }
}
