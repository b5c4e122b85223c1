//! Testing a version of a problem: the checks that most versions fail come before the whole test.

use deepmate_board::Move;
use deepmate_model::{Answer, Distance, Node, Problem, Review, hint::Hint};

use crate::{
    control::{Control, Stopped},
    driver::{context::Context, distance::DistanceSearch},
    solver::Solver,
};

/// The last moves of a line take less time to check than a cook.
const LAST_MOVES: Distance = 3;

impl Solver {
    /// Whether the author's line mates in time and no more keys than intended do, on one thread.
    /// The `suspects` are tried first. `None` if stopped.
    pub fn is_worth_testing(
        &self,
        problem: &Problem,
        suspects: &[Move],
        control: &dyn Control,
    ) -> Option<bool> {
        let mut context = Context::new(&self.resources, control);
        context.most_threads = 1;
        screen(&mut context, problem, suspects).ok()
    }

    /// The answer with its composer's test, on so many threads. `None` if stopped.
    pub fn test(&self, problem: &Problem, threads: usize, control: &dyn Control) -> Option<Answer> {
        let mut context = Context::new(&self.resources, control);
        context.most_threads = threads;
        let (mut answer, _) = context.solve(problem, &Hint::default());
        context.check().ok()?;
        drop(context);
        answer.begin_review(problem, None);
        self.review(problem, &mut answer, threads, control);
        (answer.review == Review::Done).then_some(answer)
    }
}

fn screen(context: &mut Context, problem: &Problem, suspects: &[Move]) -> Result<bool, Stopped> {
    let (root, line) = (problem.root(problem.mover()), problem.authors_line());
    // After each of the author's attacks, with the moves that are left; the latest first.
    let (mut node, mut left, mut steps) = (root.clone(), problem.horizon(), Vec::new());
    for &m in line {
        (left, node) = (node.depth_below(left), node.child(m));
        steps.extend((!node.attacker_to_move()).then(|| (node.clone(), left)));
    }
    steps.reverse();
    let (last, earlier) = steps.split_at(steps.partition_point(|&(_, left)| left < LAST_MOVES));
    let mut others = root.position.legal_moves().to_vec();
    others.retain(|m| Some(m) != line.first());
    let (suspects, others): (Vec<_>, Vec<_>) = others.iter().partition(|m| suspects.contains(m));
    let mut keys = 1;
    for (steps, first_moves) in [(last, suspects), (earlier, others)] {
        for (node, left) in steps {
            if !mates(context, node, *left)? {
                return Ok(false);
            }
        }
        for m in first_moves {
            keys += usize::from(mates(context, &root.child(m), problem.horizon() - 1)?);
            if keys > problem.test.intended {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

fn mates(context: &mut Context, node: &Node, within: Distance) -> Result<bool, Stopped> {
    Ok(DistanceSearch::new(node.clone()).until_mate(context, within)?.interval.at_most <= within)
}
