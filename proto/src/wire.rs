//! The scheduler's messages as they travel to and from workers.

use deepmate_board::{Color, Draws, Key, Move, Position};
use deepmate_model::{MAX_MATE, Node, Strategy, hint::Hint};
use deepmate_scheduler::{
    Assignment, ChildBound, MOST_PROOF_STEPS, Order, PositionId, Report, Searched, Step,
    SurveyDetails, TaskId, TaskKind, TaskResult,
};

pub use crate::bounds::{bounds_from, bounds_to, bounds_to_runs};
use crate::{
    BadMessage,
    convert::{
        board_from, board_to, distance_from, interval_from, interval_to, rules_from, rules_to,
    },
    pb::{self, order::Action, report::Finding as Found},
};

const STEP_BYTES: usize = 20;
const STEPS_PER_MESSAGE: usize = 50_000;

/// In the order of `pb::Kind`.
const KINDS: [TaskKind; 5] =
    [TaskKind::Prove, TaskKind::Find, TaskKind::Line, TaskKind::Proof, TaskKind::Survey];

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

pub fn order_to(order: Order) -> pb::Order {
    let rank = if let Order::Rank(_, rank) = order { Some(rank.into()) } else { None };
    let (id, action) = match order {
        Order::Rank(id, _) => (id, Action::Narrow(MAX_MATE.into())),
        Order::Narrow(id, cap) => (id, Action::Narrow(cap.into())),
        Order::Cancel(id) => (id, Action::Cancel(true)),
        Order::Assign(Assignment { id, node, known, budget, reach, thrift, rates_moves, rank }) => {
            let assignment = pb::Assignment {
                fen: node.position.fen(),
                board: board_to(node.position.board()),
                rules: rules_to(node.draws.rules()),
                white_attacks: node.attacker.is_white(),
                seen_twice: node.draws.seen_twice().iter().copied().map(key_to).collect(),
                exempt: node.exempt,
                known: interval_to(known),
                budget,
                reach: reach.into(),
                thrift,
                rates_moves,
                rank: rank.into(),
            };
            (id, Action::Assign(assignment))
        }
    };
    pb::Order { task: Some(task_to(id)), action: Some(action), rank }
}

pub fn order_from(message: pb::Order) -> Result<Order, BadMessage> {
    let id = task_from(&message.task.unwrap_or_default())?;
    let task = match message.action.ok_or_else(|| BadMessage::new("an order is empty"))? {
        Action::Narrow(cap) => {
            let narrow = Order::Narrow(id, distance_from(cap)?);
            return Ok(message.rank.map_or(narrow, |rank| Order::Rank(id, rank_from(rank))));
        }
        Action::Cancel(_) => return Ok(Order::Cancel(id)),
        Action::Assign(task) => task,
    };
    let seen_twice: Result<Vec<_>, _> = task.seen_twice.iter().map(|key| key_from(key)).collect();
    let node = Node {
        position: Position::from_fen(&task.fen, board_from(task.board)?)
            .map_err(BadMessage::new)?,
        attacker: Color::from_white(task.white_attacks),
        draws: Draws::new(rules_from(task.rules)?, seen_twice?),
        exempt: task.exempt,
    };
    if node.key() != id.node {
        return Err(BadMessage::new(format!("{} is not the position of task {id}", task.fen)));
    }
    let (known, reach) = (interval_from(task.known)?, distance_from(task.reach)?);
    let (budget, thrift, rank) = (task.budget, task.thrift, rank_from(task.rank));
    let rates_moves = task.rates_moves;
    Ok(Order::Assign(Assignment { id, node, known, budget, reach, thrift, rates_moves, rank }))
}

pub fn survey_to(
    task: TaskId,
    SurveyDetails { hint, threads, first_variant }: &SurveyDetails,
) -> pb::SurveyDetails {
    let line = |moves: &Vec<Move>| pb::Line {
        moves: moves.iter().map(|&m| bits(Some(m))).collect(),
        best_play: false,
    };
    let (hint, threads) = (hint.lines.iter().map(line).collect(), *threads as u32);
    pb::SurveyDetails {
        task: Some(task_to(task)),
        hint,
        threads,
        first_variant: *first_variant as u32,
    }
}

pub fn survey_from(message: pb::SurveyDetails) -> Result<(TaskId, SurveyDetails), BadMessage> {
    let line = |line: pb::Line| line.moves.into_iter().map(move_from).collect();
    let lines = message.hint.into_iter().map(line).collect::<Result<_, _>>()?;
    let (threads, first_variant) = (message.threads as usize, message.first_variant as usize);
    let details = SurveyDetails { hint: Hint { lines }, threads, first_variant };
    Ok((task_from(&message.task.unwrap_or_default())?, details))
}

pub fn strategy_to(strategy: &Strategy) -> pb::Steps {
    pb::Steps { packed: steps_to(&strategy.steps().collect::<Vec<_>>()), more: false }
}

pub fn strategy_from(message: &pb::Steps) -> Result<Strategy, BadMessage> {
    let (steps, mut strategy) = (steps_from(&message.packed)?, Strategy::default());
    steps.into_iter().for_each(|(key, m, distance)| strategy.insert(key, m, distance));
    Ok(strategy)
}

fn rank_from(rank: u32) -> u8 {
    rank.try_into().unwrap_or(u8::MAX)
}

/// One message, or several in a row for a large proof.
pub fn report_to(Report { id, nodes, finding }: Report) -> Vec<pb::Report> {
    let message = |finding| pb::Report { task: Some(task_to(id)), nodes, finding };
    let finding = match finding {
        TaskResult::Searched(searched) => Some(Found::Searched(searched_to(searched))),
        TaskResult::Line { moves, is_best_play: best_play } => Some(Found::Line(pb::Line {
            moves: moves.into_iter().map(Some).map(bits).collect(),
            best_play,
        })),
        TaskResult::Proof(steps) => {
            let pieces = steps.chunks(STEPS_PER_MESSAGE).chain(steps.is_empty().then_some(&[][..]));
            let piece = |(place, piece): (usize, &[Step])| {
                let more = (place + 1) * STEPS_PER_MESSAGE < steps.len();
                message(Some(Found::Steps(pb::Steps { packed: steps_to(piece), more })))
            };
            return pieces.enumerate().map(piece).collect();
        }
        TaskResult::ProofTooLarge => Some(Found::ProofTooLarge(true)),
        TaskResult::NoSuchMate => Some(Found::NoSuchMate(true)),
        TaskResult::Nothing => None,
    };
    vec![message(finding)]
}

/// Reads the reports of one stream, and puts the pieces of a proof together.
#[derive(Default)]
pub struct ReportReader {
    steps: Vec<Step>,
}

impl ReportReader {
    /// `None` while more of a proof is to come.
    pub fn read(&mut self, message: pb::Report) -> Result<Option<Report>, BadMessage> {
        let finding = match message.finding {
            Some(Found::Searched(searched)) => TaskResult::Searched(searched_from(searched)?),
            Some(Found::Line(line)) => TaskResult::Line {
                moves: line.moves.into_iter().map(move_from).collect::<Result<_, _>>()?,
                is_best_play: line.best_play,
            },
            Some(Found::Steps(pb::Steps { packed, more })) => {
                self.steps.extend(steps_from(&packed)?);
                if self.steps.len() > MOST_PROOF_STEPS {
                    return Err(BadMessage::new("a proof has too many steps"));
                }
                if more {
                    return Ok(None);
                }
                TaskResult::Proof(std::mem::take(&mut self.steps))
            }
            Some(Found::ProofTooLarge(_)) => TaskResult::ProofTooLarge,
            Some(Found::NoSuchMate(_)) => TaskResult::NoSuchMate,
            None => TaskResult::Nothing,
        };
        let id = task_from(&message.task.unwrap_or_default())?;
        Ok(Some(Report { id, nodes: message.nodes, finding }))
    }
}

fn searched_to(searched: Searched) -> pb::Searched {
    let glimpse = |glimpse: ChildBound| pb::Glimpse {
        first: bits(Some(glimpse.first)),
        second: bits(glimpse.second),
        interval: interval_to(glimpse.interval),
        proof_number: glimpse.proof_number,
        nodes: glimpse.nodes,
    };
    pb::Searched {
        interval: interval_to(searched.interval),
        best: bits(searched.best),
        proof_number: searched.proof_number,
        depth: searched.depth.into(),
        depth_nodes: searched.depth_nodes,
        glimpses: searched.glimpses.into_iter().map(glimpse).collect(),
    }
}

fn searched_from(message: pb::Searched) -> Result<Searched, BadMessage> {
    let glimpse = |glimpse: pb::Glimpse| {
        Ok(ChildBound {
            first: move_from(glimpse.first)?,
            second: Move::from_bits(glimpse.second as u16),
            interval: interval_from(glimpse.interval)?,
            proof_number: glimpse.proof_number,
            nodes: glimpse.nodes,
        })
    };
    Ok(Searched {
        interval: interval_from(message.interval)?,
        best: Move::from_bits(message.best as u16),
        proof_number: message.proof_number,
        depth: distance_from(message.depth)?,
        depth_nodes: message.depth_nodes,
        glimpses: message.glimpses.into_iter().map(glimpse).collect::<Result<_, BadMessage>>()?,
    })
}

fn steps_to(steps: &[Step]) -> Vec<u8> {
    let mut packed = Vec::with_capacity(steps.len() * STEP_BYTES);
    for (key, m, distance) in steps {
        packed.extend_from_slice(&key.0.to_le_bytes());
        packed.extend_from_slice(&m.to_bits().to_le_bytes());
        packed.extend_from_slice(&distance.to_le_bytes());
    }
    packed
}

fn steps_from(packed: &[u8]) -> Result<Vec<Step>, BadMessage> {
    let step = |step: &[u8; STEP_BYTES]| {
        Ok((key_from(&step[..16])?, move_from(word(step, 16).into())?, word(step, 18)))
    };
    records(packed)?.iter().map(step).collect()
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

fn key_to(key: Key) -> Vec<u8> {
    key.0.to_le_bytes().into()
}

fn key_from(bytes: &[u8]) -> Result<Key, BadMessage> {
    let bytes = bytes.try_into().map_err(|_| BadMessage::new("a key must have 16 bytes"))?;
    Ok(Key(u128::from_le_bytes(bytes)))
}

fn bits(m: Option<Move>) -> u32 {
    m.map_or(0, Move::to_bits).into()
}

fn move_from(bits: u32) -> Result<Move, BadMessage> {
    let m = u16::try_from(bits).ok().and_then(Move::from_bits);
    m.ok_or_else(|| BadMessage::new(format!("{bits} is no packed move")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_rank_is_harmless_to_a_worker_that_knows_of_none() {
        let position = PositionId { job: 1, index: 0 };
        let id = TaskId { position, node: Key(7), kind: TaskKind::Prove, depth: 5 };
        let message = order_to(Order::Rank(id, 0));
        assert_eq!(order_from(message.clone()).unwrap(), Order::Rank(id, 0));
        let without_rank = pb::Order { rank: None, ..message };
        assert_eq!(order_from(without_rank).unwrap(), Order::Narrow(id, MAX_MATE));
    }
}
