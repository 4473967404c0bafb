//! Checks that the rows of each file are in order, and the files too, and adds up the rows' checksums.

use std::sync::Arc;

use super::format::Rows;
use crate::conf::keys::data;
use crate::exec::{Class, Context, Datum, Inputs, Invocation, Mapper, Plan, Reducer, TaskResult, UsageError, Values};

pub fn plan(invocation: &Invocation) -> Result<Plan, UsageError> {
    let mut arguments = invocation.arguments("teravalidate <sorted> <report>")?;
    let job = arguments.job_with_paths("TeraValidate", Inputs::One)?.with_input_format(Arc::new(Rows));
    let job = job.with_property(data::SPLIT_MIN.name(), i64::MAX).with_output_classes(Class::Text, Class::Text);
    arguments
        .finish(job.with_mapper(WithinFile::default()).with_reducer(BetweenFiles::default()).with_reduces(1).pure())
}

#[derive(Clone, Default)]
struct WithinFile {
    file: Option<String>,
    last_key: Vec<u8>,
    checksum: u128,
    row: Vec<u8>,
    crc: crc32fast::Hasher,
}

impl Mapper for WithinFile {
    fn map(&mut self, key: Datum, value: Datum, context: &mut Context) -> TaskResult {
        match &self.file {
            None => {
                let file =
                    self.file.insert(context.split().map(|split| split.pieces[0].file.name()).unwrap_or_default());
                context.write(format!("{file}:begin"), key)?;
            }
            Some(file) if key.bytes() < &self.last_key[..] => {
                context.write(
                    "error",
                    format!("misorder in {file} between {} and {}", hex(&self.last_key), hex(key.bytes())),
                )?;
            }
            Some(_) => {}
        }
        key.bytes().clone_into(&mut self.last_key);
        // The checksum is much faster over one piece than over two.
        key.bytes().clone_into(&mut self.row);
        self.row.extend_from_slice(value.bytes());
        let mut crc = self.crc.clone();
        crc.update(&self.row);
        self.checksum += u128::from(crc.finalize());
        Ok(())
    }

    fn cleanup(&mut self, context: &mut Context) -> TaskResult {
        let Some(file) = &self.file else { return Ok(()) };
        context.write(format!("{file}:end"), &self.last_key[..])?;
        context.write("checksum", format!("{:x}", self.checksum))
    }
}

/// Sees the first and the last key of each file, in the order of the files' names.
#[derive(Clone, Default)]
struct BetweenFiles {
    last: Option<(String, Vec<u8>)>,
}

impl Reducer for BetweenFiles {
    fn reduce(&mut self, name: Datum, values: &mut Values, context: &mut Context) -> TaskResult {
        let mut checksum = 0_u128;
        while let Some(value) = values.next_value() {
            match name.bytes() {
                b"error" => context.write(name, value)?,
                b"checksum" => checksum += u128::from_str_radix(&value.text(), 16)?,
                _ => {
                    let (name, key) = (name.text().into_owned(), value.bytes());
                    if let Some((last, last_key)) = self.last.as_ref().filter(|(_, last_key)| key < &last_key[..]) {
                        let places = format!("  file {last} key {}\n  file {name} key {}", hex(last_key), hex(key));
                        context.write("error", format!("bad key partitioning:\n{places}"))?;
                    }
                    self.last = Some((name, key.to_vec()));
                    break;
                }
            }
        }
        if name.bytes() == b"checksum" { context.write(name, format!("{checksum:x}")) } else { Ok(()) }
    }
}

fn hex(key: &[u8]) -> String {
    Datum::new(Class::Bytes, key).text().into_owned()
}
