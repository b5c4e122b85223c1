//! The order of the prover's moves. It changes the work, never the result.

use arrayvec::ArrayVec;
use deepmate_board::{
    Checks, Geometry, Key, MOST_MOVES, Move, MoveList, Position, WithGeometry, hot,
};
use deepmate_model::{Distance, NEVER};

use crate::{
    cost::scaled,
    guide::{Judge, defences::Defences, network::Network, weights::Purpose},
    kernels::kernel::{Kernel, refuted_by},
    settings::Settings,
    tables::{endgames::MOST_MEN, history::Setup, intervals::Entry},
};

/// So few defences are all ranked, at any depth.
const FEW_DEFENCES: usize = 8;
/// A rank has 16 bits, so that its move fits beside it.
const WORST_RANK: i32 = i16::MAX as i32;

/// The last mating move first, then checks. Returns where each of these groups ends.
#[inline(always)]
pub(super) fn order_attacks<G: Geometry>(
    kernel: &Kernel<G>,
    position: &Position,
    moves: &mut [Move],
    depth: Distance,
) -> (usize, usize) {
    let (checks, known) = (Checks::of(position), &kernel.searcher.known);
    let first = usize::from(kernel.replies.attack_first(depth, moves));
    let mut front = first;
    for index in first..moves.len() {
        // Below that depth the defender's positions are not in the table.
        if depth > 3 {
            known.prefetch(&position.play_on::<G>(moves[index]));
        }
        if checks.given_by(position, moves[index]) {
            moves.swap(front, index);
            front += 1;
        }
    }
    if position.occupied().count() <= MOST_MEN {
        // Only a draw that may be claimed keeps an endgame table from deciding, and its way mostly holds.
        if known.endgame_distance(position, known.key(position)).is_some() {
            moves.sort_by_cached_key(|&m| {
                let child = position.play(m);
                known.endgame_distance(&child, known.key(&child))
            });
            return (moves.len(), moves.len());
        }
    }
    (first, front)
}

/// Sorts the attacks by the guide's guess, the cheapest likely mate first. Returns how many of the
/// first are not in much doubt.
#[inline(always)]
pub(super) fn rank_attacks<G: Geometry>(
    settings: &Settings,
    position: &Position,
    moves: &mut [Move],
    depth: Distance,
) -> usize {
    if moves.len() < settings.few_attacks as usize {
        return moves.len();
    }
    hot!(G, {
        let judge = Judge::new(settings.network(Purpose::Mates), position, true, depth - 1);
        let mut ranks = ArrayVec::<i32, MOST_MOVES>::new();
        let mut likely = 0;
        for &m in moves.iter() {
            let guess = judge.guess::<G>(m, &position.play_on::<G>(m));
            likely += usize::from(guess.is_none_or(|guess| guess.doubt() <= settings.check_doubt));
            ranks.push(guess.map_or(WORST_RANK, |guess| guess.size - guess.odds));
        }
        sort_by_ranks(moves, &mut ranks);
        likely
    })
}

#[inline(always)]
fn sort_by_ranks(moves: &mut [Move], ranks: &mut [i32]) {
    for (rank, m) in ranks.iter_mut().zip(moves.iter()) {
        *rank = (*rank).clamp(-WORST_RANK, WORST_RANK) << 16 | i32::from(m.to_bits());
    }
    ranks.sort_unstable();
    for (m, &rank) in moves.iter_mut().zip(ranks.iter()) {
        *m = Move::from_bits(rank as u16).unwrap_or(*m);
    }
}

/// Sorts the defences by the work that they promise, or returns one that is known to refute.
#[inline(always)]
pub(super) fn order_defences<G: Geometry>(
    kernel: &mut Kernel<G>,
    settings: &Settings,
    network: Option<Network>,
    position: &Position,
    moves: &mut MoveList,
    depth: Distance,
) -> Option<Entry> {
    hot!(G, {
        let known = kernel.searcher.known;
        let [reply, last] = kernel.replies.defences(depth, kernel.replies.last_attack);
        let ranks_all = i32::from(depth) >= settings.ranked_depth || moves.len() <= FEW_DEFENCES;
        let moves = match ranks_all {
            true => &mut moves[..],
            false => likely_first(position, moves, [reply, last]),
        };
        let mut keys = ArrayVec::<Key, MOST_MOVES>::new();
        for &m in moves.iter() {
            let child = kernel.searcher.play(position, m);
            if known.is_drawn(&child) {
                return Some(refuted_by(m, NEVER));
            }
            keys.push(known.key(&child));
            known.tables.intervals.prefetch(keys[keys.len() - 1]);
        }
        if moves.len() <= 1 {
            return None;
        }
        let mut ranks = ArrayVec::<i32, MOST_MOVES>::new();
        for (&m, &key) in moves.iter().zip(&keys) {
            let interval = known.probe(&position.play_on::<G>(m), key, depth).interval;
            let is_one = |other| i32::from(other == Some(m));
            ranks.push(match interval.decides(depth) {
                Some(false) => return Some(refuted_by(m, interval.at_least)),
                Some(true) => WORST_RANK,
                None => {
                    let bits = known.tables.history.bits(Setup::after(position, m, depth));
                    -settings.killers * (is_one(reply) + is_one(last))
                        - scaled(bits, settings.history)
                }
            });
        }
        sort_defences::<G>(network, position, moves, depth, &mut ranks)
            .map(|m| refuted_by(m, NEVER))
    })
}

/// Moves the checks, captures, king's moves and `killers` to the front, and returns them.
#[inline(always)]
fn likely_first<'a>(
    position: &Position,
    moves: &'a mut [Move],
    killers: [Option<Move>; 2],
) -> &'a mut [Move] {
    let (checks, mut front) = (Checks::of(position), 0);
    for index in 0..moves.len() {
        let m = moves[index];
        let is_likely = checks.given_by(position, m)
            | position.them().contains(m.to())
            | (m.from() == position.our_king())
            | !m.is_normal()
            | killers.contains(&Some(m));
        moves.swap(front, index);
        front += usize::from(is_likely);
    }
    &mut moves[..front]
}

/// Adds the network's guess to each rank and sorts by that, or returns a defence that ends the game.
#[inline(always)]
fn sort_defences<G: Geometry>(
    network: Option<Network>,
    position: &Position,
    moves: &mut [Move],
    depth: Distance,
    ranks: &mut [i32],
) -> Option<Move> {
    hot!(G, {
        if let Some(network) = network {
            let defences = Defences::of::<G>(position, depth)?;
            let sum = defences.sum::<G>(network);
            for (&m, rank) in moves.iter().zip(ranks.iter_mut()) {
                let Some(guess) = defences.rank::<G>(network, sum, m) else { return Some(m) };
                *rank += guess;
            }
        }
        sort_by_ranks(moves, ranks);
        None
    })
}

/// The defences of a position in the prover's order, before any search.
#[derive(Clone, Copy)]
pub(crate) struct FirstOrder<'a> {
    pub settings: &'a Settings,
    pub position: &'a Position,
    pub depth: Distance,
}

impl WithGeometry for FirstOrder<'_> {
    type Output = Vec<Move>;

    fn run<G: Geometry>(self) -> Vec<Move> {
        let FirstOrder { settings, position, depth } = self;
        let mut moves = position.legal_moves().to_vec();
        let mut ranks = vec![0; moves.len()];
        let network = settings.network(Purpose::Refutations);
        if let Some(last) = sort_defences::<G>(network, position, &mut moves, depth, &mut ranks) {
            moves.sort_by_key(|&m| m != last);
        }
        moves
    }
}
