//! A composer's test of a problem. The tree grows level by level, so that one which is cut short
//! has lost only its deepest moves.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use deepmate_board::{Move, Position};
use deepmate_model::{
    Answer, Distance, Interval, Node, Problem, Verdict,
    solution::{Attack, Cut, Defence, Play, Solution},
};

use crate::{control::Control, solver::Solver};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The tree stops growing when it has this many moves.
    pub most_moves: usize,
    /// Follow a defence that parries no threat to the mate, not only to its continuations.
    pub all_defences: bool,
}

/// Builds on the answer to a problem whose goal was [`AllKeys`](deepmate_model::Goal::AllKeys).
/// `None` if there is nothing to test: neither a mate by the side to move nor a stipulation.
pub fn analyse(
    solver: &Solver,
    problem: &Problem,
    answer: &Answer,
    options: Options,
    control: &dyn Control,
) -> Option<Solution> {
    let (within, all_keys) = match answer.verdict {
        Verdict::Mate => (
            problem.limit.map_or(answer.interval.at_most, |_| problem.horizon()),
            answer.all_keys && answer.keys.iter().all(|key| key.interval.is_exact()),
        ),
        Verdict::NoMate | Verdict::Mated => (problem.limit.map(|_| problem.horizon())?, true),
        Verdict::Unknown => (problem.limit.map(|_| problem.horizon())?, false),
        Verdict::GameOver(_) => return None,
    };
    let keys = answer.keys.iter().map(|key| attack(key.first, key.interval)).collect();
    let mut solution =
        Solution { within, keys, all_keys, tries: Vec::new(), set_play: Vec::new(), cut: None };
    let control = Tally { control, before: 0.into(), latest: 0.into() };
    let mut analyst = Analyst { solver, control, options, moves: 0 };
    solution.cut =
        if all_keys { analyst.fill(problem, &mut solution).err() } else { Some(Cut::Stopped) };
    Some(solution)
}

/// Shows a control the nodes of many searches as one rising count.
struct Tally<'a> {
    control: &'a dyn Control,
    before: AtomicU64,
    latest: AtomicU64,
}

impl Control for Tally<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.latest.fetch_max(nodes, Relaxed);
        self.control.should_stop(self.before.load(Relaxed) + nodes)
    }
}

struct Analyst<'a> {
    solver: &'a Solver,
    control: Tally<'a>,
    options: Options,
    moves: usize,
}

/// Moves whose play is still to be found, each with the node before it.
type Queue<'t> = VecDeque<(&'t mut Attack, Node)>;

impl Analyst<'_> {
    fn fill(&mut self, problem: &Problem, solution: &mut Solution) -> Result<(), Cut> {
        let Solution { within, keys, tries, set_play, .. } = solution;
        let (root, rest) = (problem.root(problem.mover()), *within - 1);
        let mut others = root.position.legal_moves().to_vec();
        others.retain(|&m| keys.iter().all(|key| key.m != m));
        others.retain(|m| problem.first_moves.is_empty() || problem.first_moves.contains(m));

        // The keys' variations matter most, so they come before any search for tries.
        let mut queue = Queue::new();
        for key in keys {
            self.expand(key, &root, &mut queue)?;
        }
        if rest > 0 {
            for m in others {
                if let Some(refutation) = self.only_refutation(&root.child(m), rest)? {
                    let stipulated = attack(m, Interval::exactly(*within));
                    tries.push(Attack { refutation: Some(refutation), ..stipulated });
                }
            }
            queue.extend(tries.iter_mut().map(|attack| (attack, root.clone())));
            if let Some(set) = passed(&root) {
                *set_play = self.defences(&set, rest, &[], None)?;
                self.enqueue(set_play, &set, &mut queue);
            }
        }
        while let Some((attack, before)) = queue.pop_front() {
            self.expand(attack, &before, &mut queue)?;
        }
        Ok(())
    }

    fn expand<'t>(
        &mut self,
        attack: &'t mut Attack,
        before: &Node,
        queue: &mut Queue<'t>,
    ) -> Result<(), Cut> {
        let (node, rest) = (before.child(attack.m), attack.distance.at_most - 1);
        if rest == 0 {
            return Ok(());
        } else if self.moves >= self.options.most_moves {
            return Err(Cut::TooLarge(self.options.most_moves));
        }
        let unopposed = passed(&node);
        let threats = match &unopposed {
            Some(unopposed) => self.quickest(unopposed, rest)?,
            None => Vec::new(),
        };
        let defences = self.defences(&node, rest, &threats, attack.refutation)?;
        let Play { threats, defences } = attack.play.insert(Play { threats, defences });
        queue.extend(threats.iter_mut().zip(unopposed.iter().cycle().cloned()));
        self.enqueue(defences, &node, queue);
        Ok(())
    }

    fn enqueue<'t>(&self, defences: &'t mut [Defence], node: &Node, queue: &mut Queue<'t>) {
        for defence in defences {
            if defence.distance() > 1 && (defence.parries || self.options.all_defences) {
                let before = node.child(defence.m);
                queue.extend(defence.continuations.iter_mut().map(|next| (next, before.clone())));
            }
        }
    }

    /// The defender's moves that are mated within `within`.
    fn defences(
        &mut self,
        node: &Node,
        within: Distance,
        threats: &[Attack],
        refutation: Option<Move>,
    ) -> Result<Vec<Defence>, Cut> {
        let threatened = threats.first().map_or(0, |threat| threat.distance.at_most);
        let mut defences = Vec::new();
        for m in moves(&node.position).into_iter().filter(|&m| Some(m) != refutation) {
            let continuations = self.quickest(&node.child(m), within)?;
            let Some(distance) = continuations.first().map(|next| next.distance.at_most) else {
                continue;
            };
            let is_stopped = |threat: &Attack| continuations.iter().all(|next| next.m != threat.m);
            let parries =
                distance > threatened || distance == threatened && threats.iter().any(is_stopped);
            defences.push(Defence { m, parries, continuations });
        }
        self.moves += defences.len();
        defences.sort_by_key(|defence| Reverse((defence.parries, defence.distance())));
        Ok(defences)
    }

    /// Every quickest way to mate, if that is within `within`.
    fn quickest(&mut self, node: &Node, within: Distance) -> Result<Vec<Attack>, Cut> {
        let mut attacks = Vec::new();
        if let Some(distance) = self.distance(node, within)? {
            for m in moves(&node.position) {
                if self.distance(&node.child(m), distance - 1)?.is_some() {
                    attacks.push(attack(m, Interval::exactly(distance)));
                }
            }
        }
        self.moves += attacks.len();
        Ok(attacks)
    }

    fn only_refutation(&self, node: &Node, within: Distance) -> Result<Option<Move>, Cut> {
        if node.is_drawn() {
            return Ok(None);
        }
        // The defences that the table already knows to hold come first.
        let mut defences = moves(&node.position);
        defences.sort_by_cached_key(|&m| {
            Reverse(self.solver.lookup(&node.child(m), within).at_least.min(within + 1))
        });
        let mut refutation = None;
        for m in defences {
            if self.distance(&node.child(m), within)?.is_none() && refutation.replace(m).is_some() {
                return Ok(None);
            }
        }
        Ok(refutation)
    }

    /// The exact distance, if it is at most `within`.
    fn distance(&self, node: &Node, within: Distance) -> Result<Option<Distance>, Cut> {
        if within == 0 {
            return Ok(node.position.is_checkmate().then_some(0));
        }
        self.control.before.fetch_add(self.control.latest.swap(0, Relaxed) + 1, Relaxed);
        let interval = self.solver.distance(node, within, &self.control).ok_or(Cut::Stopped)?;
        Ok(interval.mate().filter(|&mate| mate <= within))
    }
}

fn attack(m: Move, distance: Interval) -> Attack {
    Attack { m, distance, refutation: None, play: None }
}

/// In the order of their squares, which keeps each man's moves together.
fn moves(position: &Position) -> Vec<Move> {
    let mut moves = position.legal_moves().to_vec();
    moves.sort_by_key(|m| (m.from(), m.to()));
    moves
}

/// The node with the other side to move, unless the mover is in check.
fn passed(node: &Node) -> Option<Node> {
    let with_turn_passed =
        || Node { position: node.position.pass(), exempt: false, ..node.clone() };
    (!node.position.is_check()).then(with_turn_passed)
}
