//! The checkpoint file: a line with the format's name and version, a protobuf message, and the
//! CRC-32 of both.

use deepmate_model::{Problem, SOLVER_VERSION};
use deepmate_proto::{pb, problem::problem_to};
use prost::Message;

pub const MAGIC: &str = "deepmate-checkpoint ";
const VERSION: u32 = 2;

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
    /// Since format 2: an answer with the test of a moremover, and all that this test was asked.
    #[prost(message, tag = 10)]
    pub test: Option<pb::Answer>,
    #[prost(message, tag = 11)]
    pub tested: Option<pb::Problem>,
    /// Forecasts go by it.
    #[prost(message, tag = 15)]
    pub load: Option<pb::Load>,
    /// Encoded `pb::Examples`: what the guide was learning from, for the same side as `at_least`.
    #[prost(bytes = "vec", tag = 20)]
    pub examples: Vec<u8>,
}

impl Contents {
    pub fn new(problem: &Problem) -> Contents {
        let problem = Some(problem_to(problem));
        Contents { solver_version: SOLVER_VERSION, problem, ..Contents::default() }
    }
}

pub fn read(bytes: &[u8]) -> Result<Contents, String> {
    let end = bytes.iter().position(|&byte| byte == b'\n').unwrap_or(0);
    let version = str::from_utf8(&bytes[..end]).ok().and_then(|line| line.strip_prefix(MAGIC));
    let version: u32 = version.and_then(|it| it.parse().ok()).ok_or("it is not a checkpoint")?;
    if version > VERSION {
        let advice = format!("this release reads up to {VERSION}: upgrade deepmate");
        return Err(format!("it has format {version}, and {advice}"));
    }
    let (body, &sum) = bytes.split_last_chunk().ok_or("it is damaged")?;
    let is_whole = body.len() > end && crc32fast::hash(body) == u32::from_le_bytes(sum);
    let message = is_whole.then(|| &body[end + 1..]).ok_or("it is damaged")?;
    Contents::decode(message).map_err(|error| error.to_string())
}

pub fn write(contents: &Contents) -> Vec<u8> {
    let mut bytes = [format!("{MAGIC}{VERSION}\n").into_bytes(), contents.encode_to_vec()].concat();
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}
