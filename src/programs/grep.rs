//! Counts the matches of a pattern, then sorts them by count. Models `Grep`.

use std::sync::Arc;

use super::pattern::Pattern;
use crate::exec::{
    Class, Context, Datum, Decreasing, Failure, Inputs, Invocation, Mapper, Plan, SequenceInput, SequenceOutput, Sum,
    TaskResult, UsageError,
};

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("grep <in> <out> <regex> [<group>]")?;
    let search = arguments.job_with_paths("grep-search", Inputs::List)?;
    let pattern: String = arguments.required("the regular expression")?;
    let matches = Matches::new(&pattern, arguments.optional("the group")?.unwrap_or(0))?;
    let output = search.output().map(ToOwned::to_owned).unwrap_or_default();
    let counts = output.with_file_name(format!("grep-temp-{}", output.file_name().unwrap_or_default().display()));

    let search =
        search.with_mapper(matches).with_fold(Sum::<i64>::default()).with_output_classes(Class::Text, Class::Long);
    let search = search.with_output_format(Arc::new(SequenceOutput)).with_temporary_output(&counts);
    let sort = arguments.job("grep-sort").with_input(counts).with_input_format(Arc::new(SequenceInput::Typed));
    let sort = sort.with_mapper(swap).with_sort_order(Arc::new(Decreasing)).with_reduces(1).with_output(output);
    arguments.finish(Plan::from(search.pure()).then(sort.pure()))
}

/// Writes each match with a count of one. Models `RegexMapper`.
#[derive(Clone)]
pub struct Matches {
    pattern: Pattern,
    group: usize,
}

impl Matches {
    pub fn new(pattern: &str, group: u32) -> Result<Matches, UsageError> {
        Ok(Matches { pattern: Pattern::new(pattern)?, group: group as usize })
    }
}

impl Mapper for Matches {
    fn map(&mut self, _offset: Datum, line: Datum, context: &mut Context) -> TaskResult {
        let text = line.expect_text()?.text();
        self.pattern.each_match(&text, self.group, |found| {
            let found =
                found.ok_or_else(|| Failure::new(format!("No group {} in a match of the pattern", self.group)))?;
            context.write(&text[found], 1_i64)
        })
    }
}

/// Models `InverseMapper`.
pub fn swap(key: Datum, value: Datum, context: &mut Context) -> TaskResult {
    context.write(value, key)
}
