//! Finds one side's wins in a slice, by increasing distance to mate.
//!
//! The defender loses in `n` when no quiet move reaches a position that is still *open* (legal, and
//! not won within `n`) and every conversion loses within `n`. The attacker wins in `n + 1` with a
//! move to such a loss, or with a conversion that does.

use deepmate_board::{Bitboard, Color, prefetch};
use rayon::prelude::*;

use super::{
    memory::Zeroed,
    plane::{Plane, PlaneCodes},
    quiet::QuietMoves,
    row,
    slice::Slice,
    vector::vectorised,
};
use crate::{
    progress::{BuildError, Meter},
    value::{DRAW, LONGEST_MATE},
};

/// The planes that a thread takes at a time, between two polls.
const BATCH: usize = 128;
/// How much of the work that is left each distance is taken to be, for the progress bar.
const SHARE_OF_A_DISTANCE: f64 = 0.06;

/// The next distance at which a conversion counts, for each row of a plane and for all of them.
/// It spares a search through all the codes at each distance.
#[derive(Clone, Copy)]
struct Due {
    rows: [u8; 64],
    first: u8,
}

impl Due {
    fn all(distance: u8) -> Due {
        Due { rows: [distance; 64], first: distance }
    }

    /// Asks for the rows that the plane after `at` will need. The generator mostly waits for memory.
    #[inline(always)]
    fn prefetch_next(due: &[Due], codes: &[PlaneCodes], at: usize, distance: u8) {
        if let Some(next) = due.get(at + 1).filter(|next| next.first == distance) {
            for square in Bitboard(row::find(&next.rows, distance)) {
                prefetch(&codes[at + 1][square as usize]);
            }
        }
    }

    /// Adds to `found` the positions whose best conversion wins, or loses, in `distance`.
    #[inline(always)]
    fn collect<const WINS: bool>(&mut self, codes: &PlaneCodes, distance: u8, found: &mut Plane) {
        for square in Bitboard(row::find(&self.rows, distance)) {
            let mut distances = codes[square as usize];
            if WINS {
                distances.iter_mut().for_each(|code| *code = code.wrapping_neg());
            }
            found.0[square as usize] |= row::find(&distances, distance);
            self.rows[square as usize] = row::least_above(&distances, distance);
        }
        self.first = row::least_above(&self.rows, distance);
    }
}

#[inline(always)]
fn record(codes: &mut PlaneCodes, positions: &Plane, code: u8) {
    let rows = positions.rows();
    for square in rows {
        prefetch(&codes[square as usize]);
    }
    for square in rows {
        row::set(&mut codes[square as usize], positions.0[square as usize], code);
    }
}

/// The positions with the attacker to move.
struct Attacker<'a> {
    codes: &'a mut [PlaneCodes],
    due: Vec<Due>,
    open: Zeroed<Plane>,
    has_open: Vec<bool>,
    /// The planes in which the last pass found wins.
    has_won: Vec<bool>,
}

/// The positions with the defender to move.
struct Defender<'a> {
    codes: &'a mut [PlaneCodes],
    due: Vec<Due>,
    /// Not lost yet, but with no conversion that holds out longer than the distance in hand.
    candidates: Zeroed<Plane>,
    has_candidates: Vec<bool>,
    /// What the last pass found lost. Planes without `has_lost` hold leftovers.
    lost: Zeroed<Plane>,
    has_lost: Vec<bool>,
}

/// Settles the attacker's wins and the defender's losses, and makes draws of the defender's other
/// positions that have no winning conversion. `legal` has the attacker to move, and `codes` are the
/// attacker's and the defender's.
pub(super) fn find_wins(
    slice: &Slice,
    color: Color,
    legal: Zeroed<Plane>,
    codes: [&mut [PlaneCodes]; 2],
    meter: &Meter,
    mut share: f64,
) -> Result<(), BuildError> {
    let ([attacker_codes, defender_codes], planes) = (codes, slice.planes);
    let mut attacker = Attacker {
        codes: attacker_codes,
        due: vec![Due::all(1); planes],
        open: legal,
        has_open: vec![true; planes],
        has_won: vec![false; planes],
    };
    let mut defender = Defender {
        codes: defender_codes,
        due: vec![Due::all(0); planes],
        candidates: Zeroed::new(planes, slice.material)?,
        has_candidates: vec![false; planes],
        lost: Zeroed::new(planes, slice.material)?,
        has_lost: vec![false; planes],
    };
    let mut distance = 0;
    while distance <= LONGEST_MATE {
        defender.find_losses(slice, !color, &attacker, distance, meter)?;
        if distance == LONGEST_MATE {
            break;
        }
        distance += 1;
        attacker.find_wins(slice, color, &defender, distance, meter)?;
        if !attacker.has_won.contains(&true) {
            // Nothing more happens until a conversion counts. A win in n follows the losses in n - 1.
            let first = |due: &[Due]| due.iter().map(|due| due.first).min().unwrap_or(u8::MAX);
            distance = first(&defender.due).min(first(&attacker.due) - 1);
        }
        meter.advance(share * SHARE_OF_A_DISTANCE);
        share *= 1.0 - SHARE_OF_A_DISTANCE;
    }
    meter.advance(share);
    defender.draw_the_rest(meter)
}

impl Attacker<'_> {
    fn find_wins(
        &mut self,
        slice: &Slice,
        color: Color,
        defender: &Defender,
        distance: u8,
        meter: &Meter,
    ) -> Result<(), BuildError> {
        let lost = (&defender.lost[..], &defender.has_lost[..]);
        let batches = (
            self.codes.par_chunks_mut(BATCH),
            self.due.par_chunks_mut(BATCH),
            self.open.par_chunks_mut(BATCH),
            self.has_open.par_chunks_mut(BATCH),
            self.has_won.par_chunks_mut(BATCH),
        );
        batches.into_par_iter().enumerate().try_for_each(|(batch, parts)| {
            let (codes, due, open, has_open, has_won) = parts;
            has_won.fill(false);
            vectorised!({
                for at in 0..codes.len() {
                    Due::prefetch_next(due, codes, at, distance);
                    if !has_open[at] && due[at].first != distance {
                        continue;
                    }
                    let mut won = Plane::EMPTY;
                    let mut found = due[at].first == distance;
                    if found {
                        due[at].collect::<true>(&codes[at], distance, &mut won);
                    }
                    if let Some(moves) = QuietMoves::new(slice, color, batch * BATCH + at) {
                        found |= moves.add_origins(&mut won, lost, None);
                    } else {
                        has_open[at] = false;
                    }
                    if !found {
                        continue;
                    }
                    won.combine(&open[at], |won, open| won & open);
                    if won.any() {
                        record(&mut codes[at], &won, distance.wrapping_neg());
                        open[at].remove(&won);
                        (has_won[at], has_open[at]) = (true, open[at].any());
                    }
                }
            });
            meter.poll()
        })
    }
}

impl Defender<'_> {
    fn find_losses(
        &mut self,
        slice: &Slice,
        color: Color,
        attacker: &Attacker,
        distance: u8,
        meter: &Meter,
    ) -> Result<(), BuildError> {
        let open = (&attacker.open[..], &attacker.has_open[..]);
        let batches = (
            self.codes.par_chunks_mut(BATCH),
            self.due.par_chunks_mut(BATCH),
            self.candidates.par_chunks_mut(BATCH),
            self.has_candidates.par_chunks_mut(BATCH),
            self.lost.par_chunks_mut(BATCH),
            self.has_lost.par_chunks_mut(BATCH),
        );
        batches.into_par_iter().enumerate().try_for_each(|(batch, parts)| {
            let (codes, due, candidates, has_candidates, lost, has_lost) = parts;
            has_lost.fill(false);
            vectorised!({
                for at in 0..codes.len() {
                    Due::prefetch_next(due, codes, at, distance);
                    let (plane, candidates) = (batch * BATCH + at, &mut candidates[at]);
                    let is_due = due[at].first == distance;
                    if is_due {
                        due[at].collect::<false>(&codes[at], distance, candidates);
                        has_candidates[at] = candidates.any();
                    }
                    if !has_candidates[at] {
                        continue;
                    }
                    let Some(moves) = QuietMoves::new(slice, color, plane) else { continue };
                    if !is_due && !moves.may_reach(&attacker.has_won) {
                        continue;
                    }
                    let mut escapes = Plane::EMPTY;
                    moves.add_origins(&mut escapes, open, Some(candidates));
                    if escapes.covers(candidates) {
                        continue;
                    }
                    let lost = &mut lost[at];
                    *lost = *candidates;
                    lost.remove(&escapes);
                    if distance == 0 {
                        // The defender is not in check where the attacker could be on move.
                        let mut stalemates = *lost;
                        stalemates.combine(&open.0[plane], |stuck, unchecked| stuck & unchecked);
                        record(&mut codes[at], &stalemates, DRAW);
                        candidates.remove(&stalemates);
                        lost.remove(&stalemates);
                    }
                    record(&mut codes[at], lost, distance);
                    candidates.remove(lost);
                    (has_lost[at], has_candidates[at]) = (true, candidates.any());
                }
            });
            meter.poll()
        })
    }

    fn draw_the_rest(&mut self, meter: &Meter) -> Result<(), BuildError> {
        let batches = self.codes.par_chunks_mut(BATCH).zip(self.candidates.par_chunks(BATCH));
        batches.try_for_each(|(codes, candidates)| {
            vectorised!({
                for (codes, candidates) in codes.iter_mut().zip(candidates) {
                    record(codes, candidates, DRAW);
                }
            });
            meter.poll()
        })
    }
}
