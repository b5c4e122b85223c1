//! What a user asks.

use std::{fmt, time::Duration};

use deepmate_board::{Color, FIFTY_MOVES, Game, Move, Rules};
use strum::{EnumString, VariantNames};

use crate::{
    hint::Hint,
    interval::{Distance, MAX_MATE},
    node::Node,
    stipulation::Stipulation,
};

/// The search under another stipulation than direct mate stops at this many solutions.
const MOST_SOLUTIONS: usize = 100_000;
/// A solution of this many half-moves serves as a hint too.
const LONG_SOLUTION: usize = 15;
/// A problem of this many moves or more is a moremover.
const MOREMOVER: Distance = 4;

/// How much to find out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Goal {
    /// The shortest mate, with one key.
    #[default]
    Shortest,
    /// The first mate that is found.
    Any,
    /// The shortest mate, and every first move that mates within the limit, each with its own
    /// distance. With no limit: every first move that mates as quickly as the best.
    AllKeys,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The position to solve is the last of the game.
    pub game: Game,
    pub rules: Rules,
    /// Any but a direct mate, whose length is `limit`.
    pub stipulation: Option<Stipulation>,
    /// Look no further than this many moves; at most [`MAX_MATE`].
    pub limit: Option<Distance>,
    pub goal: Goal,
    /// The legal first moves to choose from, or none for all.
    pub first_moves: Vec<Move>,
    pub hint: Hint,
    pub stated: Option<StatedMate>,
    /// To be audited.
    pub solution: Option<Solution>,
    /// With no solution, the key that is found is audited.
    pub is_strict: bool,
    pub test: Test,
    /// Its proof is to show what is ruled out too.
    pub wants_certificate: bool,
    /// Its file says that it is no mate, and no option asks for a search all the same.
    pub is_skipped: bool,
    pub source: Source,
}

/// The mate that a file states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatedMate {
    pub mate: Distance,
    /// The side to move is the one that is mated.
    pub is_lost: bool,
    /// The mate may be longer, as with Lichess's `mateIn5`.
    pub or_more: bool,
    /// The file leaves open who mates: its sign may count for White, or for the side to move.
    pub is_either_side: bool,
}

/// The solution that comes with a puzzle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Solution {
    /// As far as they are legal.
    pub moves: Vec<Move>,
    /// The first move that cannot be played, as it was written.
    pub illegal: Option<String>,
    /// Its last move is marked as mate.
    pub claims_mate: bool,
    /// It is an engine's line, which may be cut short, or one line out of several.
    pub may_stop_early: bool,
}

/// What a composer asks of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    /// Whether the variations, the tries and the set play are wanted.
    pub has_tree: bool,
    /// How many solutions a sound problem has.
    pub intended: usize,
    /// The defender is to move, so there is no key to look for.
    pub is_key_played: bool,
    pub most_solutions: usize,
    /// Longer solutions are not looked for once there is one.
    pub stops_at_shortest: bool,
    /// The tree stops growing when it has about this many moves.
    pub most_moves: usize,
    /// Follow a defence that parries no threat to the end, not only to its continuations.
    pub all_defences: bool,
    /// A first move that fails to no more defences than this is a try.
    pub refutations: usize,
    pub checking_tries: bool,
    /// Without them, only the tries with their refutations and the set play are worked out.
    pub variations: bool,
    pub set_play: bool,
}

/// Where a problem comes from. No search looks at it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Source {
    /// Where it starts in its file, from 1; 0 for a position that came from no file.
    pub line: u64,
    pub id: Option<String>,
    /// The EPD operations, the cells, the PGN tags or the Popeye headings, by name and in order.
    pub fields: Vec<(String, String)>,
    /// What was dropped from the input, or assumed.
    pub warnings: Vec<String>,
    /// Whether a solution comes with it, readable or not.
    pub has_solution: bool,
    /// The time that its file allows it.
    pub time: Option<Duration>,
    /// The options that its result depends on whatever that says, in words.
    pub terms: Vec<String>,
}

impl Default for Test {
    fn default() -> Test {
        Test {
            has_tree: false,
            intended: 1,
            is_key_played: false,
            most_solutions: MOST_SOLUTIONS,
            stops_at_shortest: false,
            most_moves: 20_000,
            all_defences: false,
            refutations: 1,
            checking_tries: true,
            variations: true,
            set_play: true,
        }
    }
}

impl Source {
    /// The value of a field, whatever the case of its name.
    pub fn field(&self, name: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }
}

impl StatedMate {
    pub fn new(mate: Distance, is_lost: bool) -> StatedMate {
        StatedMate { mate, is_lost, or_more: false, is_either_side: false }
    }

    /// The length, negative if the side to move is mated.
    pub fn signed(self) -> i32 {
        i32::from(self.mate) * if self.is_lost { -1 } else { 1 }
    }

    /// How far to look.
    pub fn limit(self) -> Option<Distance> {
        (!self.or_more).then_some(self.mate.min(MAX_MATE))
    }
}

impl fmt::Display for StatedMate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_lost { "mated" } else { "mate" };
        write!(f, "{verb} in {}{}", self.mate, if self.or_more { " or more" } else { "" })
    }
}

impl Problem {
    /// Asks for the shortest mate, however long.
    pub fn new(game: impl Into<Game>, rules: Rules) -> Problem {
        Problem {
            game: game.into(),
            rules,
            stipulation: None,
            limit: None,
            goal: Goal::Shortest,
            first_moves: Vec::new(),
            hint: Hint::default(),
            stated: None,
            solution: None,
            is_strict: false,
            test: Test::default(),
            wants_certificate: false,
            is_skipped: false,
            source: Source::default(),
        }
    }

    /// The depth beyond which nothing is searched.
    pub fn horizon(&self) -> Distance {
        self.limit.unwrap_or(MAX_MATE).min(MAX_MATE)
    }

    pub fn mover(&self) -> Color {
        self.game.position().turn()
    }

    /// The root of the tree in which `attacker` mates: the mover for `mate`, the other for `mated`.
    pub fn root(&self, attacker: Color) -> Node {
        Node::root(&self.game, self.rules, attacker)
    }

    pub fn allows(&self, first: Move) -> bool {
        self.first_moves.is_empty() || self.first_moves.contains(&first)
    }

    /// Under another stipulation than direct mate.
    pub fn most_solutions(&self) -> usize {
        if self.goal == Goal::Any { 1 } else { self.test.most_solutions.min(MOST_SOLUTIONS) }
    }

    /// The legal moves of the solution, if there is one.
    pub fn solution_moves(&self) -> &[Move] {
        self.solution.as_ref().map_or(&[], |solution| &solution.moves)
    }

    /// The solution, or else the hint's main line.
    pub fn authors_line(&self) -> &[Move] {
        match self.solution_moves() {
            _ if self.stipulation.is_some() => &[],
            [] => self.hint.main_line(),
            moves => moves,
        }
    }

    /// Whether its composer's test goes from the mate backwards, and so needs no more of the search
    /// for the verdict than a mate. That test also follows an author's line of any length.
    pub fn is_tested_backwards(&self) -> bool {
        let Test { has_tree, variations, most_solutions, .. } = self.test;
        let is_whole = self.first_moves.is_empty() && most_solutions >= MOST_SOLUTIONS;
        (self.stipulation, self.goal, has_tree, variations) == (None, Goal::AllKeys, true, true)
            && is_whole
            && (self.horizon() >= MOREMOVER || !self.authors_line().is_empty())
    }

    pub fn has_long_solution(&self) -> bool {
        self.solution_moves().len() >= LONG_SOLUTION
    }

    /// The hint, with a long solution as another of its lines.
    pub fn whole_hint(&self) -> Hint {
        let is_hint = self.has_long_solution() && self.intended_attacker().is_some();
        let solution = is_hint.then(|| self.solution_moves().to_vec());
        Hint { lines: self.hint.lines.iter().cloned().chain(solution).collect() }
    }

    /// The side that mates at the end of the solution, or else by the stated mate or a `#`.
    pub fn intended_attacker(&self) -> Option<Color> {
        let solution = self.solution.as_ref()?;
        let end = solution.moves.iter().fold(*self.game.position(), |it, &m| it.play(m));
        let stated = self.stated.filter(|stated| !stated.is_either_side);
        let stated = stated.map(|stated| self.mover() ^ stated.is_lost);
        let is_claimed = solution.illegal.is_none() && solution.claims_mate;
        let last_mover = !end.turn();
        end.is_checkmate().then_some(last_mover).or(stated).or(is_claimed.then_some(last_mover))
    }

    /// Whether the rules could matter to a mate of up to this length.
    pub fn is_draw_in_reach(&self, longest: Distance) -> bool {
        let game = &self.game;
        u16::from(game.position().counter()) + 2 * longest > FIFTY_MOVES.into()
            || game.moves().len() >= 4 && !game.draws(Rules::Game).seen_twice().is_empty()
    }
}
