//! What the composer's test asks about one position.

use std::cmp::Reverse;

use deepmate_board::{Move, Position};

use crate::{
    analysis::{Attack, Defence},
    interval::{Distance, Interval},
    node::Node,
    stipulation::{Genre, Stipulation},
};

/// Why a question has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Stopped,
    /// It took more nodes than it was given, and may be asked again.
    OverBudget,
}

/// A search, as the composer's test asks it. Lengths count the attacker's moves.
pub trait Oracle {
    /// With the attacker to move: the length of the quickest solution, if that is within `within`.
    fn length(&mut self, node: &Node, within: Distance) -> Result<Option<Distance>, Halt>;

    /// With the defender to move: whether the attack succeeds within `length`, the move that led
    /// here counted.
    fn succeeds(&mut self, node: &Node, length: Distance) -> Result<bool, Halt>;

    /// What is known without a search, to order questions by.
    fn known(&self, _node: &Node, _within: Distance) -> Interval {
        Interval::UNKNOWN
    }

    /// The nodes that each question may take from now on. An oracle may take more.
    fn set_budget(&mut self, _nodes: u64) {}
}

pub struct Questions<'a> {
    pub oracle: &'a mut dyn Oracle,
    pub stipulation: Stipulation,
}

impl Questions<'_> {
    /// The defender's moves. In reflex play, he has no others if one reaches the aim.
    pub fn replies(&self, position: &Position) -> Vec<Move> {
        let mut replies = moves(position);
        if self.stipulation.is_reflex() && self.stipulation.is_over(position) {
            replies.retain(|&m| self.stipulation.aim().is_reached(&position.play(m)));
        }
        replies
    }

    fn gives_in(&self, next: &Node) -> bool {
        self.stipulation.genre() != Genre::Direct
            && self.stipulation.aim().is_reached(&next.position)
    }

    /// A defence to an attack of this length, with one continuation. `None` if it refutes.
    pub fn defence(
        &mut self,
        node: &Node,
        m: Move,
        length: Distance,
    ) -> Result<Option<Defence>, Halt> {
        let next = node.child(m);
        let mut defence = Defence { has_all_continuations: true, ..Defence::new(m) };
        if self.gives_in(&next) {
            return Ok(Some(defence));
        }
        let Some(length) = self.oracle.length(&next, length - 1)? else { return Ok(None) };
        if length == 1 {
            defence.continuations = self.attacks(&next, 1)?;
        } else {
            defence.continuations = vec![self.one_attack(&next, length)?];
            defence.has_all_continuations = false;
        }
        Ok(Some(defence))
    }

    /// An attack of a length that is known to be the least.
    fn one_attack(&mut self, node: &Node, length: Distance) -> Result<Attack, Halt> {
        let mut attacks = moves(&node.position);
        attacks.sort_by_cached_key(|&m| {
            let next = node.child(m);
            (self.oracle.known(&next, length - 1).at_most.min(length), !next.position.is_check())
        });
        for m in attacks {
            match self.oracle.succeeds(&node.child(m), length) {
                Ok(true) => return Ok(Attack::new(m, length)),
                Err(Halt::Stopped) => return Err(Halt::Stopped),
                _ => {}
            }
        }
        Err(Halt::OverBudget)
    }

    /// Every attack of a length that is known to be the least.
    pub fn attacks(&mut self, node: &Node, length: Distance) -> Result<Vec<Attack>, Halt> {
        let mut attacks = Vec::new();
        for m in moves(&node.position) {
            if self.oracle.succeeds(&node.child(m), length)? {
                attacks.push(Attack::new(m, length));
            }
        }
        Ok(attacks)
    }

    /// The quickest attacks if the defender passed, after a move of this length.
    pub fn threats(&mut self, node: &Node, length: Distance) -> Result<Vec<Attack>, Halt> {
        let is_over = || self.stipulation.is_over(&node.position);
        let Some(unopposed) = node.passed().filter(|_| !is_over()) else { return Ok(Vec::new()) };
        match self.oracle.length(&unopposed, length - 1)? {
            Some(length) => self.attacks(&unopposed, length),
            None => Ok(Vec::new()),
        }
    }

    pub fn parries(
        &mut self,
        node: &Node,
        defence: &Defence,
        threats: &[Attack],
    ) -> Result<bool, Halt> {
        let (threatened, length) = (threats.first().map_or(0, Attack::length), defence.length());
        if length == 0 {
            // Beside a longer defence, a move that gives in at once is no variation.
            return Ok(self.stipulation.is_over(&node.position));
        } else if length != threatened {
            return Ok(length > threatened);
        }
        let next = node.child(defence.m);
        for threat in threats {
            let works = defence.continuations.iter().any(|attack| attack.m == threat.m)
                || !defence.has_all_continuations
                    && next.position.legal_moves().contains(&threat.m)
                    && self.oracle.succeeds(&next.child(threat.m), length)?;
            if !works {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The defences that refute an attack of this length, unless there are more than `most`.
    pub fn refutations(
        &mut self,
        node: &Node,
        length: Distance,
        most: usize,
    ) -> Result<Vec<Move>, Halt> {
        let mut replies = if node.is_drawn() { Vec::new() } else { self.replies(&node.position) };
        // The defences that are already known to hold come first.
        replies.sort_by_cached_key(|&m| {
            Reverse(self.oracle.known(&node.child(m), length - 1).at_least.min(length))
        });
        let (mut refutations, mut is_open) = (Vec::new(), false);
        for m in replies {
            let next = node.child(m);
            if self.gives_in(&next) {
                continue;
            }
            match self.oracle.length(&next, length - 1) {
                Ok(Some(_)) => {}
                Ok(None) if refutations.len() == most => return Ok(Vec::new()),
                Ok(None) => refutations.push(m),
                Err(Halt::OverBudget) => is_open = true,
                Err(Halt::Stopped) => return Err(Halt::Stopped),
            }
        }
        refutations.sort_by_key(|&m| order(m));
        if is_open { Err(Halt::OverBudget) } else { Ok(refutations) }
    }
}

/// By their squares, which keeps each man's moves together.
pub fn order(m: Move) -> impl Ord {
    (m.from(), m.to(), Reverse(m.promotion()))
}

fn moves(position: &Position) -> Vec<Move> {
    let mut moves = position.legal_moves().to_vec();
    moves.sort_by_key(|&m| order(m));
    moves
}
