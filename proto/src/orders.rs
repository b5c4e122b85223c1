//! The scheduler's orders as they travel to workers.

use std::sync::Arc;

use deepmate_board::{Color, Draws, Position};
use deepmate_model::{Node, hint::Hint};
use deepmate_scheduler::{Assignment, Order, Work};

use crate::{
    BadMessage,
    answer::{result_from, result_to},
    basics::*,
    pb::{
        self,
        assignment::{self as task, Work as Sent},
        order::Action,
    },
    problem::{bare_problem_to, problem_from},
};

pub fn order_to(order: Order) -> pb::Order {
    let (id, action) = match order {
        Order::Rank(id, rank) => (id, Action::Rank(rank.into())),
        Order::Narrow(id, cap) => (id, Action::Narrow(cap.into())),
        Order::Cancel(id) => (id, Action::Cancel(true)),
        Order::Assign(task) => {
            let Assignment { id, work, budget, reach, threads, rank } = *task;
            let (work, threads) = (Some(work_to(work)), threads as u32);
            (
                id,
                Action::Assign(pb::Assignment {
                    work,
                    budget,
                    reach: reach.into(),
                    threads,
                    rank: rank.into(),
                }),
            )
        }
    };
    pb::Order { task: Some(task_to(id)), action: Some(action) }
}

pub fn order_from(message: pb::Order) -> Result<Order, BadMessage> {
    let id = task_from(&message.task.unwrap_or_default())?;
    let rank_from = |rank: u32| rank.try_into().unwrap_or(u8::MAX);
    let task = match message.action.ok_or_else(|| BadMessage::new("an order is empty"))? {
        Action::Narrow(cap) => return Ok(Order::Narrow(id, distance_from(cap)?)),
        Action::Rank(rank) => return Ok(Order::Rank(id, rank_from(rank))),
        Action::Cancel(_) => return Ok(Order::Cancel(id)),
        Action::Assign(task) => task,
    };
    let work = work_from(task.work.ok_or_else(|| BadMessage::new("a task is empty"))?)?;
    if let Some(node) = work.node().filter(|node| node.key() != id.node) {
        return Err(BadMessage::new(format!(
            "{} is not the position of task {id}",
            node.position.fen()
        )));
    }
    let (budget, reach, threads) = (task.budget, distance_from(task.reach)?, task.threads as usize);
    Ok(Order::Assign(
        Assignment { id, work, budget, reach, threads, rank: rank_from(task.rank) }.into(),
    ))
}

fn work_to(work: Work) -> Sent {
    let node = work.node().map(node_to);
    match work {
        Work::Prove { known, deepening, .. } => {
            Sent::Prove(task::Prove { node, known: interval_to(known), deepening })
        }
        Work::Find { rates_moves, .. } => Sent::Find(task::Find { node, rates_moves }),
        Work::Line { known, .. } => Sent::Line(task::Line { node, known: interval_to(known) }),
        Work::Proof { .. } => Sent::Proof(node.unwrap_or_default()),
        Work::Recheck { .. } => Sent::Recheck(node.unwrap_or_default()),
        Work::Root { node: root, known, hint, is_graph_only: graph_only, first_variant } => {
            let (known, hint) = (interval_to(known), lines_to(&root.position, &hint.lines));
            Sent::Root(task::Root {
                node,
                known,
                hint,
                graph_only,
                first_variant: first_variant as u32,
            })
        }
        Work::Solve { problem, start } => {
            let start = lines_to(problem.game.position(), &[start]).pop();
            Sent::Solve(task::Solve { problem: Some(bare_problem_to(&problem)), start })
        }
        Work::Review { problem, answer } => {
            let result = result_to(&problem, &answer);
            Sent::Review(pb::PositionResult { problem: Some(bare_problem_to(&problem)), ..result })
        }
    }
}

fn work_from(message: Sent) -> Result<Work, BadMessage> {
    let problem = |it: Option<pb::Problem>| problem_from(&it.unwrap_or_default()).map(Arc::new);
    Ok(match message {
        Sent::Prove(task::Prove { node, known, deepening }) => {
            Work::Prove { node: node_from(node)?, known: interval_from(known)?, deepening }
        }
        Sent::Find(task::Find { node, rates_moves }) => {
            Work::Find { node: node_from(node)?, rates_moves }
        }
        Sent::Line(task::Line { node, known }) => {
            Work::Line { node: node_from(node)?, known: interval_from(known)? }
        }
        Sent::Proof(node) => Work::Proof { node: node_from(Some(node))? },
        Sent::Recheck(node) => Work::Recheck { node: node_from(Some(node))? },
        Sent::Root(task::Root { node, known, hint, graph_only: is_graph_only, first_variant }) => {
            let (node, known) = (node_from(node)?, interval_from(known)?);
            let hint = Hint { lines: lines_from(&node.position, &hint, false)? };
            Work::Root { node, known, hint, is_graph_only, first_variant: first_variant as usize }
        }
        Sent::Solve(task) => {
            let (problem, moves) = (problem(task.problem)?, task.start.unwrap_or_default().moves);
            Work::Solve { start: line_from(problem.game.position(), &moves, true)?, problem }
        }
        Sent::Review(mut result) => {
            let problem = problem(result.problem.take())?;
            let answer = result_from(&problem, &result)?
                .ok_or_else(|| BadMessage::new("there is no answer to review"))?;
            Work::Review { problem, answer: answer.into() }
        }
    })
}

fn node_to(node: &Node) -> pb::Node {
    pb::Node {
        fen: node.position.fen(),
        board: board_to(node.position.board()),
        rules: rules_to(node.draws.rules()),
        white_attacks: node.attacker.is_white(),
        seen_twice: node.draws.seen_twice().iter().copied().map(key_to).collect(),
        exempt: node.exempt,
    }
}

fn node_from(message: Option<pb::Node>) -> Result<Node, BadMessage> {
    let node = message.unwrap_or_default();
    let seen_twice: Result<Vec<_>, _> = node.seen_twice.iter().map(|key| key_from(key)).collect();
    Ok(Node {
        position: Position::from_fen(&node.fen, board_from(node.board)?)
            .map_err(BadMessage::new)?,
        attacker: Color::from_white(node.white_attacks),
        draws: Draws::new(rules_from(node.rules)?, seen_twice?),
        exempt: node.exempt,
    })
}
