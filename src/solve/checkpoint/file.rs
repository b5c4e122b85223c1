//! The checkpoint file: a line with the format's name and version, a protobuf message, and the
//! CRC-32 of both.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, bail, ensure};
use deepmate_proto::pb;
use prost::Message;

use crate::disk;

const MAGIC: &str = "deepmate-checkpoint ";
const VERSION: u32 = 1;

#[derive(Clone, PartialEq, Message)]
pub struct Contents {
    /// Keys and bounds are of use to this solver version only.
    #[prost(uint32, tag = 1)]
    pub solver_version: u32,
    /// With no limit, since bounds hold under any.
    #[prost(message, tag = 2)]
    pub problem: Option<pb::Problem>,
    /// Whether `at_least` and `proof` are of the opponent's mate.
    #[prost(bool, tag = 3)]
    pub is_mated: bool,
    #[prost(uint32, tag = 4)]
    pub at_least: u32,
    /// Of the best mate.
    #[prost(message, tag = 5)]
    pub proof: Option<pb::Steps>,
    #[prost(message, tag = 6)]
    pub bounds: Option<pb::Bounds>,
    #[prost(message, repeated, tag = 7)]
    pub history: Vec<pb::Sample>,
    #[prost(uint64, tag = 8)]
    pub elapsed_us: u64,
    /// The best mate with its line. A proof may be missing, or take long to get a line out of.
    #[prost(message, tag = 9)]
    pub mate: Option<pb::Answer>,
}

/// `None` for an empty file, which is new or comes from `mktemp`.
pub fn read(mut file: &File) -> Result<Option<Contents>> {
    ensure!(file.metadata()?.is_file(), "it is not a file");
    let mut bytes = Vec::new();
    // Something else may be very large.
    file.take(MAGIC.len() as u64).read_to_end(&mut bytes)?;
    match bytes.as_slice() {
        [] => return Ok(None),
        start if start == MAGIC.as_bytes() => file.read_to_end(&mut bytes)?,
        _ => bail!("it is not a checkpoint"),
    };
    let end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0);
    let version = str::from_utf8(&bytes[..end]).ok().and_then(|line| line.strip_prefix(MAGIC));
    let version: u32 = version.and_then(|it| it.parse().ok()).context("it is not a checkpoint")?;
    ensure!(
        version <= VERSION,
        "it has format {version}, and this release reads up to {VERSION}: upgrade deepmate"
    );
    match bytes.split_last_chunk() {
        Some((body, &sum))
            if body.len() > end && crc32fast::hash(body) == u32::from_le_bytes(sum) =>
        {
            Ok(Some(Contents::decode(&body[end + 1..])?))
        }
        _ => bail!("it is damaged"),
    }
}

/// A kill at any moment leaves the old file or the new one. Returns the new one, locked.
pub fn write(path: &Path, contents: &Contents) -> Result<File> {
    let mut bytes = format!("{MAGIC}{VERSION}\n").into_bytes();
    contents.encode(&mut bytes)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(disk::replace(path, |file| file.write_all(&bytes))?)
}
