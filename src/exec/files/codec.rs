//! Hadoop's compression codecs.

use std::io::{self, Read, Write};
use std::path::Path;

use bzip2::read::MultiBzDecoder;
use bzip2::write::BzEncoder;
use flate2::read::{MultiGzDecoder, ZlibDecoder};
use flate2::write::{GzEncoder, ZlibEncoder};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Deflate,
    Gzip,
    Bzip2,
}

impl Codec {
    pub fn named(class: &str) -> Option<Codec> {
        match class.trim().strip_prefix("org.apache.hadoop.io.compress.")? {
            "DefaultCodec" | "DeflateCodec" => Some(Codec::Deflate),
            "GzipCodec" => Some(Codec::Gzip),
            "BZip2Codec" => Some(Codec::Bzip2),
            _ => None,
        }
    }

    /// The codec that a file's name asks for. An error is one that Hadoop has and yarnlab lacks.
    pub fn of_file(path: &Path) -> io::Result<Option<Codec>> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("deflate") => Ok(Some(Codec::Deflate)),
            Some("gz") => Ok(Some(Codec::Gzip)),
            Some("bz2") => Ok(Some(Codec::Bzip2)),
            Some("snappy" | "lz4" | "zst") => Err(io::Error::other("only .gz, .bz2 and .deflate can be decompressed")),
            _ => Ok(None),
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Codec::Deflate => ".deflate",
            Codec::Gzip => ".gz",
            Codec::Bzip2 => ".bz2",
        }
    }

    pub fn decoder<'a>(self, input: impl Read + Send + 'a) -> Box<dyn Read + Send + 'a> {
        match self {
            Codec::Deflate => Box::new(ZlibDecoder::new(input)),
            Codec::Gzip => Box::new(MultiGzDecoder::new(input)),
            Codec::Bzip2 => Box::new(MultiBzDecoder::new(input)),
        }
    }
}

/// Compresses, or not, what is written to `W`.
pub enum Encoder<W: Write> {
    Plain(W),
    Deflate(ZlibEncoder<W>),
    Gzip(GzEncoder<W>),
    Bzip2(BzEncoder<W>),
}

impl<W: Write> Encoder<W> {
    pub fn new(codec: Option<Codec>, out: W) -> Encoder<W> {
        match codec {
            None => Encoder::Plain(out),
            Some(Codec::Deflate) => Encoder::Deflate(ZlibEncoder::new(out, Default::default())),
            Some(Codec::Gzip) => Encoder::Gzip(GzEncoder::new(out, Default::default())),
            Some(Codec::Bzip2) => Encoder::Bzip2(BzEncoder::new(out, bzip2::Compression::best())),
        }
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Encoder::Plain(out) => out.write_all(bytes),
            Encoder::Deflate(out) => out.write_all(bytes),
            Encoder::Gzip(out) => out.write_all(bytes),
            Encoder::Bzip2(out) => out.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<W> {
        match self {
            Encoder::Plain(out) => Ok(out),
            Encoder::Deflate(out) => out.finish(),
            Encoder::Gzip(out) => out.finish(),
            Encoder::Bzip2(out) => out.finish(),
        }
    }
}
