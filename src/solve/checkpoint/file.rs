//! The checkpoint file: a line with the format's name and version, a protobuf message, and the
//! CRC-32 of both.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result, bail, ensure};
use deepmate_proto::pb;
use prost::Message;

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
}

/// `None` if there is no such file yet, or an empty one as `mktemp` makes.
pub fn read(path: &Path) -> Result<Option<Contents>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
        Ok(bytes) if bytes.is_empty() => return Ok(None),
        bytes => bytes?,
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

/// A kill at any moment leaves the old file or the new one.
pub fn write(path: &Path, contents: &Contents) -> Result<()> {
    let mut bytes = format!("{MAGIC}{VERSION}\n").into_bytes();
    contents.encode(&mut bytes)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().context("it is a folder")?)?;
    file.write_all(&bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
