//! From a file's bytes to UTF-8 or Latin-1: unpacks gzip and Zstandard, and transcodes UTF-16.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

pub type Bytes = Box<dyn Read + Send>;

/// The most that `zstd --long` takes.
const LARGEST_WINDOW_LOG: u32 = if usize::BITS == 64 { 31 } else { 30 };

pub fn unpack(source: Bytes) -> io::Result<Bytes> {
    let (magic, source) = peek(source)?;
    let plain: Bytes = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(Gzip(Some(GzDecoder::new(BufReader::new(source))))),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            let mut decoder = zstd::Decoder::new(source)?;
            decoder.window_log_max(LARGEST_WINDOW_LOG)?;
            Box::new(decoder)
        }
        _ => source,
    };
    let (start, plain) = peek(plain)?;
    if let Some(kind) = super::foreign::by_signature(&start) {
        return Err(io::Error::other(format!("this is {kind}, not text, .gz or .zst")));
    }
    let without_mark = match start[..] {
        [1..=255, 0, 1..=255, 0] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, 0, 1..=255] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(decoder.encoding(without_mark).utf8_passthru(true).strip_bom(true).build(plain)))
}

/// The first four bytes, and the whole stream again.
fn peek(mut source: Bytes) -> io::Result<(Vec<u8>, Bytes)> {
    let mut start = Vec::new();
    source.by_ref().take(4).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(source))))
}

/// One member after the other. Tapes and block devices pad them with zeros, which gzip skips and
/// the library's `MultiGzDecoder` does not.
struct Gzip(Option<GzDecoder<BufReader<Bytes>>>);

impl Read for Gzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let source = member.get_mut();
            while source.fill_buf()?.first() == Some(&0) {
                source.consume(1);
            }
            let has_more = !source.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|end| GzDecoder::new(end.into_inner()));
        }
        Ok(0)
    }
}
