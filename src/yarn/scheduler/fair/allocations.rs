//! The allocation file: queues, limits on users, and defaults. Models `AllocationFileParser`.

use indexmap::IndexMap;

use super::placement::Rule;
use super::source::{Element, Source};
use crate::conf::{Conf, InputError};
use crate::engine::Time;
use crate::terms::Resource;
use crate::yarn::scheduler::spelling::{Amount, UNBOUNDED};
use crate::yarn::scheduler::waiting::UserLimits;

/// How a queue divides its share among its children or applications.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Discipline {
    /// By memory.
    #[default]
    Fair,
    /// By each one's dominant resource.
    Drf,
    Fifo,
}

/// What the file says of one queue, or gives as the default.
#[derive(Clone, Debug, Default)]
pub(super) struct Declared {
    pub is_parent: bool,
    pub weight: Option<f32>,
    pub minimum: Resource,
    pub maximum: Option<Amount>,
    pub child_maximum: Option<Amount>,
    pub max_allocation: Option<Resource>,
    pub max_running: Option<u32>,
    pub master_share: Option<f32>,
    pub discipline: Option<Discipline>,
    pub min_share_timeout: Option<Time>,
    pub fair_share_timeout: Option<Time>,
    pub fair_share_threshold: Option<f32>,
    pub spared: bool,
    /// What Hadoop would ignore, or yarnlab does not model.
    pub warnings: Vec<String>,
}

pub(super) struct Allocations {
    /// By full name; a parent comes before its children.
    pub queues: IndexMap<String, Declared>,
    pub defaults: Declared,
    pub users: UserLimits,
    pub rules: Option<Vec<Rule>>,
}

impl Allocations {
    pub fn read(conf: &Conf) -> Result<Allocations, InputError> {
        let mut allocations = Allocations {
            queues: IndexMap::from([("root".to_owned(), Declared::default())]),
            defaults: Declared::default(),
            users: UserLimits { default: u32::MAX, named: Default::default() },
            rules: None,
        };
        if let Some(source) = Source::find(conf)? {
            source.read(|root| root.children().try_for_each(|element| allocations.top_level(element, root)))?;
        }
        Ok(allocations)
    }

    fn top_level(&mut self, element: Element, root: Element) -> Result<(), InputError> {
        let defaults = &mut self.defaults;
        match element.name() {
            "queue" | "pool" if element.attribute("name").eq_ignore_ascii_case("root") => {
                if root.children().filter(|other| matches!(other.name(), "queue" | "pool")).count() > 1 {
                    return Err(element.error("other queues stand beside the root queue", "move them inside it"));
                }
                self.queue(element, "root".to_owned())?;
            }
            "queue" | "pool" => self.child(element, "root")?,
            "user" => {
                for field in element.children() {
                    match field.name() {
                        "maxRunningApps" => {
                            _ = self.users.named.insert(element.attribute("name").to_owned(), count(field)?)
                        }
                        _ => defaults.warnings.push(ignored(field)),
                    }
                }
            }
            "userMaxAppsDefault" => self.users.default = count(element)?,
            "queueMaxAppsDefault" => defaults.max_running = Some(count(element)?),
            "queueMaxResourcesDefault" => defaults.maximum = Some(amount(element, UNBOUNDED)?),
            "queueMaxAMShareDefault" => defaults.master_share = Some(element.value()?),
            "defaultMinSharePreemptionTimeout" => defaults.min_share_timeout = seconds(element)?,
            "defaultFairSharePreemptionTimeout" => defaults.fair_share_timeout = seconds(element)?,
            "fairSharePreemptionTimeout" => {
                defaults.fair_share_timeout = defaults.fair_share_timeout.or(seconds(element)?)
            }
            "defaultFairSharePreemptionThreshold" => defaults.fair_share_threshold = Some(element.value()?),
            "defaultQueueSchedulingPolicy" | "defaultQueueSchedulingMode" => match discipline(element)? {
                Discipline::Fifo => {
                    return Err(
                        element.error("the default policy can't be FIFO", "write fair or drf, and fifo in each leaf")
                    );
                }
                other => defaults.discipline = Some(other),
            },
            "queuePlacementPolicy" => self.rules = Some(Rule::read_all(element)?).filter(|rules| !rules.is_empty()),
            "reservation-planner" | "reservation-agent" | "reservation-policy" => {}
            _ => defaults.warnings.push(ignored(element)),
        }
        Ok(())
    }

    fn child(&mut self, element: Element, parent: &str) -> Result<(), InputError> {
        let name = element.attribute("name").trim();
        if name.is_empty() || name.contains('.') {
            let remedy = "give it a name without a period, and nest queues by nesting their elements";
            return Err(element.error(format!("a queue is named `{name}`"), remedy));
        }
        self.queue(element, format!("{parent}.{name}"))
    }

    /// A queue that is declared twice takes from both.
    fn queue(&mut self, element: Element, path: String) -> Result<(), InputError> {
        let is_child = |field: &Element| matches!(field.name(), "queue" | "pool");
        let has_children = element.attribute("type") == "parent" || element.children().any(|field| is_child(&field));
        let queue = self.queues.entry(path.clone()).or_default();
        queue.is_parent |= has_children;
        for field in element.children().filter(|field| !is_child(field)) {
            match field.name() {
                name @ ("maxAMShare" | "reservation") if has_children => {
                    return Err(
                        field.error(format!("{path} is a parent queue, and cannot have <{name}>"), "move it to a leaf")
                    );
                }
                "weight" => queue.weight = Some(field.value()?),
                "minResources" => {
                    queue.minimum = fixed(field, Resource::ZERO, &mut queue.warnings)?.unwrap_or_default()
                }
                "maxResources" => queue.maximum = Some(amount(field, UNBOUNDED)?),
                "maxChildResources" => queue.child_maximum = Some(amount(field, UNBOUNDED)?),
                "maxContainerAllocation" => queue.max_allocation = fixed(field, UNBOUNDED, &mut queue.warnings)?,
                "maxRunningApps" => queue.max_running = Some(count(field)?),
                "maxAMShare" => queue.master_share = Some(field.value()?),
                "schedulingPolicy" | "schedulingMode" => queue.discipline = Some(discipline(field)?),
                "minSharePreemptionTimeout" => queue.min_share_timeout = seconds(field)?,
                "fairSharePreemptionTimeout" => queue.fair_share_timeout = seconds(field)?,
                "fairSharePreemptionThreshold" => queue.fair_share_threshold = Some(field.value()?),
                "allowPreemptionFrom" => queue.spared = !field.text().eq_ignore_ascii_case("true"),
                "reservation" => {
                    queue.is_parent = true;
                    queue.warnings.push("it is kept for the reservation system, which is not modelled".to_owned());
                }
                "aclSubmitApps" if path == "root" && field.text() != "*" => {
                    queue.warnings.push("<aclSubmitApps> is not modelled: here any user may submit".to_owned());
                }
                name if name.starts_with("acl") => {}
                _ => queue.warnings.push(ignored(field)),
            }
        }
        element.children().filter(is_child).try_for_each(|child| self.child(child, &path))
    }
}

fn ignored(element: Element) -> String {
    format!("Hadoop ignores <{}>, on line {} of the allocation file", element.name(), element.line())
}

/// A negative limit admits nothing.
fn count(element: Element) -> Result<u32, InputError> {
    Ok(element.value::<i32>()?.max(0) as u32)
}

fn seconds(element: Element) -> Result<Option<Time>, InputError> {
    let seconds = element.parse("a whole number of seconds", |text| text.parse::<i64>().ok())?;
    Ok(Some(Time::from_secs(seconds.max(0) as u64)))
}

fn amount(element: Element, missing: Resource) -> Result<Amount, InputError> {
    element.parse("`4096 mb, 2 vcores`, `memory-mb=4096, vcores=2` or `50%`", |text| Amount::read(text, missing))
}

fn fixed(element: Element, missing: Resource, warnings: &mut Vec<String>) -> Result<Option<Resource>, InputError> {
    if let Amount::Fixed(amount) = amount(element, missing)? {
        return Ok(Some(amount));
    }
    warnings.push(format!("{}, because it is a percentage", ignored(element)));
    Ok(None)
}

fn discipline(element: Element) -> Result<Discipline, InputError> {
    element.parse("fair, drf or fifo", |text| match text.to_ascii_lowercase().rsplit('.').next()? {
        "fair" | "fairsharepolicy" => Some(Discipline::Fair),
        "drf" | "dominantresourcefairnesspolicy" => Some(Discipline::Drf),
        "fifo" | "fifopolicy" => Some(Discipline::Fifo),
        _ => None,
    })
}
