//! The rules that choose an application's queue. Models `QueuePlacementPolicy`.

use super::Fair;
use super::source::Element;
use crate::conf::keys::scheduler as keys;
use crate::conf::{Conf, InputError, suggest};
use crate::terms::QueueId;
use crate::yarn::Submission;
use crate::yarn::scheduler::groups::queue_name;
use crate::yarn::scheduler::{Cluster, Rejection};

const RULE_NAMES: [&str; 7] =
    ["specified", "user", "primaryGroup", "secondaryGroupExistingQueue", "nestedUserQueue", "default", "reject"];

/// A rule gives a queue, or passes the application on to the next rule.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    kind: Kind,
    /// Whether it may give a queue that the allocation file does not declare.
    create: bool,
    /// Gives the queue under which this one's lies.
    parent: Option<Box<Rule>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Kind {
    Specified,
    User,
    PrimaryGroup,
    SecondaryGroup,
    Default(String),
    Reject,
}

fn full_name(queue: &str) -> String {
    if queue == "root" || queue.starts_with("root.") { queue.to_owned() } else { format!("root.{queue}") }
}

fn is_valid(queue: &str) -> bool {
    queue.split('.').all(|part| !part.is_empty() && part == part.trim())
}

impl Rule {
    /// The rules when the allocation file has none.
    pub fn from_properties(conf: &Conf) -> Result<Vec<Rule>, InputError> {
        let (create, rule) = (conf.get(&keys::UNDECLARED_QUEUES)?, |kind, create| Rule { kind, create, parent: None });
        let mut rules = vec![rule(Kind::Specified, create)];
        rules.extend(conf.get(&keys::USER_AS_QUEUE)?.then(|| rule(Kind::User, create)));
        rules.push(rule(Kind::Default(full_name("default")), true));
        Ok(rules)
    }

    /// Reads `<queuePlacementPolicy>`. Its last rule, and no other, must always decide.
    pub fn read_all(policy: Element) -> Result<Vec<Rule>, InputError> {
        let elements: Vec<_> = rules_in(policy).collect();
        let read = |(index, &element): (usize, &Element)| {
            let rule = Rule::read(element, false)?;
            match (rule.always_decides(), index + 1 == elements.len()) {
                (true, false) => Err(element.error(
                    "the rules after this one can never be reached",
                    "remove them, or add create=\"false\" here",
                )),
                (false, true) => Err(element
                    .error("an application could get past this last rule", "end with the rule `default` or `reject`")),
                _ => Ok(rule),
            }
        };
        elements.iter().enumerate().map(read).collect()
    }

    fn read(element: Element, nested: bool) -> Result<Rule, InputError> {
        let name = element.attribute("name");
        let kind = match name {
            "reject" | "nestedUserQueue" if nested => {
                return Err(element.error(format!("the rule `{name}` cannot be nested"), "nest another rule"));
            }
            "specified" => Kind::Specified,
            "user" | "nestedUserQueue" => Kind::User,
            "primaryGroup" => Kind::PrimaryGroup,
            "secondaryGroupExistingQueue" => Kind::SecondaryGroup,
            "default" => Kind::Default(full_name(
                Some(element.attribute("queue")).filter(|queue| is_valid(queue)).unwrap_or("default"),
            )),
            "reject" => Kind::Reject,
            _ => return Err(element.error(format!("there is no placement rule `{name}`"), suggest(name, RULE_NAMES))),
        };
        let parent = rules_in(element).last().filter(|_| !nested).map(|inner| Rule::read(inner, true)).transpose()?;
        match &parent {
            None if name == "nestedUserQueue" => {
                Err(element
                    .error("`nestedUserQueue` has no rule inside it", "nest the rule that gives the parent queue"))
            }
            Some(parent)
                if parent.kind == kind || !matches!(kind, Kind::User | Kind::PrimaryGroup | Kind::SecondaryGroup) =>
            {
                Err(element.error(format!("the rule `{name}` cannot hold that rule"), "remove the nested rule"))
            }
            _ => {
                let create = ["", "true"].contains(&element.attribute("create").to_ascii_lowercase().as_str());
                Ok(Rule { kind, create, parent: parent.map(Box::new) })
            }
        }
    }

    fn always_decides(&self) -> bool {
        let own = match self.kind {
            Kind::Specified | Kind::SecondaryGroup => false,
            Kind::Reject => true,
            _ => self.create,
        };
        own && self.parent.as_deref().is_none_or(Rule::always_decides)
    }
}

fn rules_in(element: Element) -> impl Iterator<Item = Element> {
    element.children().filter(|child| child.name().eq_ignore_ascii_case("rule"))
}

impl Fair {
    pub(super) fn choose_queue(
        &mut self,
        submission: &Submission,
        cluster: &mut Cluster,
    ) -> Result<QueueId, Rejection> {
        let refused = |why: String| Rejection::NoPlacement { user: submission.user.clone(), why };
        let path = self.rules.iter().find_map(|rule| self.apply(rule, submission, cluster));
        let path = path.ok_or_else(|| refused(format!("no rule takes it, with queue {}", submission.queue)))?;
        if !is_valid(&path) || path.matches('.').count() > 100 {
            return Err(refused(format!("illegal queue name `{path}`")));
        }
        let queue = self.find_or_create(&path, true, cluster).filter(|id| self.queues[id.index()].is_leaf);
        queue.ok_or_else(|| Rejection::NotALeaf { queue: path.into() })
    }

    fn apply(&self, rule: &Rule, submission: &Submission, cluster: &Cluster) -> Option<String> {
        let existing = |path: &str| cluster.find_queue(path).map(|id| &self.queues[id.index()]);
        let declared = |path: &String| existing(path).is_some() && self.allocations.queues.contains_key(path);
        let parent = match &rule.parent {
            Some(parent) => self
                .apply(parent, submission, cluster)
                .filter(|path| existing(path).is_none_or(|queue| !queue.is_leaf))?,
            None => "root".to_owned(),
        };
        let below = |name: &str| format!("{parent}.{}", queue_name(name));
        let groups = self.groups.of(&submission.user);
        let path = match &rule.kind {
            Kind::Specified if &*submission.queue != "default" => full_name(&submission.queue),
            Kind::User => below(&submission.user),
            Kind::PrimaryGroup => below(groups.first()?),
            Kind::SecondaryGroup => groups.into_iter().map(below).find(declared)?,
            Kind::Default(path) => path.clone(),
            Kind::Specified | Kind::Reject => return None,
        };
        Some(path).filter(|path| rule.create || declared(path))
    }
}
