//! Moves, keys, bounds and the names of tasks, to and from messages. What comes in is checked.

use deepmate_board::{Board, Key, Move, Position, Rules};
use deepmate_model::{Distance, Interval, MAX_MATE, NEVER};
use deepmate_scheduler::{PositionId, TaskId, TaskKind};

use crate::{BadMessage, Result, pb};

// Each in the order of its enum in the messages.
pub(crate) const BOARDS: [Board; 2] = [Board::Standard, Board::Mini];
pub(crate) const RULES: [Rules; 2] = [Rules::Problem, Rules::Game];
const KINDS: [TaskKind; 8] = {
    use TaskKind::*;
    [Prove, Line, Proof, Root, Recheck, Solve, Review, Refute]
};

pub fn task_to(TaskId { position, node, kind, depth }: TaskId) -> pb::TaskId {
    let (job, index) = (position.job, position.index);
    pb::TaskId { job, index, node: key_to(node), kind: kind as i32, depth: depth.into() }
}

pub fn task_from(message: &pb::TaskId) -> Result<TaskId> {
    Ok(TaskId {
        position: PositionId { job: message.job, index: message.index },
        node: key_from(&message.node)?,
        kind: named(&KINDS, message.kind)?,
        depth: distance_from(message.depth)?,
    })
}

pub(crate) fn lines_to(start: &Position, lines: &[Vec<Move>]) -> Vec<pb::Moves> {
    lines.iter().map(|line| pb::Moves { moves: start.uci_line(line) }).collect()
}

/// Legal moves. In a series, one side may move again and again.
pub(crate) fn line_from(start: &Position, moves: &[String], is_series: bool) -> Result<Vec<Move>> {
    let mut position = *start;
    let read = |text: &String| {
        if is_series && position.parse_move(text).is_err() && !position.is_check() {
            position = position.pass();
        }
        move_from(&position, text).inspect(|&m| position = position.play(m))
    };
    moves.iter().map(read).collect()
}

pub(crate) fn lines_from(
    start: &Position,
    lines: &[pb::Moves],
    is_series: bool,
) -> Result<Vec<Vec<Move>>> {
    lines.iter().map(|line| line_from(start, &line.moves, is_series)).collect()
}

pub fn move_from(position: &Position, text: &str) -> Result<Move> {
    position.parse_move(text).map_err(BadMessage::new)
}

pub fn interval_to(interval: Interval) -> Option<pb::Interval> {
    let finite = |distance: Distance| (distance != NEVER).then_some(distance.into());
    Some(pb::Interval { at_least: finite(interval.at_least), at_most: finite(interval.at_most) })
}

pub fn interval_from(message: Option<pb::Interval>) -> Result<Interval> {
    let message = message.ok_or_else(|| BadMessage::new("an interval is missing"))?;
    let bound = |bound: Option<u32>| bound.map_or(Ok(NEVER), distance_from);
    let interval =
        Interval { at_least: bound(message.at_least)?, at_most: bound(message.at_most)? };
    interval.merge(Interval::UNKNOWN).map_err(|_| BadMessage::new("an interval is empty"))
}

pub(crate) fn distance_from(number: u32) -> Result<Distance> {
    let distance = Distance::try_from(number).ok().filter(|&distance| distance <= 4 * MAX_MATE);
    distance.ok_or_else(|| BadMessage::new(format!("{number} is no mate's distance")))
}

/// The number of an enum's value, by its place among `all`.
pub(crate) fn number<T: PartialEq>(all: &[T], value: T) -> i32 {
    all.iter().position(|it| *it == value).unwrap_or(0) as i32
}

pub(crate) fn named<T: Copy>(all: &[T], number: i32) -> Result<T> {
    let unknown = || BadMessage::new(format!("{number} is no value of its enum"));
    all.get(number as usize).copied().ok_or_else(unknown)
}

pub(crate) fn records<const BYTES: usize>(packed: &[u8]) -> Result<&[[u8; BYTES]]> {
    match packed.as_chunks() {
        (records, []) => Ok(records),
        _ => Err(BadMessage::new("a packed record is cut short")),
    }
}

pub(crate) fn word(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([bytes[at], bytes[at + 1]])
}

pub(crate) fn key_to(key: Key) -> Vec<u8> {
    key.0.to_le_bytes().into()
}

pub(crate) fn key_from(bytes: &[u8]) -> Result<Key> {
    let bytes = bytes.try_into().map_err(|_| BadMessage::new("a key must have 16 bytes"))?;
    Ok(Key(u128::from_le_bytes(bytes)))
}
