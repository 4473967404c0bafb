//! Writes SequenceFiles.

use super::{ESCAPE, MAGIC, SYNC_INTERVAL};
use crate::conf::Conf;
use crate::conf::keys::data;
use crate::exec::files::{Codec, Encoder};
use crate::exec::output::{check_classes, output_codec};
use crate::exec::record::vint;
use crate::exec::{Classes, Datum, Failure, OutputFormat, RecordWriter, TaskResult};

/// Hadoop draws its mark at random; ours is fixed, so that runs repeat.
const SYNC: [u8; 16] = 0x9c3e_71d4_a85b_02f6_4de7_b139_c60a_8f52_u128.to_be_bytes();

/// Models `SequenceFileOutputFormat`.
#[derive(Clone, Copy, Debug)]
pub struct SequenceOutput;

impl OutputFormat for SequenceOutput {
    fn writer(&self, conf: &Conf, classes: Classes, out: &mut Vec<u8>) -> TaskResult<Box<dyn RecordWriter>> {
        let (codec, in_blocks) = match (output_codec(conf)?, conf.get(&data::COMPRESSION_TYPE)?.as_str()) {
            (None, _) | (_, "NONE") => (None, false),
            (codec, "RECORD") => (codec, false),
            (codec, "BLOCK") => (codec, true),
            (_, other) => {
                let name = data::COMPRESSION_TYPE.name();
                return Err(conf.error(name, format!("{name} is `{other}`"), "write NONE, RECORD or BLOCK").into());
            }
        };
        out.extend_from_slice(MAGIC);
        vint::write_bytes(classes.0.name().as_bytes(), out);
        vint::write_bytes(classes.1.name().as_bytes(), out);
        out.extend([u8::from(codec.is_some()), u8::from(in_blocks)]);
        if codec.is_some() {
            vint::write_bytes(conf.get(&data::CODEC)?.trim().as_bytes(), out);
        }
        let no_metadata = [0; 4];
        out.extend(no_metadata.iter().chain(&SYNC));
        let block_size = if in_blocks { Some(conf.get(&data::SEQUENCE_BLOCK)? as usize) } else { None };
        Ok(Box::new(Writer {
            classes,
            codec,
            block_size,
            block: Default::default(),
            held: 0,
            since_sync: out.len() as u64,
        }))
    }
}

struct Writer {
    classes: Classes,
    codec: Option<Codec>,
    block_size: Option<usize>,
    /// The sizes of a block's keys, the keys, the sizes of its values, and the values.
    block: [Vec<u8>; 4],
    held: i64,
    since_sync: u64,
}

impl RecordWriter for Writer {
    fn write(&mut self, key: Datum, value: Datum, out: &mut Vec<u8>) -> TaskResult {
        check_classes(self.classes, key, value)?;
        if let Some(block_size) = self.block_size {
            for (datum, column) in [(key, 0), (value, 2)] {
                vint::write(datum.wire_size() as i64, &mut self.block[column]);
                datum.write_wire(&mut self.block[column + 1]);
            }
            self.held += 1;
            return if self.block[1].len() + self.block[3].len() >= block_size { self.finish(out) } else { Ok(()) };
        }
        let mut start = out.len();
        if self.since_sync >= SYNC_INTERVAL {
            out.extend(ESCAPE.iter().chain(&SYNC));
            (start, self.since_sync) = (out.len(), 0);
        }
        out.extend_from_slice(&(key.wire_size() as u64).to_be_bytes());
        key.write_wire(out);
        if self.codec.is_some() {
            value.write_wire(&mut self.block[3]);
            out.append(&mut compress(self.codec, &mut self.block[3])?);
        } else {
            value.write_wire(out);
        }
        let size = out.len() - start;
        out[start..start + 4].copy_from_slice(&(size as u32 - 8).to_be_bytes());
        self.since_sync += size as u64;
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> TaskResult {
        if self.held > 0 {
            out.extend(ESCAPE.iter().chain(&SYNC));
            vint::write(std::mem::take(&mut self.held), out);
            for column in &mut self.block {
                vint::write_bytes(&compress(self.codec, column)?, out);
            }
        }
        Ok(())
    }
}

/// Empties `column`.
fn compress(codec: Option<Codec>, column: &mut Vec<u8>) -> TaskResult<Vec<u8>> {
    let mut encoder = Encoder::new(codec, Vec::new());
    encoder.write(column).map_err(Failure::ours)?;
    column.clear();
    encoder.finish().map_err(Failure::ours)
}
