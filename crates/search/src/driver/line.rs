//! The main line of a proven mate. It follows strictly falling bounds, and searches again where
//! the table has lost an entry.

use deepmate_board::{Move, Position};
use deepmate_model::{Distance, Interval, Method, Node};

use super::{context::Context, distance::DistanceSearch};
use crate::{control::Stopped, kernels::mate_in_one::mate_at_once, tables::intervals::Entry};

/// A move, and the distance within which the position after it is known to be mate.
type Step = (Move, Distance);

impl Context<'_> {
    pub fn line(&mut self, node: &Node, known: Interval) -> Result<Vec<Move>, Stopped> {
        let mate = known.mate().ok_or(Stopped)?;
        if known.is_exact() {
            return self.best_play(node, mate);
        }
        let mut bound = mate;
        loop {
            let mut backwards = Vec::new();
            bound = self.longest_defence(node, bound, &mut backwards)?;
            backwards.reverse();
            let Some((first, again)) = repetition(&node.position, &backwards) else {
                return Ok(backwards);
            };
            // What holds at the second occurrence holds at the first, whose counter is lower, so
            // the next pass can take the short cut.
            let short_cut = [&backwards[..first], &backwards[again..]].concat();
            let mut at = node.clone();
            for (ply, &m) in short_cut.iter().enumerate().take(first + 1) {
                if ply + 1 >= first && at.attacker_to_move() {
                    self.remember_mate(&at, (short_cut.len() - ply).div_ceil(2) as Distance, m);
                }
                at = at.child(m);
            }
            if first == 0 {
                bound = short_cut.len().div_ceil(2) as Distance;
            }
        }
    }

    pub fn remember_mate(&self, node: &Node, length: Distance, m: Move) {
        let entry = Entry { interval: Interval::mate_within(length), best: Some(m) };
        self.resources.store(node, length, entry, 1 << length.min(12));
    }

    /// The line of an exact distance: every position on it has an exact distance too.
    fn best_play(&mut self, root: &Node, mut distance: Distance) -> Result<Vec<Move>, Stopped> {
        let mut line = Vec::with_capacity(2 * usize::from(distance));
        let mut node = root.clone();
        while distance > 0 {
            let m = if node.attacker_to_move() {
                self.mating_move(&node, distance)?.0
            } else {
                self.stubborn_defence(&node, distance)?
            };
            distance = node.depth_below(distance);
            node = node.child(m);
            line.push(m);
        }
        if node.position.is_checkmate() { Ok(line) } else { Err(Stopped) }
    }

    /// A defence after which no mate is quicker than `distance`.
    fn stubborn_defence(&mut self, node: &Node, distance: Distance) -> Result<Move, Stopped> {
        let mut defences = node.position.legal_moves();
        if distance == 2 {
            let parries = |&m: &Move| mate_at_once(&node.position.play(m)).is_none();
            return defences.into_iter().find(parries).ok_or(Stopped);
        }
        if defences.len() > 1 && distance > 1 {
            let hint = self.resources.entry(node, distance).best;
            defences.sort_by_cached_key(|&m| {
                (self.peek(&node.child(m), distance).interval.at_least < distance, Some(m) != hint)
            });
            for &m in &defences {
                let quicker = self.search(&node.child(m), distance - 1, Method::Prove, u64::MAX);
                if !quicker.interval.decides(distance - 1).ok_or(Stopped)? {
                    return Ok(m);
                }
            }
            return Err(Stopped);
        }
        defences.first().copied().ok_or(Stopped)
    }

    /// Pushes the line from its end to its start, and returns its length. That is a true bound
    /// for the node, because every other defence has a bound that is no longer.
    fn longest_defence(
        &mut self,
        node: &Node,
        bound: Distance,
        backwards: &mut Vec<Move>,
    ) -> Result<Distance, Stopped> {
        self.check()?;
        let (m, length) = if node.attacker_to_move() {
            let (m, rest) = self.mating_move(node, bound)?;
            (m, 1 + self.longest_defence(&node.child(m), rest, backwards)?)
        } else {
            let mut defences = self.defences(node, bound)?;
            let start = backwards.len();
            loop {
                let Some((m, bound)) = defences.iter_mut().max_by_key(|(_, bound)| *bound) else {
                    return Ok(0);
                };
                backwards.truncate(start);
                *bound = self.longest_defence(&node.child(*m), *bound, backwards)?;
                let followed = (*m, *bound);
                if defences.iter().all(|&(_, other)| other <= followed.1) {
                    break followed;
                }
            }
        };
        backwards.push(m);
        self.remember_mate(node, length, m);
        Ok(length)
    }

    /// Every defence with its bound, where the defender is mated within `bound`.
    pub fn defences(&mut self, node: &Node, bound: Distance) -> Result<Vec<Step>, Stopped> {
        let moves = node.position.legal_moves();
        if moves.is_empty() && !node.position.is_check() || node.is_drawn() {
            return Err(Stopped);
        }
        moves
            .iter()
            .map(|&m| Ok((m, self.establish(&node.child(m), bound)?.interval.at_most)))
            .collect()
    }

    /// The attacker's quickest known move, where there is a mate within `bound`.
    pub fn mating_move(&mut self, node: &Node, bound: Distance) -> Result<Step, Stopped> {
        let Entry { interval, best } = self.establish(node, bound)?;
        let rest = interval.at_most - 1;
        Ok((best.map_or_else(|| self.move_to_mate(node, rest), Ok)?, rest))
    }

    /// The move of a mate whose length alone is known, as from an endgame table. It takes a search
    /// only where a table that follows is missing.
    fn move_to_mate(&mut self, node: &Node, rest: Distance) -> Result<Move, Stopped> {
        let moves = node.position.legal_moves();
        if let Some(&m) =
            moves.iter().find(|&&m| self.peek(&node.child(m), rest).interval.at_most <= rest)
        {
            return Ok(m);
        }
        let mut searches: Vec<_> =
            moves.iter().map(|&m| (m, DistanceSearch::new(node.child(m)))).collect();
        loop {
            if let Some((m, _)) =
                searches.iter().find(|(_, search)| search.interval.at_most <= rest)
            {
                return Ok(*m);
            }
            let open = searches.iter_mut().filter(|(_, search)| search.is_open(rest));
            open.min_by_key(|(_, search)| search.spent()).ok_or(Stopped)?.1.advance(self, rest)?;
        }
    }

    /// A mate within `bound` of a node with the attacker on move, from the table or found again.
    fn establish(&mut self, node: &Node, bound: Distance) -> Result<Entry, Stopped> {
        if bound == 1 && !node.is_drawn() {
            let best = Some(mate_at_once(&node.position).ok_or(Stopped)?);
            return Ok(Entry { interval: Interval::exactly(1), best });
        }
        let entry = self.peek(node, bound);
        if entry.interval.at_most <= bound {
            return Ok(entry);
        }
        let entry = DistanceSearch::new(node.clone()).until_mate(self, bound)?;
        if entry.interval.at_most <= bound { Ok(entry) } else { Err(Stopped) }
    }
}

/// The plies before the first and the second occurrence of a position that the line has twice.
fn repetition(start: &Position, line: &[Move]) -> Option<(usize, usize)> {
    // Most lines are a few moves long, and a list is then quicker than a hash table.
    let (mut position, mut seen) = (*start, Vec::with_capacity(line.len()));
    line.iter().find_map(|&m| {
        seen.push(position.key());
        position = position.play(m);
        let key = position.key();
        Some((seen.iter().position(|&earlier| earlier == key)?, seen.len()))
    })
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, Game, Rules};

    use super::*;
    use crate::{control::NodeLimit, driver::resources::Resources};

    #[test]
    fn a_detour_is_cut_out_of_the_line() {
        // The table says that the rook goes to c2 and back.
        let start = Position::from_fen("k7/8/1K6/8/8/8/8/2R5 w - - 90 1", Board::Standard).unwrap();
        let mut game = Game::from(start);
        let root = Node::root(&game, Rules::Game, start.turn());
        let (resources, limit) = (Resources::new(1, 1).unwrap(), NodeLimit(1_000_000));
        let mut context = Context::new(&resources, &limit);
        let mut node = root.clone();
        for (ply, text) in (0..).zip(["c1c2", "a8b8", "c2c1", "b8a8"]) {
            let m = game.push_text(text).unwrap();
            if ply % 2 == 0 {
                context.remember_mate(&node, 20 - ply, m);
            }
            node = node.child(m);
        }
        let line = context.line(&root, Interval::mate_within(20)).unwrap();
        assert_eq!(start.san_line(&line), ["Rc8#"]);
    }
}
