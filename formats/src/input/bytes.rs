//! From a file's bytes to UTF-8 or Latin-1: unpacks gzip and Zstandard, and transcodes UTF-16.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

pub type Bytes = Box<dyn Read + Send>;

pub fn unpack(source: Bytes) -> io::Result<Bytes> {
    let refuse = |kind| Err(io::Error::other(format!("this is {kind}, not text, .gz or .zst")));
    let (magic, source) = peek(source)?;
    let plain: Bytes = match magic[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(source)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(Zstd { source: BufReader::new(source), frame: FrameDecoder::new() })
        }
        [b'P', b'K', 3, 4] => return refuse("a zip archive or a spreadsheet"),
        [b'B', b'Z', b'h', b'1'..=b'9'] => return refuse("a bzip2 file"),
        [0xfd, b'7', b'z', b'X'] => return refuse("an xz file"),
        _ => source,
    };
    let (start, plain) = peek(plain)?;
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

/// Any number of frames, skippable ones among them; the library reads only one.
struct Zstd {
    source: BufReader<Bytes>,
    frame: FrameDecoder,
}

impl Zstd {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let skipped =
                    io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                if skipped == u64::from(length) { Ok(()) } else { Err(damaged("it is cut short")) }
            }
            other => other.map_err(damaged),
        }
    }
}

impl Read for Zstd {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                if let Err(cause) = self.frame.decode_blocks(&mut self.source, one_block) {
                    let is_at_end = self.source.fill_buf()?.is_empty();
                    return Err(if is_at_end {
                        damaged("it is cut short")
                    } else {
                        damaged(cause)
                    });
                }
                continue;
            }
            let stored = self.frame.get_checksum_from_data();
            if stored.is_some() && stored != self.frame.get_calculated_checksum() {
                return Err(damaged("its checksum is wrong"));
            }
            if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame.read(buffer)
    }
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the Zstandard data is damaged: {cause}"))
}
