//! The network that ranks the prover's defences by the work that each would leave.
//!
//! The position is summed once, and a move adds only a few rows to that. Near the leaves even
//! making each move would cost more than a better choice saves, so there only checks are made.

use deepmate_board::{
    Bitboard, Checks, Geometry, Move, Position, Role, attacks::pawn_attacks, hot, reach,
};
use deepmate_model::Distance;

use super::{
    activity::Activity,
    features::{Feature, LEVELS, MEN_FEATURES, OFFSETS, View, level, starts},
    network::{Accumulator, Network},
};

/// From this depth on, every defence is made and looked at.
const CLOSE_LOOK: Distance = 4;
/// The network has seen no greater depth.
const DEEPEST: Distance = 6;

/// How many values each feature has: those of the position, of a move, and of its result.
const OF_POSITION: [usize; 5] = [DEEPEST as usize + 1, 512, 3 * LEVELS, 64, 9 * 25];
const OF_MOVE: [usize; 6] =
    [6 * OFFSETS, 6 * OFFSETS, 6 * OFFSETS, 6 * 7 * 12, 512 + 5 * 48, 6 * 64];
const OF_RESULT: [usize; 6] = [2 * 64, 64, 2 * 25, 512, 2 * 9, 2 * 32];
const POSITION_STARTS: ([Feature; 5], Feature) = starts(MEN_FEATURES, OF_POSITION);
const MOVE_STARTS: ([Feature; 6], Feature) = starts(POSITION_STARTS.1, OF_MOVE);
const RESULT_STARTS: ([Feature; 6], Feature) = starts(MOVE_STARTS.1, OF_RESULT);
pub const DEFENCE_FEATURES: usize = RESULT_STARTS.1;

/// What the network sees of a position with the defender on move, and of its moves.
pub(crate) struct Defences<'a> {
    position: &'a Position,
    depth: Distance,
    view: View,
    checks: Checks,
    activity: Activity,
    /// The squares on the lines of the attacker's bishops, rooks and queens.
    lines: [Bitboard; 3],
}

impl<'a> Defences<'a> {
    /// `None` if the defender has no move.
    #[inline(always)]
    pub fn of<G: Geometry>(position: &'a Position, depth: Distance) -> Option<Defences<'a>> {
        let mut lines = [Bitboard::EMPTY; 3];
        for (lines, role) in lines.iter_mut().zip([Role::Bishop, Role::Rook, Role::Queen]) {
            for from in position.by_role(role) & position.them() {
                *lines |= reach(role, from, position.occupied());
            }
        }
        Some(Defences {
            position,
            depth,
            view: View::new(position, false, depth),
            checks: Checks::of(position),
            activity: Activity::of::<G>(position, true)?,
            lines,
        })
    }

    #[inline(always)]
    pub fn position_features<G: Geometry>(&self, mut add: impl FnMut(Feature)) {
        let Activity { attacker, defender, is_check, threatens_mate } = &self.activity;
        let forcing = usize::from(*is_check) + 2 * usize::from(*threatens_mate);
        self.view.men(self.position, &mut add);
        let features = [
            self.depth.min(DEEPEST).into(),
            self.view
                .window(open::<G>(self.position.us(), &self.activity), self.position.our_king()),
            forcing * LEVELS + level(attacker.moves()),
            attacker.all_checks.min(7) * 8 + attacker.safe_checks.min(7),
            attacker.king_moves.min(8) * 25
                + defender.all_checks.min(4) * 5
                + defender.safe_checks.min(4),
        ];
        for (feature, start) in features.into_iter().zip(POSITION_STARTS.0) {
            add(start + feature);
        }
    }

    /// `None` if the move is seen to leave the attacker without one.
    #[inline(always)]
    pub fn move_features<G: Geometry>(&self, m: Move, mut add: impl FnMut(Feature)) -> Option<()> {
        let Defences { position, view, .. } = self;
        let (from, to, occupied) = (m.from(), m.to(), position.occupied());
        let role = m.promotion().unwrap_or(position.role_of(from));
        let (index, attacked) = (role as usize - 1, self.activity.defender.guarded);
        let prey = if position.them().contains(to) { position.role_of(to) as usize } else { 0 };
        let is_check = self.checks.by(role).contains(to);
        let danger = match attacked.contains(to) {
            true => {
                1 + usize::from(
                    position.pass().their_attackers(to, occupied ^ from).without(from).is_empty(),
                )
            }
            false => 0,
        };
        let prospects = if role == Role::King {
            view.window(open::<G>(position.us() ^ from, &self.activity), to)
        } else {
            let targets = match role {
                Role::Pawn => pawn_attacks(position.turn(), to),
                _ => reach(role, to, occupied ^ from),
            };
            let hits = |men: Bitboard| usize::from((targets & position.them() & men).any());
            let checks = targets & self.checks.by(role) & !position.us();
            let next_checks = usize::from(checks.any()) + usize::from((checks & !attacked).any());
            let roles = hits(position.by_role(Role::Queen)) * 8
                + hits(position.by_role(Role::Rook)) * 4
                + hits(position.by_role(Role::Bishop) | position.by_role(Role::Knight)) * 2
                + hits(position.by_role(Role::Pawn));
            512 + index * 48 + next_checks * 16 + roles
        };
        let on_lines = |square| {
            self.lines.iter().fold(0, |bits, line| 2 * bits + usize::from(line.contains(square)))
        };
        let features = [
            index * OFFSETS + view.offset(to, position.our_king()),
            index * OFFSETS + view.offset(from, position.our_king()),
            index * OFFSETS + view.offset(to, position.their_king()),
            (index * 7 + if m.is_normal() { prey } else { 6 }) * 12
                + danger * 4
                + usize::from(is_check) * 2
                + usize::from(attacked.contains(from)),
            prospects,
            index * 64 + on_lines(from) * 8 + on_lines(to),
        ];
        for (feature, start) in features.into_iter().zip(MOVE_STARTS.0) {
            add(start + feature);
        }
        if is_check || self.depth >= CLOSE_LOOK {
            for (feature, start) in self.result_features::<G>(m)?.into_iter().zip(RESULT_STARTS.0) {
                add(start + feature);
            }
        }
        Some(())
    }

    #[inline(always)]
    fn result_features<G: Geometry>(&self, m: Move) -> Option<[Feature; 6]> {
        hot!(G, {
            let child = self.position.play_on::<G>(m);
            let activity = Activity::of::<G>(&child, false)?;
            let Activity { attacker, defender, is_check, .. } = &activity;
            let in_check = usize::from(*is_check);
            let hanging = attacker.targets & child.them();
            let hangs = |role: Role| usize::from((hanging & child.by_role(role)).any());
            Some([
                in_check * 64 + attacker.moves().min(63),
                attacker.all_checks.min(7) * 8 + attacker.safe_checks.min(7),
                in_check * 25 + defender.all_checks.min(4) * 5 + defender.safe_checks.min(4),
                self.view.window(open::<G>(child.them(), &activity), child.their_king()),
                in_check * 9 + attacker.king_moves.min(8),
                in_check * 32
                    + usize::from(hanging.contains(m.to())) * 16
                    + hangs(Role::Queen) * 8
                    + hangs(Role::Rook) * 4
                    + hangs(Role::Bishop) * 2
                    + hangs(Role::Knight),
            ])
        })
    }

    /// The sum that all moves share.
    #[inline(always)]
    pub fn sum<G: Geometry>(&self, network: Network) -> Accumulator {
        let mut sum = Accumulator::ZERO;
        self.position_features::<G>(
            #[inline(always)]
            |feature| sum.add(network, feature),
        );
        sum
    }

    /// The lower, the sooner the defence should be tried. `None` if it ends the game.
    #[inline(always)]
    pub fn rank<G: Geometry>(
        &self,
        network: Network,
        mut sum: Accumulator,
        m: Move,
    ) -> Option<i32> {
        self.move_features::<G>(
            m,
            #[inline(always)]
            |feature| sum.add(network, feature),
        )?;
        Some(network.guess(&sum, false).odds)
    }
}

/// Where the defending king may stand.
#[inline(always)]
fn open<G: Geometry>(defenders: Bitboard, activity: &Activity) -> Bitboard {
    G::BOARD.squares() & !defenders & !activity.defender.guarded
}
