//! Where some moves have led in a problem: who may move, and how many moves are left.

use deepmate_board::{Color, Game, Move, Position, Rules};
use deepmate_model::{
    Distance, Interval, MAX_MATE, Node, Problem,
    stipulation::{Genre, Stipulation},
};

use crate::error::{Error, Result};

pub(super) struct Place {
    /// The problem's position.
    pub root: Position,
    pub played: Vec<Move>,
    /// The last of those in SAN.
    pub last: Option<String>,
    /// It begins anew where a side has passed.
    pub game: Game,
    pub rules: Rules,
    /// `None` for a direct mate.
    pub stipulation: Option<Stipulation>,
    pub attacker: Color,
    /// The attacker's moves that are left, or in help and series play the half-moves. Bounds are
    /// in the same unit. With no length to go by, it is the longest mate.
    pub left: Distance,
    pub has_length: bool,
    /// The attacker has made more moves than he had.
    pub is_late: bool,
    /// The rest of the known solution, if the moves have followed it.
    pub expected: Vec<Move>,
}

/// A move, its SAN, and who has made it.
type Played = (Move, String, Color);

/// The game after these moves, and each of them.
fn play(start: &Game, texts: &[String]) -> Result<(Game, Vec<Played>)> {
    let (mut game, mut moves) = (start.clone(), Vec::new());
    for text in texts {
        let now = *game.position();
        if now.parse_move(text).is_err() && !now.is_check() && now.pass().parse_move(text).is_ok() {
            game = Game::new(now.pass(), game.move_number() + u32::from(now.turn().is_black()));
        }
        let before = *game.position();
        let m = game.push_text(text).map_err(Error::bad_input)?;
        moves.push((m, before.san(m), before.turn()));
    }
    Ok((game, moves))
}

impl Place {
    pub fn new(problem: &Problem, solution: &[String], played: &[String]) -> Result<Place> {
        let (end, solution) = play(&problem.game, solution)?;
        let (game, played) = play(&problem.game, played)?;
        let stipulation = problem.stipulation;
        let is_mate = stipulation.is_none() && end.position().is_checkmate();
        let attacker = match is_mate {
            true => !end.position().turn(),
            false => problem.mover() ^ problem.test.is_key_played,
        };
        let attacks = |line: &[Played]| line.iter().filter(|it| it.2 == attacker).count();
        let (of_solution, attacked) = (is_mate.then(|| attacks(&solution)), attacks(&played));
        let key = usize::from(problem.test.is_key_played);
        let (length, used) = match stipulation {
            None => (problem.limit.map(usize::from).or(of_solution), attacked),
            Some(it) if it.has_defence() => (Some(it.moves().into()), attacked + key),
            Some(it) => (Some(it.plies()), played.len()),
        };
        if stipulation.is_some() && length < Some(used) {
            return Err(Error::bad_input("there are more moves than the stipulation has"));
        }
        let moves = |line: &[Played]| Vec::from_iter(line.iter().map(|it| it.0));
        Ok(Place {
            root: *problem.game.position(),
            last: played.last().map(|it| it.1.clone()),
            expected: moves(solution.strip_prefix(&played[..]).unwrap_or_default()),
            played: moves(&played),
            game,
            rules: problem.rules,
            stipulation,
            attacker,
            left: length.map_or(MAX_MATE, |length| length.saturating_sub(used) as Distance),
            has_length: length.is_some(),
            is_late: length.is_some_and(|length| used > length),
        })
    }

    pub fn position(&self) -> &Position {
        self.game.position()
    }

    pub fn node(&self) -> Node {
        Node::root(&self.game, self.rules, self.attacker)
    }

    /// The stipulation, if nobody resists under it.
    pub fn help_play(&self) -> Option<Stipulation> {
        self.stipulation.filter(|it| !it.has_defence())
    }

    pub fn is_defenders_turn(&self) -> bool {
        self.help_play().is_none() && self.position().turn() != self.attacker
    }

    pub fn is_expected(&self, m: Move) -> bool {
        self.expected.first() == Some(&m)
    }

    /// The position in which one of the [`moves`](Place::moves) is legal.
    pub fn before(&self, m: Move) -> Position {
        let now = self.position();
        if now.us().contains(m.from()) { *now } else { now.pass() }
    }

    /// Whether the aim is on the board.
    pub fn is_solved(&self) -> bool {
        let (now, is_defenders) = (self.position(), self.is_defenders_turn());
        match self.stipulation {
            None => is_defenders && now.is_checkmate(),
            Some(it) if !it.has_defence() => it.is_solved_by(&self.root, &self.played),
            Some(it) => it.aim().is_reached(now) && is_defenders == (it.genre() == Genre::Direct),
        }
    }

    pub fn moves(&self) -> Vec<Move> {
        let now = self.position();
        let legal = now.legal_moves().to_vec();
        let Some(stipulation) = self.stipulation else {
            return if self.game.ending(self.rules).is_some() { Vec::new() } else { legal };
        };
        let reaches = |m: &Move| stipulation.aim().is_reached(&now.play(*m));
        if self.is_solved() || self.left == 0 && !self.is_defenders_turn() {
            Vec::new()
        } else if stipulation.is_series() && !self.played.is_empty() {
            self.series_moves(stipulation.genre(), legal, reaches)
        } else if stipulation.is_reflex() && self.is_defenders_turn() && stipulation.is_over(now) {
            legal.into_iter().filter(reaches).collect()
        } else {
            legal
        }
    }

    /// The series goes on, or the other side ends it with one of its `replies`.
    fn series_moves(
        &self,
        genre: Genre,
        mut replies: Vec<Move>,
        reaches: impl Fn(&Move) -> bool,
    ) -> Vec<Move> {
        let (now, has_reply) = (self.position(), genre != Genre::Series);
        if now.turn() == self.root.turn() {
            return Vec::new();
        }
        let goes_on = !now.is_check() && self.left > has_reply.into();
        replies.retain(|m| has_reply && (!goes_on || reaches(m)));
        replies.extend(goes_on.then(|| now.pass().legal_moves()).into_iter().flatten());
        replies
    }

    /// Its own bounds, from those of its moves.
    pub fn interval(&self, moves: impl Iterator<Item = Interval>) -> Interval {
        if self.is_solved() {
            return Interval::exactly(0);
        } else if self.node().is_drawn() {
            return Interval::NO_MATE;
        }
        let pick = if self.is_defenders_turn() { Distance::max } else { Distance::min };
        let both = |a: Interval, b: Interval| Interval {
            at_least: pick(a.at_least, b.at_least),
            at_most: pick(a.at_most, b.at_most),
        };
        moves.reduce(both).unwrap_or(Interval::NO_MATE)
    }
}
