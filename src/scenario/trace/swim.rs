//! SWIM traces: one job a line, known by its sizes.

use super::input::Input;
use super::{TracedJob, Work};
use crate::conf::InputError;
use crate::engine::Time;

const COLUMNS: [&str; 6] = ["name", "submit", "gap", "input", "shuffle", "output"];
const LAYOUT: &str = "a SWIM line has a name, seconds to submit and since the last job, and bytes of input, shuffle and \
                      output, with tabs between them";

pub(super) fn read(input: &mut Input, warnings: &mut Vec<InputError>) -> Result<Vec<TracedJob>, InputError> {
    let mut jobs = Vec::new();
    let mut headers = 0;
    while let Some(line) = input.next_line()? {
        let separator = ['\t', ';', ','].into_iter().find(|&mark| line.trim().contains(mark)).unwrap_or(' ');
        let fields = line.trim().split(separator).map(|field| field.trim().trim_matches('"'));
        let fields: Vec<&str> = fields.filter(|field| separator != ' ' || !field.is_empty()).collect();
        if fields.iter().all(|field| field.is_empty()) || line.starts_with('#') {
            continue;
        }
        if jobs.is_empty() && headers < 3 && is_header(&fields) {
            check_order(&fields, input)?;
            warnings.push(input.error("this line is taken for a header, and skipped", LAYOUT));
            headers += 1;
            continue;
        }
        if fields.len() < COLUMNS.len() {
            return Err(input.error(format!("this line has {} of the {} fields", fields.len(), COLUMNS.len()), LAYOUT));
        }
        if ["total", "totals", "sum"].contains(&fields[0].to_lowercase().as_str()) {
            return Err(input.error("this line looks like a sum, and no job", "remove it, or rename the job"));
        }
        // Only the paths of input and output may follow.
        if fields[COLUMNS.len()..].iter().any(|extra| extra.parse::<u64>().is_ok()) {
            return Err(input.error(format!("this line has more than {} numbers", COLUMNS.len() - 1), LAYOUT));
        }
        let number = |column: usize| {
            let is_fit = |number: &f64| {
                if column < 3 {
                    (0.0..1e11).contains(number)
                } else {
                    (0.0..1e18).contains(number) && number.fract() == 0.0
                }
            };
            let wrong =
                || input.error(format!("the {} field cannot be `{:.80}`", COLUMNS[column], fields[column]), LAYOUT);
            fields[column].parse().ok().filter(is_fit).ok_or_else(wrong)
        };
        let (submit, _gap) = (number(1)?, number(2)?);
        let work = Work::Bytes { input: number(3)? as u64, shuffle: number(4)? as u64, output: number(5)? as u64 };
        jobs.push(TracedJob::new(fields[0].to_owned(), Time::from_secs_f64(submit), work));
        input.admit(1, 0)?;
    }
    Ok(jobs)
}

/// A title may have a year and a count in it, but a record, even a damaged one, has a number after its name.
fn is_header(fields: &[&str]) -> bool {
    let is_number = |word: &&str| word.parse::<f64>().is_ok();
    let numbers = fields.iter().flat_map(|field| field.split([' ', '|'])).filter(is_number).count();
    numbers <= 2 && !fields.get(1).is_some_and(is_number)
}

/// Refuses a header that shows the columns in another order.
fn check_order(names: &[&str], input: &Input) -> Result<(), InputError> {
    let place = |word: &str| names.iter().position(|name| name.to_lowercase().contains(word));
    match [place("input"), place("shuffle"), place("output")] {
        [Some(3), Some(4), Some(5)] => Ok(()),
        [Some(_), Some(_), Some(_)] if names.len() >= COLUMNS.len() => {
            Err(input.error("the columns are in another order", LAYOUT))
        }
        _ => Ok(()),
    }
}
