//! From a file's bytes to text: unpacking gzip and Zstandard, and decoding.

use std::{
    io::{self, Cursor, Read},
    str::FromStr,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub type Bytes = Box<dyn Read + Send>;

/// The most that `zstd --long` takes.
const LARGEST_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

/// Of text that has no byte-order mark. It is parsed from its label, and is UTF-8 by default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoding(Option<&'static encoding_rs::Encoding>);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Encoding, String> {
        // Python's programmers write `utf_8` and `latin-1`.
        let spellings = [label.into(), label.replace('_', "-"), label.replace(['-', '_'], "")];
        let find = |it: &String| encoding_rs::Encoding::for_label_no_replacement(it.as_bytes());
        let advice = "use a label such as utf-8, utf-16le, windows-1251, latin1 or shift_jis";
        spellings.iter().find_map(find).map(Some).map(Encoding).ok_or_else(|| advice.into())
    }
}

impl Encoding {
    /// The text in UTF-8, with U+FFFD for bytes that do not decode.
    pub fn decode<R: Read>(self, source: R) -> impl Read + use<R> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder
            .encoding(self.0.or(Some(encoding_rs::UTF_8)))
            .bom_override(true)
            .strip_bom(true)
            .build(source)
    }
}

/// The content of a file that may be compressed.
pub fn unpack(source: impl Read + Send + 'static) -> io::Result<Bytes> {
    let (magic, source) = peek(Box::new(source))?;
    let plain: Bytes = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(source)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(source)?;
            decoder.window_log_max(LARGEST_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => source,
    };
    let (start, plain) = peek(plain)?;
    match super::foreign::by_signature(&start) {
        Some(kind) => Err(io::Error::other(format!("this is {kind}, not text, .gz or .zst"))),
        None => Ok(plain),
    }
}

/// The first four bytes, and the whole stream again.
fn peek(mut source: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}
