//! Workers' reports as they travel to the scheduler.

use std::sync::Arc;

use deepmate_board::Move;
use deepmate_model::{GraphProgress, Problem, Strategy, refutation::Defences};
use deepmate_scheduler::{
    ChildBound, Learned, MOST_PROOF_STEPS, Report, Searched, Step, TaskResult,
};

use crate::{
    BadMessage, Result,
    answer::{answer_from, answer_to},
    basics::{
        distance_from, interval_from, interval_to, key_from, records, task_from, task_to, word,
    },
    pb::{self, report::Result as Found},
};

const STEP_BYTES: usize = 20;
const STEPS_PER_MESSAGE: usize = 50_000;

pub fn strategy_to(strategy: &Strategy) -> pb::Steps {
    pb::Steps { packed: steps_to(&strategy.steps().collect::<Vec<_>>()), more: false }
}

pub fn strategy_from(message: &pb::Steps) -> Result<Strategy> {
    Ok(steps_from(&message.packed)?.into_iter().collect())
}

/// One message, or several in a row for a large proof.
pub fn report_to(Report { id, nodes, result }: Report) -> Vec<pb::Report> {
    let message = |result| pb::Report { task: Some(task_to(id)), nodes, result };
    let result = match result {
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
        TaskResult::Answered(problem, answer, proof) => {
            let answer = Some(answer_to(&problem, &answer));
            let proof = Some(pb::Steps { packed: steps_to(&proof), more: false });
            Some(Found::Answered(pb::Answered { answer, proof }))
        }
        TaskResult::Refuted(all) => {
            Some(Found::Refuted(pb::Refuted { defences: all.iter().map(defences_to).collect() }))
        }
        TaskResult::NoDefence => Some(Found::NoDefence(true)),
        TaskResult::Nothing => None,
    };
    vec![message(result)]
}

/// Reads the reports of one stream, and puts the pieces of a proof together.
#[derive(Default)]
pub struct ReportReader {
    steps: Vec<Step>,
}

impl ReportReader {
    /// `None` while more of a proof is to come. An answer is for [`answered_from`].
    pub fn read(&mut self, message: pb::Report) -> Result<Option<Report>> {
        let result = match message.result {
            Some(Found::Searched(searched)) => TaskResult::Searched(searched_from(searched)?),
            Some(Found::Line(line)) => TaskResult::Line {
                moves: line.moves.into_iter().map(unpack_move).collect::<Result<_>>()?,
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
            Some(Found::Refuted(pb::Refuted { defences })) => TaskResult::Refuted(
                defences.iter().map(|it| defences_from(it)).collect::<Result<_>>()?,
            ),
            Some(Found::NoDefence(_)) => TaskResult::NoDefence,
            Some(Found::Answered(_)) | None => TaskResult::Nothing,
        };
        let id = task_from(&message.task.unwrap_or_default())?;
        Ok(Some(Report { id, nodes: message.nodes, result }))
    }
}

/// An answer can only be read beside its problem.
pub fn answered_from(problem: Arc<Problem>, message: pb::Answered) -> Result<TaskResult> {
    let answer = answer_from(&problem, &message.answer.unwrap_or_default())?;
    let proof = steps_from(&message.proof.unwrap_or_default().packed)?;
    Ok(TaskResult::Answered(problem, answer.into(), proof))
}

fn searched_to(searched: Searched) -> pb::Searched {
    let child = |child: ChildBound| pb::ChildBound {
        first: bits(Some(child.first)),
        second: bits(child.second),
        interval: interval_to(child.interval),
    };
    pb::Searched {
        interval: interval_to(searched.interval),
        best: bits(searched.best),
        proof_number: searched.proof_number,
        depth: searched.depth.into(),
        depth_nodes: searched.depth_nodes,
        children: searched.children.into_iter().map(child).collect(),
        learned: learned_to(searched.learned),
        proving: searched.proving,
        graph: graph_to(searched.graph),
    }
}

fn searched_from(message: pb::Searched) -> Result<Searched> {
    let child = |child: pb::ChildBound| {
        Ok(ChildBound {
            first: unpack_move(child.first)?,
            second: Move::from_bits(child.second as u16),
            interval: interval_from(child.interval)?,
        })
    };
    Ok(Searched {
        interval: interval_from(message.interval)?,
        best: Move::from_bits(message.best as u16),
        proof_number: message.proof_number,
        depth: distance_from(message.depth)?,
        depth_nodes: message.depth_nodes,
        children: message.children.into_iter().map(child).collect::<Result<_>>()?,
        learned: learned_from(message.learned),
        proving: message.proving,
        graph: graph_from(message.graph)?,
    })
}

pub(crate) fn learned_to(Learned { examples, weights }: Learned) -> Option<pb::Learned> {
    Some(pb::Learned { examples, weights })
}

pub(crate) fn learned_from(message: Option<pb::Learned>) -> Learned {
    let pb::Learned { examples, weights } = message.unwrap_or_default();
    Learned { examples, weights }
}

pub fn graph_to(graph: GraphProgress) -> Option<pb::GraphProgress> {
    let (positions, longest_side_line) = (graph.positions, graph.longest_side_line.into());
    (positions > 0).then_some(pb::GraphProgress { positions, longest_side_line })
}

fn graph_from(message: Option<pb::GraphProgress>) -> Result<GraphProgress> {
    let pb::GraphProgress { positions, longest_side_line } = message.unwrap_or_default();
    Ok(GraphProgress { positions, longest_side_line: distance_from(longest_side_line)? })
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

fn steps_from(packed: &[u8]) -> Result<Vec<Step>> {
    let step = |step: &[u8; STEP_BYTES]| {
        Ok((key_from(&step[..16])?, unpack_move(word(step, 16).into())?, word(step, 18)))
    };
    records(packed)?.iter().map(step).collect()
}

fn defences_to(defences: &Defences) -> Vec<u8> {
    defences.iter().flat_map(|m| m.map_or(0, Move::to_bits).to_le_bytes()).collect()
}

fn defences_from(packed: &[u8]) -> Result<Defences> {
    Ok(records(packed)?.iter().map(|&bits| Move::from_bits(u16::from_le_bytes(bits))).collect())
}

fn bits(m: Option<Move>) -> u32 {
    m.map_or(0, Move::to_bits).into()
}

fn unpack_move(bits: u32) -> Result<Move> {
    let m = u16::try_from(bits).ok().and_then(Move::from_bits);
    m.ok_or_else(|| BadMessage::new(format!("{bits} is no packed move")))
}
