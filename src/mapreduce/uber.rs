//! Whether a job is small enough to run inside its application master.

use super::layout::Layout;
use crate::conf::keys::job;
use crate::terms::TaskKind;

/// Every reason against uber mode, each with its figures and property. Models `JobImpl`'s uber decision.
pub(super) fn reasons_against(layout: &Layout) -> Vec<String> {
    let settings = &layout.settings;
    let mut reasons = Vec::new();
    if !settings.uber {
        reasons.push(format!("not enabled ({} = false)", job::UBER.name()));
    }
    let mut check = |phrase: &str, needs: u64, limit: u64, property: &str| {
        if needs > limit {
            reasons.push(format!("{phrase}: {needs} ({property} = {limit})"));
        }
    };
    let kind = if layout.reduces == 0 { TaskKind::Map } else { TaskKind::Reduce };
    let vcores = settings.map.size.vcores.max(settings.of(kind).size.vcores);
    let memory_mb = settings.map.stated_memory_mb.max(settings.of(kind).stated_memory_mb).max(0);
    check("too many maps", layout.maps.into(), settings.uber_max_maps.into(), job::UBER_MAX_MAPS.name());
    check("too many reduces", layout.reduces.into(), settings.uber_max_reduces.into(), job::UBER_MAX_REDUCES.name());
    check("too much input", layout.input_bytes, settings.uber_max_bytes, job::UBER_MAX_BYTES.name());
    check("too much CPU", vcores as u64, settings.master.vcores as u64, job::AM_VCORES.name());
    check("too much RAM", memory_mb as u64, settings.master.memory_mb as u64, job::AM_MEMORY_MB.name());
    reasons
}
