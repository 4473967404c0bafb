//! The ways that scheduler files write an amount of resources.

use crate::terms::Resource;

/// More than any cluster has, yet safe to add up.
pub(super) const UNBOUNDED: Resource = Resource::new(1 << 48, 1 << 48);

/// A part of a resource, or a percentage of the cluster's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Amount {
    Fixed(Resource),
    /// Shares of memory and of vcores, from 0 to 1.
    Share(f64, f64),
}

impl Amount {
    pub fn of(self, total: Resource) -> Resource {
        match self {
            Amount::Fixed(amount) => amount,
            Amount::Share(memory, vcores) => {
                Resource::new((total.memory_mb as f64 * memory) as i64, (total.vcores as f64 * vcores) as i64)
            }
        }
    }

    /// Reads `4096 mb, 2 vcores`, `50%`, `50% memory, 25% cpu`, `memory-mb=4096, vcores=2` or `memory-mb=50%`.
    /// A part that the last two forms leave out is that of `missing`, or 100%.
    pub fn read(text: &str, missing: Resource) -> Option<Amount> {
        let text = text.trim().to_ascii_lowercase();
        match (text.contains('='), text.contains('%')) {
            (true, false) => named_resource(&text, missing).map(Amount::Fixed),
            (true, true) => {
                let [memory, vcores] = named_parts(&text)?.map(|part| part.map_or(Some(1.0), percentage));
                Some(Amount::Share(memory?, vcores?))
            }
            (false, true) if !text.contains(',') => percentage(&text).map(|share| Amount::Share(share, share)),
            (false, true) => {
                let share = |unit| text.split(',').find_map(|part| percentage(part.trim().strip_suffix(unit)?));
                Some(Amount::Share(share("memory")?, share("cpu")?))
            }
            (false, false) => {
                Some(Amount::Fixed(Resource::new(number_before(&text, "mb")?, number_before(&text, "vcores")?)))
            }
        }
    }
}

/// Reads `memory=8Gi,vcores=8`.
pub(super) fn named_resource(text: &str, missing: Resource) -> Option<Resource> {
    let [memory, vcores] = named_parts(text)?;
    Some(Resource::new(memory.map_or(Some(missing.memory_mb), megabytes)?, vcores.map_or(Some(missing.vcores), count)?))
}

/// The values of memory and of vcores in a list of `name=value`. Other types of resource, such as GPUs, are passed over.
pub(super) fn named_parts(text: &str) -> Option<[Option<&str>; 2]> {
    let mut parts = [None, None];
    for part in text.split(',') {
        let (name, value) = part.split_once('=')?;
        match name.trim() {
            "memory" | "memory-mb" => parts[0] = Some(value.trim()),
            "vcores" => parts[1] = Some(value.trim()),
            other if other.contains('/') => {}
            _ => return None,
        }
    }
    Some(parts)
}

/// Reads megabytes, or a number with one of YARN's units: `4Gi`, `512M`.
pub(super) fn megabytes(text: &str) -> Option<i64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let (prefix, base) = unit.trim().strip_suffix('i').map_or((unit.trim(), 1000_i128), |prefix| (prefix, 1024));
    if unit.is_empty() {
        return count(number);
    }
    let power = ["k", "m", "g", "t", "p"].iter().position(|&known| known == prefix)?;
    Some(((i128::from(count(number)?) * base.pow(power as u32 + 1)) >> 20).min(UNBOUNDED.memory_mb.into()) as i64)
}

fn count(text: &str) -> Option<i64> {
    text.parse::<u64>().ok().map(|count| count.min(UNBOUNDED.memory_mb as u64) as i64)
}

fn percentage(text: &str) -> Option<f64> {
    let percent: f64 = text.trim().strip_suffix('%')?.trim().parse().ok()?;
    (0.0..=1e6).contains(&percent).then_some(percent / 100.0)
}

/// The whole part of the number that stands before `unit`.
fn number_before(text: &str, unit: &str) -> Option<i64> {
    let before = text.split_once(unit)?.0.trim_end();
    let number = before.rsplit(|c: char| c == ',' || c.is_whitespace() || c.is_alphabetic()).next()?;
    // `1,024 mb` must not be read as 24.
    let grouped =
        before[..before.len() - number.len()].strip_suffix(',').is_some_and(|rest| rest.ends_with(char::is_numeric));
    count(number.split('.').next()?).filter(|_| !grouped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_amount_is_read() {
        let read = |text| Amount::read(text, Resource::new(7, 7)).map(|amount| amount.of(Resource::new(1000, 100)));
        for (text, memory, vcores) in [
            ("4096 mb, 2 vcores", 4096, 2),
            ("512mb,1vcores", 512, 1),
            ("2 VCores 1024.5 MB", 1024, 2),
            ("vcores=2,memory-mb=8192", 8192, 2),
            ("memory-mb=4Gi, yarn.io/gpu=1", 4096, 7),
            ("75.0%", 750, 75),
            ("30% cpu, 55% memory", 550, 30),
            ("memory-mb=50.0%", 500, 100),
        ] {
            assert_eq!(read(text), Some(Resource::new(memory, vcores)), "{text}");
        }
        for text in ["", "4096 mb", "4 gb, 2 vcores", "-1 mb, 2 vcores", "1,024 mb, 1 vcores", "ram=1", "50% memory"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
