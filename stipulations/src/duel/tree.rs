//! The variations, tries and set play of a problem with a defence. The tree grows level by level,
//! so that one which is cut short has lost only its deepest moves.

use std::{cmp::Reverse, collections::VecDeque};

use deepmate_board::{Geometry, Move, Position};
use deepmate_model::{
    Interval,
    solution::{Attack, Cut, Defence, Play, Solution},
};

use super::search::Searcher;
use crate::{budget::Stopped, kernels::sorted_moves, request::Request, stipulation::Kind};

impl From<Stopped> for Cut {
    fn from(_: Stopped) -> Cut {
        Cut::Stopped
    }
}

pub fn attack(m: Move, length: u8) -> Attack {
    Attack { m, distance: Interval::exactly(length.into()), refutation: None, play: None }
}

/// Moves whose play is still to be found, each with the position before it.
type Queue<'t> = VecDeque<(&'t mut Attack, Position)>;

pub struct Grower<'s, 'a, G> {
    pub searcher: &'s mut Searcher<'a, G>,
    pub request: &'s Request,
    pub moves: usize,
}

impl<G: Geometry> Grower<'_, '_, G> {
    pub fn grow(&mut self, solution: &mut Solution) -> Result<(), Cut> {
        let Solution { within, keys, tries, set_play, .. } = solution;
        let (root, length) = (self.request.position, *within as u8);
        if self.request.is_after_key {
            *set_play = self.defences(&root, length, &[], true)?;
            return self.follow(self.continuations(set_play, &root).collect());
        }
        let mut others = sorted_moves(&root);
        others.retain(|&m| self.request.allows(m) && keys.iter().all(|key| key.m != m));
        // A tree that is too large must not cost the tries.
        let of_keys = self.follow(keys.iter_mut().map(|key| (key, root)).collect());
        if of_keys == Err(Cut::Stopped) {
            return of_keys;
        }
        if self.request.refutations > 0 && !self.searcher.is_obliged(&root) {
            for m in others {
                if let Some(refutation) = self.first_of_few_refutations(&root.play(m), length)? {
                    tries.push(Attack { refutation: Some(refutation), ..attack(m, length) });
                }
            }
        }
        if self.request.set_play && !root.is_check() {
            *set_play = self.defences(&root.pass(), length, &[], false)?;
        }
        let mut queue: Queue = tries.iter_mut().map(|attack| (attack, root)).collect();
        queue.extend(self.continuations(set_play, &root.pass()));
        self.follow(queue).and(of_keys)
    }

    fn follow(&mut self, mut queue: Queue) -> Result<(), Cut> {
        while let Some((attack, before)) = queue.pop_front() {
            let (position, length) = (before.play(attack.m), attack.distance.at_most as u8);
            if !position.has_legal_move() {
                continue;
            } else if self.moves >= self.request.tree_limit {
                return Err(Cut::TooLarge(self.request.tree_limit));
            }
            let threats = match position.is_check() {
                true => Vec::new(),
                false => self.quickest(&position.pass(), length - 1)?,
            };
            let mut defences = self.defences(&position, length, &threats, true)?;
            defences.retain(|defence| Some(defence.m) != attack.refutation);
            let Play { threats, defences } = attack.play.insert(Play { threats, defences });
            queue.extend(threats.iter_mut().map(|threat| (threat, position.pass())));
            queue.extend(self.continuations(defences, &position));
        }
        Ok(())
    }

    fn continuations<'t>(
        &self,
        defences: &'t mut [Defence],
        position: &Position,
    ) -> impl Iterator<Item = (&'t mut Attack, Position)> + use<'t, G> {
        let (position, all) = (*position, self.request.all_defences);
        defences.iter_mut().filter(move |defence| all || defence.parries).flat_map(move |defence| {
            let before = position.play(defence.m);
            defence.continuations.iter_mut().map(move |next| (next, before))
        })
    }

    /// The defences to an attack of this length.
    fn defences(
        &mut self,
        position: &Position,
        length: u8,
        threats: &[Attack],
        with_refutations: bool,
    ) -> Result<Vec<Defence>, Stopped> {
        let (kind, aim) = (self.searcher.kind, self.searcher.aim);
        let is_over = self.searcher.is_over(position);
        let threatened = threats.first().map_or(0, |threat| threat.distance.at_most);
        let mut defences = Vec::new();
        for m in sorted_moves(position) {
            let next = position.play(m);
            if kind != Kind::Direct && aim.is_reached(&next) {
                // Where a longer defence exists, a move that gives in at once is no variation.
                let parries = is_over || !with_refutations;
                defences.push(Defence { m, parries, continuations: Vec::new() });
            } else if !is_over {
                let continuations = self.quickest(&next, length - 1)?;
                let taken = continuations.first().map_or(u16::MAX, |next| next.distance.at_most);
                let is_stopped = |threat: &Attack| continuations.iter().all(|it| it.m != threat.m);
                let parries =
                    taken > threatened || taken == threatened && threats.iter().any(is_stopped);
                if with_refutations || !continuations.is_empty() {
                    defences.push(Defence { m, parries, continuations });
                }
            }
        }
        self.moves += defences.len();
        defences.sort_by_key(|defence| Reverse((defence.parries, defence.distance())));
        Ok(defences)
    }

    /// Every quickest attack, if that is within `within`.
    fn quickest(&mut self, position: &Position, within: u8) -> Result<Vec<Attack>, Stopped> {
        self.searcher.meter.poll()?;
        let mut attacks = Vec::new();
        if let Some(length) = self.searcher.length(position, within)? {
            for m in sorted_moves(position) {
                if self.searcher.is_lost(&position.play(m), length)? {
                    attacks.push(attack(m, length));
                }
            }
        }
        self.moves += attacks.len();
        Ok(attacks)
    }

    fn first_of_few_refutations(
        &mut self,
        position: &Position,
        length: u8,
    ) -> Result<Option<Move>, Stopped> {
        let (mut defences, mut refutations) = (position.legal_moves(), Vec::new());
        self.searcher.order_defences(position, &mut defences, length);
        for m in defences {
            if self.searcher.refutes(position, m, length)? {
                refutations.push(m);
                if refutations.len() > self.request.refutations {
                    return Ok(None);
                }
            }
        }
        Ok(refutations.into_iter().min_by_key(|&m| crate::kernels::order(m)))
    }
}
