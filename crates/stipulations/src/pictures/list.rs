//! Every picture that a diagram may end in, and whether one can still be reached from a position.

use deepmate_board::{Color, Position, Role, Square};

use super::{
    cages::{Cage, Cages, Winner, bit},
    duties::{Assignment, Assignments},
    goals::{Ends, Goal, Goals},
    men::{Change, LOSER, Men, Place, WINNER},
};
use crate::{
    budget::{Budget, Meter},
    routes::{Man, NEVER, Routes},
};

/// With more moves, sums of distances would not fit their bytes.
const MOST_MOVES: u8 = 50;
/// Castling does the work of this many moves more.
const CASTLING_GAIN: u8 = 2;
const MOST_PICTURES: usize = 1 << 18;
/// Adding a picture takes as long as so many nodes of the search.
const NODES_PER_PICTURE: usize = 4;

/// The moves that are left.
#[derive(Clone, Copy)]
pub struct Clock {
    /// Of each side, with what castling may gain.
    moves: [u8; 2],
    most_captures: u8,
    /// Before a capture that the winner follows with n moves, the loser has at most this less n.
    deadline: u8,
    /// A pawn may then be taken on a square that it cannot reach.
    has_en_passant: bool,
}

impl Clock {
    #[inline(always)]
    pub fn new(position: &Position, loser: Color, [loser_moves, winner_moves]: [u8; 2]) -> Clock {
        let gain = |color| CASTLING_GAIN * u8::from(position.may_castle(color));
        Clock {
            moves: [loser_moves + gain(loser), winner_moves + gain(!loser)],
            most_captures: winner_moves,
            deadline: loser_moves.max(winner_moves.saturating_sub(1)) + gain(loser) + gain(!loser),
            has_en_passant: position.en_passant().is_some() && position.turn() != loser,
        }
    }
}

/// A picture that may still be reached.
#[derive(Clone, Copy)]
pub struct Prospect {
    picture: u32,
    /// The moves that each side can spare.
    spare: [u8; 2],
    /// For each square: the fewest moves that the winner needs after a capture there, or `NEVER` if
    /// he has no time for one.
    after_capture: [u8; 64],
}

pub struct Pictures {
    goals: Goals,
    /// For each picture, the goals of the loser's men and then of the winner's.
    all: Vec<Goal>,
    counts: [usize; 2],
    pub men: Men,
    pub at_start: Vec<Prospect>,
}

impl Pictures {
    /// `moves` are the loser's and the winner's. `None` if the pictures are too many, or the search is stopped.
    pub fn list(
        root: &Position,
        loser: Color,
        moves: [u8; 2],
        budget: &Budget,
    ) -> Option<Pictures> {
        let men = Men::of(root, loser).filter(|_| moves[0].max(moves[1]) <= MOST_MOVES)?;
        let clock = Some(Clock::new(root, loser, moves)).filter(|it| !it.has_en_passant)?;
        let counts = [LOSER, WINNER].map(|side| men.side(side).len());
        let (goals, all, at_start) = (Goals::new(), Vec::new(), Vec::new());
        let mut pictures = Pictures { goals, all, counts, men, at_start };
        let mut meter = Meter::new(budget);
        let mut assignments = Assignments::new(root, &men, clock.moves[WINNER]);
        let visit = |cage: Option<&Cage>| {
            let Some(cage) = cage else { return meter.spend(1).ok() };
            let assignments = assignments.of(cage, &mut pictures.goals, &mut meter)?;
            meter.spend(NODES_PER_PICTURE * assignments.len()).ok()?;
            pictures.add(cage, assignments, clock)
        };
        let winner = Winner::new(&men, clock.moves[WINNER]);
        let mut cages = Cages::new(loser, men.side(LOSER), &winner, visit);
        Square::ALL.into_iter().try_for_each(|king| cages.around(king, clock.moves[LOSER]))?;
        Some(pictures)
    }

    /// Adds those pictures of a cage that can be reached. `None` if there are too many.
    fn add(&mut self, cage: &Cage, assignments: &[Assignment], clock: Clock) -> Option<()> {
        let (men, mut caged) = (self.men, [None, None]);
        for assignment in assignments {
            let assignment = &assignment[..self.counts[WINNER]];
            let idle = idle_men(assignment, men.side(WINNER));
            if idle < cage.captures {
                continue;
            }
            let caged = match &mut caged[usize::from(idle > 0)] {
                Some(goals) => goals,
                none => none.insert(self.goals_of(cage, idle > 0)?),
            };
            let (start, picture) = (self.all.len(), self.at_start.len() as u32);
            self.all.extend(caged.iter().chain(assignment));
            match self.prospect(picture, &men, clock) {
                Some(prospect) => self.at_start.push(prospect),
                None => self.all.truncate(start),
            }
        }
        (self.at_start.len() <= MOST_PICTURES).then_some(())
    }

    fn goals_of(&mut self, cage: &Cage, may_capture: bool) -> Option<Vec<Goal>> {
        let ends = std::iter::once(Some((cage.king, bit(Role::King))))
            .chain(cage.ends[1..].iter().copied());
        let goal = |(man, end): (&Place, Option<(Square, u8)>)| {
            let Some((square, roles)) = end else { return Some(Goal::NONE) };
            let is_pawn = man.role() == Role::Pawn;
            let is_possible = |role| roles & bit(role) != 0 && (is_pawn || role == man.role());
            let ends: Ends =
                Role::ALL.map(|role| is_possible(role).then_some(square).into_iter().collect());
            self.goals.add(ends, is_pawn.then_some((self.men.loser, may_capture)))
        };
        self.men.side(LOSER).iter().zip(ends).map(goal).collect()
    }

    #[inline(always)]
    fn goals(&self, picture: u32) -> [&[Goal]; 2] {
        let size = self.counts[LOSER] + self.counts[WINNER];
        self.all[picture as usize * size..][..size].split_at(self.counts[LOSER]).into()
    }

    /// What is left of a prospect after a move.
    #[inline(always)]
    pub fn after(
        &self,
        before: &Prospect,
        change: Change,
        men: &Men,
        clock: Clock,
    ) -> Option<Prospect> {
        let (goals, Change { side, mover, taken }) = (self.goals(before.picture), change);
        // Most moves waste time that their side does not have.
        if let Some((man, from)) = mover
            && (side == WINNER || goals[side][man] != Goal::NONE)
        {
            let distance = |place| self.goals.distance(goals[side][man], place);
            if distance(men.side(side)[man]) + 1 > distance(from) + before.spare[side] {
                return None;
            }
        }
        if taken.is_some_and(|man| goals[1 - side][man] != Goal::NONE) {
            return None;
        } else if side == WINNER || taken.is_some() {
            return self.prospect(before.picture, men, clock);
        }
        let spare = self.spare(goals[LOSER], men.side(LOSER), clock.moves[LOSER])?;
        let spare = self.offer(goals, men, clock, &before.after_capture, spare)?;
        Some(Prospect { spare: [spare, before.spare[WINNER]], ..*before })
    }

    #[inline(always)]
    fn prospect(&self, picture: u32, men: &Men, clock: Clock) -> Option<Prospect> {
        let goals = self.goals(picture);
        let victims = victims(goals[LOSER], men.side(LOSER)).count() as u8;
        if victims > clock.most_captures {
            return None;
        }
        let winners = self.spare(goals[WINNER], men.side(WINNER), clock.moves[WINNER])?;
        let losers = self.spare(goals[LOSER], men.side(LOSER), clock.moves[LOSER])?;
        let mut after_capture = [NEVER; 64];
        if victims > 0 {
            for (&goal, &place) in goals[WINNER].iter().zip(men.side(WINNER)) {
                let moves = self.goals.distance(goal, place) + winners;
                if moves > 0 && place != Place::TAKEN {
                    self.add_captures(
                        &mut after_capture,
                        place.man(!men.loser, victims),
                        goal,
                        moves,
                    );
                }
            }
        }
        let losers = self.offer(goals, men, clock, &after_capture, losers)?;
        Some(Prospect { picture, spare: [losers, winners], after_capture })
    }

    /// The moves that a side has beyond those that bring its men to their goals.
    #[inline(always)]
    fn spare(&self, goals: &[Goal], places: &[Place], moves: u8) -> Option<u8> {
        let mut needed = 0;
        for (&goal, &place) in goals.iter().zip(places) {
            needed += u32::from(self.goals.distance(goal, place));
        }
        u32::from(moves).checked_sub(needed).map(|spare| spare as u8)
    }

    /// Adds the squares on which a man can capture on a way of so many moves to his goal.
    #[inline(always)]
    fn add_captures(&self, after_capture: &mut [u8; 64], man: Man, goal: Goal, moves: u8) {
        for (role, before) in &Routes::of(man).capturing {
            let after = self.goals.distances(goal, *role);
            for square in 0..64 {
                let fits = before[square].wrapping_add(after[square]) <= moves;
                after_capture[square] =
                    after_capture[square].min(if fits { after[square] } else { NEVER });
            }
        }
    }

    /// What is left of the loser's `spare` moves, once each man that must be taken has gone where he can be.
    #[inline(always)]
    fn offer(
        &self,
        goals: [&[Goal]; 2],
        men: &Men,
        clock: Clock,
        after_capture: &[u8; 64],
        mut spare: u8,
    ) -> Option<u8> {
        if clock.has_en_passant {
            return Some(spare);
        }
        let idle = idle_men(goals[WINNER], men.side(WINNER));
        for place in victims(goals[LOSER], men.side(LOSER)) {
            let (distances, mut least) =
                (&Routes::of(place.man(men.loser, idle)).in_any_role, NEVER);
            for square in 0..64 {
                let is_in_time =
                    distances[square].wrapping_add(after_capture[square]) <= clock.deadline;
                least = least.min(if is_in_time { distances[square] } else { NEVER });
            }
            spare = spare.checked_sub(least)?;
        }
        Some(spare)
    }
}

/// The loser's men that are still to be taken.
#[inline(always)]
fn victims(goals: &[Goal], places: &[Place]) -> impl Iterator<Item = Place> {
    let is_left = |(&goal, &place)| (goal == Goal::NONE && place != Place::TAKEN).then_some(place);
    goals.iter().zip(places).filter_map(is_left)
}

/// How many of the winner's men may be given away.
#[inline(always)]
fn idle_men(goals: &[Goal], places: &[Place]) -> u8 {
    victims(&goals[1..], &places[1..]).count() as u8
}
