//! The scheduler's orders as they travel to workers.

use std::sync::Arc;

use deepmate_board::{Color, Draws, Position};
use deepmate_model::{Interval, NEVER, Node, effort::RootPart, hint::Hint};
use deepmate_scheduler::{Assignment, LongProof, Order, Priority, TaskId, TaskKind, Work};

use crate::{
    BadMessage, Result,
    answer::{result_from, result_to},
    basics::*,
    pb::{self, order::Action},
    problem::{bare_problem_to, problem_from},
    reports::{learned_from, learned_to},
};

pub fn order_to(order: Order) -> pb::Order {
    let (id, action) = match order {
        Order::Rank(id, priority) => (id, Action::Rank(priority.0.into())),
        Order::Narrow(id, cap) => (id, Action::Narrow(cap.into())),
        Order::Cancel(id) => (id, Action::Cancel(true)),
        Order::Assign(task) => (task.id, Action::Assign(assignment_to(*task))),
    };
    pb::Order { task: Some(task_to(id)), action: Some(action) }
}

pub fn order_from(message: pb::Order) -> Result<Order> {
    let id = task_from(&message.task.unwrap_or_default())?;
    Ok(match message.action.ok_or_else(|| BadMessage::new("an order is empty"))? {
        Action::Narrow(cap) => Order::Narrow(id, distance_from(cap)?),
        Action::Rank(rank) => Order::Rank(id, Priority(rank as u8)),
        Action::Cancel(_) => Order::Cancel(id),
        Action::Assign(task) => Order::Assign(assignment_from(id, task)?.into()),
    })
}

fn assignment_to(
    Assignment { work, budget, reach, threads, priority, .. }: Assignment,
) -> pb::Assignment {
    let (reach, threads, rank, node) =
        (reach.into(), threads as u32, priority.0.into(), work.node().map(node_to));
    let mut task = pb::Assignment { budget, reach, threads, rank, node, ..Default::default() };
    match work {
        Work::Prove { known, deepening, long_proof, .. } => {
            (task.known, task.deepening) = (interval_to(known), deepening);
            if let Some(LongProof { root, learned }) = long_proof {
                (task.long_proof, task.learned) = (key_to(root), learned_to(learned));
            }
        }
        Work::Line { known, .. } => task.known = interval_to(known),
        Work::Proof { .. } | Work::Recheck { .. } => {}
        Work::Root { node, known, hint, part, learned } => {
            (task.known, task.lines) = (interval_to(known), lines_to(&node.position, &hint.lines));
            (task.selective, task.learned) = (part.is_selective, learned_to(learned));
            (task.copy, task.copies) = (part.copy as u32, part.copies as u32);
        }
        Work::Solve { problem, start } => {
            task.lines = lines_to(problem.game.position(), &[start]);
            task.whole.get_or_insert_default().problem = Some(bare_problem_to(&problem));
        }
        Work::Review { problem, answer } => {
            task.whole.insert(result_to(&problem, &answer)).problem =
                Some(bare_problem_to(&problem));
        }
        Work::Refute { nodes, within } => {
            task.nodes = nodes.iter().map(node_to).collect();
            task.known = interval_to(Interval::no_mate_within(within));
        }
    }
    task
}

fn assignment_from(id: TaskId, task: pb::Assignment) -> Result<Assignment> {
    let pb::Assignment { budget, deepening, selective: is_selective, .. } = task;
    let (node, known) = (|| node_of_task(id, task.node), || interval_from(task.known));
    let mut whole = task.whole.unwrap_or_default();
    let mut problem = || problem_from(&whole.problem.take().unwrap_or_default()).map(Arc::new);
    let work = match id.kind {
        TaskKind::Prove => {
            let learned = learned_from(task.learned);
            let long_proof =
                key_from(&task.long_proof).ok().map(|root| LongProof { root, learned });
            Work::Prove { node: node()?, known: known()?, deepening, long_proof }
        }
        TaskKind::Line => Work::Line { node: node()?, known: known()? },
        TaskKind::Proof => Work::Proof { node: node()? },
        TaskKind::Recheck => Work::Recheck { node: node()? },
        TaskKind::Root => {
            let (node, copy, copies) = (node()?, task.copy as usize, task.copies as usize);
            let part = RootPart { is_selective, copy, copies };
            let hint = Hint { lines: lines_from(&node.position, &task.lines, false)? };
            Work::Root { node, known: known()?, hint, part, learned: learned_from(task.learned) }
        }
        TaskKind::Solve => {
            let problem = problem()?;
            let start = lines_from(problem.game.position(), &task.lines, true)?.concat();
            Work::Solve { problem, start }
        }
        TaskKind::Refute => {
            let at_least = known()?.at_least;
            let within = if at_least == NEVER { NEVER } else { at_least.max(2) - 1 };
            let nodes = task.nodes.into_iter().map(node_from).collect::<Result<_>>()?;
            Work::Refute { nodes, within }
        }
        TaskKind::Review => {
            let (problem, none) = (problem()?, || BadMessage::new("there is no answer to review"));
            let answer = result_from(&problem, &whole)?.ok_or_else(none)?.into();
            Work::Review { problem, answer }
        }
    };
    let (reach, threads) = (distance_from(task.reach)?, task.threads as usize);
    Ok(Assignment { id, work, budget, reach, threads, priority: Priority(task.rank as u8) })
}

fn node_to(node: &Node) -> pb::Node {
    pb::Node {
        fen: node.position.fen(),
        board: number(&BOARDS, node.position.board()),
        rules: number(&RULES, node.draws.rules()),
        white_attacks: node.attacker.is_white(),
        seen_twice: node.draws.seen_twice().iter().copied().map(key_to).collect(),
        exempt: node.exempt,
    }
}

fn node_from(message: pb::Node) -> Result<Node> {
    let pb::Node { fen, board, rules, white_attacks, seen_twice, exempt } = message;
    let position = Position::from_fen(&fen, named(&BOARDS, board)?).map_err(BadMessage::new)?;
    let seen_twice = seen_twice.iter().map(|key| key_from(key)).collect::<Result<Vec<_>>>()?;
    let draws = Draws::new(named(&RULES, rules)?, seen_twice);
    Ok(Node { position, attacker: Color::from_white(white_attacks), draws, exempt })
}

fn node_of_task(task: TaskId, message: Option<pb::Node>) -> Result<Node> {
    let node = node_from(message.unwrap_or_default())?;
    let other = || format!("{} is not the position of task {task}", node.position.fen());
    if node.key() == task.node { Ok(node) } else { Err(BadMessage::new(other())) }
}
