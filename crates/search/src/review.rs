//! The searches that follow a direct mate's verdict, on this machine or on a worker.

use std::sync::Arc;

use deepmate_board::{Move, Rules};
use deepmate_model::{
    Answer, Distance, Interval, Node, Problem, Review, Verdict,
    audit::{Audit, Audited},
    composer,
};

use crate::{
    composer::MateOracle,
    control::{Control, NodeLimit},
    draws::spoiled_mate,
    solver::Solver,
};

/// For each of the short searches that choose a line's last defences.
const CHOICE_NODES: NodeLimit = NodeLimit(100_000);

impl Solver {
    /// All that follows the search for a verdict. `early` is an audit that was begun before it.
    pub fn conclude(
        &self,
        problem: &Problem,
        answer: &mut Answer,
        early: Option<Audited>,
        control: &dyn Control,
    ) {
        if answer.is_shortest()
            && (answer.verdict == Verdict::Mate || problem.first_moves.is_empty())
        {
            self.prefer_parries(&problem.root(answer.attacker(problem)), &mut answer.pv);
        }
        answer.begin_review(problem, early);
        self.review(problem, answer, self.resources.threads, control);
    }

    /// Goes on with what [`Answer::begin_review`] has left open, until that is done or the control
    /// stops it. The control must go on saying so, once it has said to stop.
    pub fn review(
        &self,
        problem: &Problem,
        answer: &mut Answer,
        threads: usize,
        control: &dyn Control,
    ) {
        let (first, mut stopped) = (answer.review, Review::Done);
        if let Some(mut audit) = answer.audit.take_if(|_| first == Review::Audit) {
            self.audit(problem, answer.interval_for(&audit), &mut audit, control);
            if audit.plies.iter().any(|ply| ply.judgement.verdict() == Audit::Open) {
                stopped = Review::Audit;
            }
            // Only a solution that was given is called sound.
            let is_given = problem.solution.is_some();
            answer.audit = Some(audit).filter(|audit| is_given || audit.verdict() != Audit::Sound);
        }
        if first <= Review::Draws && answer.spoiled.is_none() && answer.may_be_spoiled(problem) {
            answer.spoiled = spoiled_mate(self, problem, answer, control);
            if answer.spoiled.is_none() && control.should_stop(0) {
                stopped = stopped.min(Review::Draws);
            }
        }
        let has_tree = first <= Review::Test && problem.test.has_tree;
        if let Some(mut analysis) = answer.analysis.take_if(|_| has_tree) {
            let oracle = &mut MateOracle::new(self, threads, control);
            if composer::grow(oracle, problem, Arc::make_mut(&mut analysis), control).is_err() {
                stopped = stopped.min(Review::Test);
            }
            answer.set_analysis(analysis);
        }
        answer.review = stopped;
    }

    /// Lets the last two defences of a problem's shortest mate parry the threat where one as long
    /// does, since that is the line which a problemist would print.
    pub fn prefer_parries(&self, root: &Node, line: &mut Vec<Move>) {
        for left in [2, 1].into_iter().filter(|_| root.draws.rules() == Rules::Problem) {
            let Some(at) = line.len().checked_sub(2 * usize::from(left)) else { continue };
            let node = line[..at].iter().fold(root.clone(), |node, &m| node.child(m));
            if let Some(better) = self.parry(&node, line[at + 1], left) {
                line.splice(at.., better);
            }
        }
    }

    /// If `threat` would mate in `length` after a pass: a defence that stops it and lasts as long,
    /// with the rest of its line.
    fn parry(&self, node: &Node, threat: Move, length: Distance) -> Option<Vec<Move>> {
        let mates = |node: &Node, within| match within {
            0 => !node.attacker_to_move() && node.position.is_checkmate(),
            _ => self.distance(node, within, &CHOICE_NODES).is_none_or(|it| it.at_most <= within),
        };
        let works = |node: &Node| {
            node.position.legal_moves().contains(&threat) && mates(&node.child(threat), length - 1)
        };
        node.passed().filter(works)?;
        let parries = |&m: &Move| !works(&node.child(m)) && !mates(&node.child(m), length - 1);
        let defence = node.position.legal_moves().into_iter().find(parries)?;
        let rest = self.line(&node.child(defence), Interval::exactly(length), &CHOICE_NODES)?;
        Some([defence].into_iter().chain(rest).collect())
    }
}
