//! The order of the prover's moves. It changes the work, never the result.

use arrayvec::ArrayVec;
use deepmate_board::{
    Checks, Geometry, Key, MOST_MOVES, Move, MoveList, Position, Role, WithGeometry, hot,
};
use deepmate_model::{Distance, NEVER};

use crate::{
    cost::{BIT, log},
    guide::{Judge, activity::Activity},
    kernels::kernel::{Kernel, refuted_by},
    settings::Settings,
    tables::{endgames::MOST_MEN, intervals::Entry},
};

/// The last mating move first, then checks.
#[inline(always)]
pub(super) fn order_attacks<G: Geometry>(
    kernel: &Kernel<G>,
    position: &Position,
    moves: &mut [Move],
    depth: Distance,
) {
    let (checks, known) = (Checks::of(position), &kernel.searcher.known);
    let mut front = 0;
    for index in 0..moves.len() {
        // Below that depth the defender's positions are not in the table.
        if depth > 3 {
            known.tables.intervals.prefetch(known.key(&position.play_on::<G>(moves[index])));
        }
        if checks.given_by(position, moves[index]) {
            moves.swap(front, index);
            front += 1;
        }
    }
    kernel.replies.attack_first(depth, moves);
    if position.occupied().count() <= MOST_MEN {
        // Only a draw that may be claimed keeps an endgame table from deciding, and its way mostly holds.
        if known.endgame_distance(position, known.key(position)).is_some() {
            moves.sort_by_cached_key(|&m| {
                let child = position.play(m);
                known.endgame_distance(&child, known.key(&child))
            });
        }
    }
}

/// Sorts the defences by the work that they promise, or returns one that is known to refute.
#[inline(always)]
pub(super) fn order_defences<G: Geometry>(
    kernel: &mut Kernel<G>,
    settings: &Settings,
    position: &Position,
    moves: &mut MoveList,
    depth: Distance,
    hint: Option<Move>,
) -> Option<Entry> {
    hot!(G, {
        let known = kernel.searcher.known;
        let mut keys = ArrayVec::<Key, MOST_MOVES>::new();
        for &m in moves.iter() {
            let child = kernel.searcher.play(position, m);
            if known.is_drawn(&child) {
                return Some(refuted_by(m, NEVER));
            }
            keys.push(known.key(&child));
            known.tables.intervals.prefetch(keys[keys.len() - 1]);
        }
        if moves.len() == 1 || i32::from(depth) < settings.ordered_depth {
            return None;
        }
        let mut ranked = ArrayVec::<i32, MOST_MOVES>::new();
        for (&m, &key) in moves.iter().zip(&keys) {
            let interval = known.probe(&position.play_on::<G>(m), key, depth).interval;
            ranked.push(match interval.decides(depth) {
                Some(false) => return Some(refuted_by(m, interval.at_least)),
                Some(true) => 10_000,
                None => 0,
            });
        }
        let [reply, last] = kernel.replies.defences(depth, kernel.replies.last_attack);
        let is_guided = i32::from(depth) >= settings.guided_depth;
        let judge = if is_guided {
            Some(Judge::new(settings.network, position, false, depth))
        } else {
            None
        };
        for (&m, rank) in moves.iter().zip(&mut ranked) {
            let child = position.play_on::<G>(m);
            let Some(activity) = Activity::of::<G>(&child, false) else {
                return Some(refuted_by(m, NEVER));
            };
            let is_one = |other| i32::from(other == Some(m));
            let mut cost = *rank + prospects(position, m, &activity)
                - 30 * is_one(hint)
                - 10 * (is_one(reply) + is_one(last));
            if let Some(judge) = &judge {
                cost += risk::<G>(judge, m, &child, &activity);
            }
            *rank = cost << 16 | i32::from(m.to_bits());
        }
        ranked.sort_unstable();
        moves.clear();
        moves.extend(ranked.iter().filter_map(|&rank| Move::from_bits(rank as u16)));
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
        let judge = Judge::new(settings.network, position, false, depth);
        let mut moves = position.legal_moves().to_vec();
        moves.sort_by_cached_key(|&m| {
            let child = position.play_on::<G>(m);
            let activity = Activity::of::<G>(&child, false)?;
            Some(prospects(position, m, &activity) + risk::<G>(&judge, m, &child, &activity))
        });
        moves
    }
}

/// How likely the network thinks it that a defence is mated.
#[inline(always)]
fn risk<G: Geometry>(judge: &Judge, m: Move, child: &Position, activity: &Activity) -> i32 {
    6 * judge.weigh::<G>(m, child, activity).odds.clamp(-60 * BIT, 60 * BIT) / BIT
}

/// How much a defence leaves to the attacker: above all, how many moves must be refuted.
#[inline(always)]
fn prospects(position: &Position, m: Move, activity: &Activity) -> i32 {
    const WORTH: [i32; 7] = [0, 6, 18, 18, 30, 54, 0];
    let Activity { attacker, defender, is_check, .. } = activity;
    let captured =
        if position.them().contains(m.to()) { WORTH[position.role_of(m.to()) as usize] } else { 0 };
    let hangs = attacker.targets.contains(m.to()) && position.role_of(m.from()) != Role::Pawn;
    let checks = if *is_check { 10 } else { 4 * defender.all_checks.min(3) as i32 };
    let queens = m.promotion() == Some(Role::Queen);
    45 * log(attacker.moves() as f32 + 1.0) / BIT + 8 * i32::from(hangs)
        - (6 * defender.king_moves as i32 + captured + checks + 20 * i32::from(queens))
}
