//! Moves, keys, bounds and the names of tasks, to and from messages. What comes in is checked.

use deepmate_board::{Board, Key, Move, Position, Rules};
use deepmate_model::{Distance, Interval, MAX_MATE, NEVER};
use deepmate_scheduler::{PositionId, TaskId, TaskKind};

use crate::{BadMessage, pb};

/// In the order of `pb::Kind`.
const KINDS: [TaskKind; 8] = {
    use TaskKind::*;
    [Prove, Find, Line, Proof, Root, Recheck, Solve, Review]
};

pub fn task_to(TaskId { position, node, kind, depth }: TaskId) -> pb::TaskId {
    let (job, index) = (position.job, position.index);
    pb::TaskId { job, index, node: key_to(node), kind: kind as i32, depth: depth.into() }
}

pub fn task_from(message: &pb::TaskId) -> Result<TaskId, BadMessage> {
    let kind = usize::try_from(message.kind).ok().and_then(|kind| KINDS.get(kind));
    Ok(TaskId {
        position: PositionId { job: message.job, index: message.index },
        node: key_from(&message.node)?,
        kind: *kind.ok_or_else(|| BadMessage::new("a task is of an unknown kind"))?,
        depth: distance_from(message.depth)?,
    })
}

pub(crate) fn lines_to(start: &Position, lines: &[Vec<Move>]) -> Vec<pb::Moves> {
    lines.iter().map(|line| pb::Moves { moves: start.uci_line(line) }).collect()
}

/// Legal moves. In a series, one side may move again and again.
pub(crate) fn line_from(
    start: &Position,
    moves: &[String],
    is_series: bool,
) -> Result<Vec<Move>, BadMessage> {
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
) -> Result<Vec<Vec<Move>>, BadMessage> {
    lines.iter().map(|line| line_from(start, &line.moves, is_series)).collect()
}

pub fn move_from(position: &Position, text: &str) -> Result<Move, BadMessage> {
    position.parse_move(text).map_err(BadMessage::new)
}

pub fn interval_to(interval: Interval) -> Option<pb::Interval> {
    let finite = |distance: Distance| (distance != NEVER).then_some(distance.into());
    Some(pb::Interval { at_least: finite(interval.at_least), at_most: finite(interval.at_most) })
}

pub fn interval_from(message: Option<pb::Interval>) -> Result<Interval, BadMessage> {
    let message = message.ok_or_else(|| BadMessage::new("an interval is missing"))?;
    let bound = |bound: Option<u32>| bound.map_or(Ok(NEVER), distance_from);
    let interval =
        Interval { at_least: bound(message.at_least)?, at_most: bound(message.at_most)? };
    interval.merge(Interval::UNKNOWN).map_err(|_| BadMessage::new("an interval is empty"))
}

pub(crate) fn distance_from(number: u32) -> Result<Distance, BadMessage> {
    let distance = Distance::try_from(number).ok().filter(|&distance| distance <= 4 * MAX_MATE);
    distance.ok_or_else(|| BadMessage::new(format!("{number} is no mate's distance")))
}

pub(crate) fn board_to(board: Board) -> i32 {
    match board {
        Board::Standard => pb::Board::Standard.into(),
        Board::Mini => pb::Board::Board3x3.into(),
    }
}

pub(crate) fn board_from(number: i32) -> Result<Board, BadMessage> {
    Ok(match pb::Board::try_from(number).map_err(BadMessage::new)? {
        pb::Board::Standard => Board::Standard,
        pb::Board::Board3x3 => Board::Mini,
    })
}

pub(crate) fn rules_to(rules: Rules) -> i32 {
    match rules {
        Rules::Problem => pb::Rules::Problem.into(),
        Rules::Game => pb::Rules::Game.into(),
    }
}

pub(crate) fn rules_from(number: i32) -> Result<Rules, BadMessage> {
    Ok(match pb::Rules::try_from(number).map_err(BadMessage::new)? {
        pb::Rules::Problem => Rules::Problem,
        pb::Rules::Game => Rules::Game,
    })
}

pub(crate) fn records<const BYTES: usize>(packed: &[u8]) -> Result<&[[u8; BYTES]], BadMessage> {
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

pub(crate) fn key_from(bytes: &[u8]) -> Result<Key, BadMessage> {
    let bytes = bytes.try_into().map_err(|_| BadMessage::new("a key must have 16 bytes"))?;
    Ok(Key(u128::from_le_bytes(bytes)))
}
