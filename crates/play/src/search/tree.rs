//! Alpha-beta below the root, and the quiescence search at its leaves.

use arrayvec::ArrayVec;
use deepmate_board::{Board, Geometry, Move, Position, Role, hot};

use super::{
    MATE, MATE_IN_SIGHT, MAX_PLY,
    exchange::{booty, gains},
    frame::{Frame, late_move_reduction},
    history::arrival,
    ordering::{Hints, Picker, is_quiet},
    table::Entry,
    worker::{Worker, key},
};
use crate::eval::evaluate;

impl<G: Geometry> Worker<'_, G> {
    /// The value of a move. All but a node's first are scouted, `reduction` plies less deep.
    #[inline(always)]
    pub fn try_move(
        &mut self,
        position: &Position,
        m: Move,
        frame: Frame,
        reduction: Option<i32>,
    ) -> i32 {
        let next = position.play_on::<G>(m);
        self.shared.table.prefetch(key(&next));
        self.stack[frame.ply + 2].arrival = arrival(position, m);
        let depth = frame.depth - 1;
        if let Some(reduction) = reduction {
            let reduction = (reduction - i32::from(next.is_check())).min(depth - 1).max(0);
            let first_look = frame.scout(depth - reduction);
            let is_cut = first_look.is_cut || reduction > 0;
            let mut value = -self.search(&next, Frame { is_cut, ..first_look });
            if value > frame.alpha && reduction > 0 {
                value = -self.search(&next, frame.scout(depth));
            }
            if value <= frame.alpha || !frame.is_principal() {
                return value;
            }
        }
        -self.search(&next, frame.child(depth))
    }

    fn search(&mut self, position: &Position, frame: Frame) -> i32 {
        hot!(G, {
            self.lines[frame.ply].clear();
            let key = key(position);
            if self.is_draw(position, key, frame.ply) {
                return 0;
            }
            self.path.push(key);
            let value = self.search_node(position, key, frame);
            self.path.pop();
            value
        })
    }

    #[inline(always)]
    fn search_node(&mut self, position: &Position, key: u64, mut frame: Frame) -> i32 {
        let (ply, is_principal, is_check) = (frame.ply, frame.is_principal(), position.is_check());
        frame.depth = frame.depth.max(0) + i32::from(is_check);
        if frame.depth == 0 || ply >= MAX_PLY - 1 {
            return self.quiesce(position, frame);
        }
        // No mate here can beat a shorter one that is known.
        if self.visit() || frame.alpha >= MATE - ply as i32 - 1 {
            return frame.alpha;
        }

        let known = self.probe(key, ply);
        if let Some(entry) = known.filter(|entry| !is_principal && entry.depth >= frame.depth)
            && entry.settles(frame.alpha, frame.beta)
            && position.counter() < 90
        {
            return entry.value;
        }

        let at_sight = if is_check { -MATE } else { self.at_sight(position, known) };
        let standing = if is_check { -MATE } else { self.history.corrected(position, at_sight) };
        self.stack[ply + 2].standing = standing;
        self.stack[ply + 3].killer = None;
        let is_improving = standing > self.stack[ply].standing;
        let hope = known.filter(|entry| entry.settles(standing, standing));
        let hope = hope.map_or(standing, |entry| entry.value);
        // Zugzwang is the rule on the 3x3 board, and its trees are small.
        let prunes = G::BOARD == Board::Standard && !is_check;
        if prunes
            && !is_principal
            && let Some(value) = self.cut_early(position, frame, hope, is_improving)
        {
            return value;
        }

        let from_table = known.and_then(|entry| entry.best);
        if from_table.is_none() && frame.depth >= 4 {
            frame.depth -= 1;
        }
        let before = [self.stack[ply + 1].arrival, self.stack[ply].arrival];
        let killer = self.stack[ply + 2].killer;
        let mut picker = Picker::new();
        // The table's move often ends the node, and then no other is generated.
        let mut early = from_table.filter(|&m| position.is_legal_normal_on::<G>(m));
        let hints = Hints { from_table, is_tried: early.is_some(), killer, before };
        let mut is_generated = false;

        let (depth, first_alpha) = (frame.depth, frame.alpha);
        let (mut best_value, mut best, mut tried) = (-MATE, None, 0);
        let mut failed_quiet = ArrayVec::<Move, 32>::new();
        loop {
            if early.is_none() && !std::mem::replace(&mut is_generated, true) {
                picker.add_all::<G>(position, self.history, &hints);
            }
            let Some(m) = early.take().or_else(|| picker.pick()) else { break };
            let is_quiet = is_quiet(position, m);
            let record = if is_quiet { self.history.of(position, m, before) } else { 0 };
            // Moves are skipped only once one is known not to lose, so that mates stay true.
            if prunes && best_value > -MATE_IN_SIGHT && depth <= 8 {
                let is_late = tried >= (3 + depth * depth) >> u32::from(!is_improving);
                let is_futile = standing + 90 + 80 * depth <= frame.alpha;
                if is_quiet && (is_late || is_futile || record < -3000 * depth) {
                    picker.skip_quiet();
                    continue;
                }
                if !gains(position, m, if is_quiet { -45 * depth } else { -95 * depth }) {
                    continue;
                }
            }
            let mut reduction = 0;
            if depth >= 3 && tried > i32::from(is_principal) && (is_quiet || !gains(position, m, 0))
            {
                reduction = late_move_reduction(depth, tried)
                    + i32::from(!is_improving)
                    + i32::from(frame.is_cut)
                    - i32::from(is_principal)
                    - i32::from(Some(m) == killer || !is_quiet)
                    - record / 8192;
            }
            let value = self.try_move(position, m, frame, (tried > 0).then_some(reduction));
            if self.is_stopped {
                return 0;
            }
            tried += 1;
            best_value = best_value.max(value);
            if value > frame.alpha {
                (frame.alpha, best) = (value, Some(m));
                if is_principal {
                    self.extend_line(ply, m);
                }
            }
            if value >= frame.beta {
                if is_quiet {
                    let bonus = (250 * depth - 150).min(2000);
                    self.stack[ply + 2].killer = Some(m);
                    self.history.reward(position, m, before, bonus);
                    for &failed in &failed_quiet {
                        self.history.reward(position, failed, before, -bonus);
                    }
                }
                break;
            }
            if is_quiet && !failed_quiet.is_full() {
                failed_quiet.push(m);
            }
        }

        if tried == 0 {
            return if is_check { ply as i32 - MATE } else { 0 };
        }
        let (is_at_least, is_at_most) = (best_value > first_alpha, best_value < frame.beta);
        let entry = Entry { best, value: best_value, at_sight, depth, is_at_least, is_at_most };
        if !is_check
            && best.is_none_or(|m| is_quiet(position, m))
            && entry.settles(standing, standing)
        {
            self.history.correct(position, best_value - standing, depth);
        }
        self.store(key, ply, entry);
        best_value
    }

    /// The evaluation, from the table if it is there.
    #[inline(always)]
    fn at_sight(&self, position: &Position, known: Option<Entry>) -> i32 {
        let stored = known.map(|entry| entry.at_sight).filter(|&value| value != -MATE);
        stored.unwrap_or_else(|| evaluate::<G>(self.shared.weights, position))
    }

    /// A value for a node so good that no move needs a search: by a margin, or even after a pass.
    #[inline(always)]
    fn cut_early(
        &mut self,
        position: &Position,
        frame: Frame,
        hope: i32,
        is_improving: bool,
    ) -> Option<i32> {
        let Frame { beta, depth, ply, .. } = frame;
        if hope < beta || beta.abs() >= MATE_IN_SIGHT || hope >= MATE_IN_SIGHT {
            return None;
        }
        if depth <= 7 && hope - 75 * (depth - i32::from(is_improving)) >= beta {
            return Some((hope + beta) / 2);
        }
        let has_piece = (position.us() & !position.by_role(Role::Pawn)).more_than_one();
        if depth < 3 || !has_piece || self.stack[ply + 1].arrival == 0 {
            return None;
        }
        self.stack[ply + 2].arrival = 0;
        let reduction = 4 + depth / 4 + ((hope - beta) / 200).min(2);
        // A fresh counter keeps repetitions from being seen across the pass.
        let passed = position.pass().with_counter(0);
        let value = -self.search(&passed, frame.scout(depth - reduction));
        (value >= beta).then_some(if value >= MATE_IN_SIGHT { beta } else { value })
    }

    /// Plays out captures, and the answers to checks, until the position is quiet.
    fn quiesce(&mut self, position: &Position, mut frame: Frame) -> i32 {
        hot!(G, {
            let (ply, key, first_alpha) = (frame.ply, key(position), frame.alpha);
            if self.visit() || ply >= MAX_PLY - 1 || position.is_insufficient_material() {
                return 0;
            }
            let known = self.probe(key, ply);
            if let Some(entry) = known.filter(|entry| entry.settles(frame.alpha, frame.beta))
                && !frame.is_principal()
            {
                return entry.value;
            }
            let is_check = position.is_check();
            let at_sight = if is_check { -MATE } else { self.at_sight(position, known) };
            let standing = if is_check {
                ply as i32 - MATE
            } else {
                self.history.corrected(position, at_sight)
            };
            let unsearched = Entry {
                best: None,
                value: standing,
                at_sight,
                depth: 0,
                is_at_least: true,
                is_at_most: false,
            };
            if standing >= frame.beta {
                if known.is_none() {
                    self.store(key, ply, unsearched);
                }
                return standing;
            }
            let mut picker = Picker::new();
            if is_check {
                picker.add_all::<G>(position, self.history, &Hints::default());
            } else {
                picker.add_captures::<G>(position);
            }
            let (mut best_value, mut best) = (standing, None);
            frame.alpha = frame.alpha.max(standing);
            while let Some(m) = picker.pick() {
                let is_futile =
                    !is_check && m.is_normal() && standing + booty(position, m) + 200 < frame.alpha;
                if best_value > -MATE_IN_SIGHT
                    && (is_futile || is_quiet(position, m) || !gains(position, m, -20))
                {
                    continue;
                }
                let value = -self.quiesce(&position.play_on::<G>(m), frame.child(0));
                if self.is_stopped {
                    return 0;
                }
                best_value = best_value.max(value);
                if value > frame.alpha {
                    (frame.alpha, best) = (value, Some(m));
                }
                if value >= frame.beta {
                    break;
                }
            }
            let (is_at_least, is_at_most) = (best_value > first_alpha, best_value < frame.beta);
            let entry = Entry { best, value: best_value, is_at_least, is_at_most, ..unsearched };
            self.store(key, ply, entry);
            best_value
        })
    }
}
