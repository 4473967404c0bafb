//! A job as its author sees it: the traits to implement, the definition, and programs that plan jobs.

mod arguments;
mod by_name;
mod definition;
mod key_fields;
mod no_effect;
mod program;
mod traits;

pub use arguments::{Arguments, Inputs, Invocation, ScenarioFields};
pub(super) use by_name::comparator;
pub use by_name::{input_format, output_format, partitioner};
pub use definition::{Api, JobDefinition, Shipped};
pub use key_fields::{KeyFieldComparator, KeyFieldPartitioner};
pub use program::{Plan, Program, Programs};
pub use traits::{Comparator, Decreasing, Fold, HashPartitioner, Identity, Mapper, Partitioner, Reducer, Sum};
