//! Judging the solution that comes with a puzzle.

use deepmate_board::{Checks, Geometry, Move, Position, WithGeometry};
use deepmate_model::{
    Distance, Interval, MAX_MATE, Node, Problem,
    audit::{Audited, Judgement},
};

use crate::{
    control::Control,
    driver::resources::Resources,
    prover::Prover,
    searcher::{Searcher, Slice},
    solver::Solver,
};

/// Up to this length, one prover tries all the moves, so that one's refutation serves the next.
const SHORT_MATE: Distance = 3;

impl Solver {
    /// Judges the open moves of a solution. `known` is true of the attacker's mate; mates are sought
    /// as far as its `at_most`, or the problem's limit, or as the line is long.
    pub fn audit(
        &self,
        problem: &Problem,
        known: Interval,
        audit: &mut Audited,
        control: &dyn Control,
    ) {
        let mut node = problem.root(problem.mover() ^ audit.is_defence_first());
        let mut horizon = known.mate().or(problem.limit).unwrap_or(0);
        let (plies, mut open) = (audit.plies.len(), Vec::new());
        for (index, ply) in audit.plies.iter_mut().enumerate() {
            let next = (node.child(ply.played), node.depth_below(horizon));
            if ply.judgement == Judgement::Open {
                open.push((index, ply, node, horizon));
            }
            (node, horizon) = next;
        }
        // From the end: the late moves are the quickest to judge, and what they prove serves the others.
        for (index, ply, node, horizon) in open.into_iter().rev() {
            let left = (plies - index).div_ceil(2).min(MAX_MATE.into()) as Distance;
            let exact = known.mate().filter(|_| index == 0 && known.is_exact());
            let judged = judge(self, &node, ply.played, horizon.max(left), exact, control);
            ply.judgement = judged.unwrap_or(Judgement::Open);
        }
    }
}

/// `None` if stopped.
fn judge(
    solver: &Solver,
    node: &Node,
    played: Move,
    within: Distance,
    exact: Option<Distance>,
    control: &dyn Control,
) -> Option<Judgement> {
    let mate = match exact {
        Some(mate) => mate,
        None if !node.is_drawn() && node.position.play(played).is_checkmate() => 1,
        None => solver.distance(node, within, control)?.at_most,
    };
    if mate > within {
        return Some(Judgement::NoMate { within });
    }
    if mate > SHORT_MATE {
        let mates = |m| Some(solver.distance(&node.child(m), mate - 1, control)?.at_most < mate);
        return compare(&node.position, played, mate, mates);
    }
    node.position.board().dispatch(ShortMate {
        resources: &solver.resources,
        control,
        node,
        played,
        mate,
    })
}

/// Holds `played` against the other moves. One rival settles the matter, so no more are proven.
fn compare(
    position: &Position,
    played: Move,
    mate: Distance,
    mut mates: impl FnMut(Move) -> Option<bool>,
) -> Option<Judgement> {
    let is_quickest = mates(played)?;
    let (mut others, checks) = (position.legal_moves().to_vec(), Checks::of(position));
    others.retain(|&m| m != played);
    others.sort_by_key(|&m| !checks.given_by(position, m));
    for m in others {
        if mates(m)? {
            return judgement(is_quickest, mate, Some(m));
        }
    }
    judgement(is_quickest, mate, None)
}

fn judgement(is_quickest: bool, mate: Distance, other: Option<Move>) -> Option<Judgement> {
    Some(if is_quickest {
        Judgement::Quickest { mate, rival: other }
    } else {
        Judgement::NotQuickest { mate, better: other? }
    })
}

struct ShortMate<'a> {
    resources: &'a Resources,
    control: &'a dyn Control,
    node: &'a Node,
    played: Move,
    mate: Distance,
}

impl WithGeometry for ShortMate<'_> {
    type Output = Option<Judgement>;

    fn run<G: Geometry>(self) -> Option<Judgement> {
        let ShortMate { resources, control, node, played, mate } = self;
        let slice = Slice::new(control);
        let (known, position) = (resources.view(node), &node.position);
        let mut prover = Prover::<G>::new(Searcher::new(known, &slice), &resources.settings);
        let child = position.play(played);
        let solved = known.probe(position, known.key(position), mate);
        let is_quickest = solved.best == Some(played) && solved.interval.at_most <= mate
            || !known.is_drawn(&child)
                && prover.decide(&child, known.key(&child), mate - 1).ok()?.interval.at_most < mate;
        judgement(is_quickest, mate, prover.other_key(position, mate, played).ok()?)
    }
}
