//! From the text of a position to its problem.

use std::{mem::take, sync::Arc};

use deepmate_board::Rules;
use deepmate_formats::read::{self, hint};
use deepmate_model::{self as model, Goal, Source, Test};

use super::{Parts, Problem};
use crate::{
    error::{Error, Result},
    options::Options,
};

/// An entry of a file, whose moves have not been played yet. That is done where it is solved, so
/// that many threads share the work. A problem, or the error in its place, is a record too.
#[derive(Clone)]
pub struct Record(Entry);

#[derive(Clone)]
#[expect(
    clippy::large_enum_variant,
    reason = "most records are text, and a box would cost each of them"
)]
enum Entry {
    Text(read::Record, Arc<Options>),
    Read(Result<Problem>),
}

impl<T: Into<Result<Problem>>> From<T> for Record {
    fn from(problem: T) -> Record {
        Record(Entry::Read(problem.into()))
    }
}

impl Record {
    /// A FEN, an EPD line, a Lichess analysis URL or `startpos`, as [`Problem::with`] takes them.
    pub fn of_position(position: &str, options: &Options) -> Record {
        Record::of_text(read::read_argument(position.trim()), options.clone().into())
    }

    /// Whether a text is meant as such a position, and not as the name of a file.
    pub fn is_position(text: &str) -> bool {
        read::is_position(text)
    }

    pub(crate) fn of_text(text: read::Record, options: Arc<Options>) -> Record {
        Record(Entry::Text(text, options))
    }

    pub(super) fn of_problem(problem: &Problem, options: &Options) -> Record {
        let mut text =
            problem.0.text.clone().unwrap_or_else(|| read::read_argument(&problem.fen()));
        Source { line: text.line, id: text.id, fields: text.fields, .. } =
            problem.asked().source.clone();
        Record::of_text(text, options.clone().into())
    }

    pub(crate) fn text(&self) -> Option<&read::Record> {
        if let Entry::Text(text, _) = &self.0 { Some(text) } else { None }
    }

    fn map(self, change: impl FnOnce(&mut read::Record, &mut Arc<Options>)) -> Record {
        let Record(Entry::Text(mut text, mut options)) = self else { return self };
        change(&mut text, &mut options);
        Record::of_text(text, options)
    }

    /// Whether it or its options have moves in words, which [`Options::language`] is for.
    pub fn has_moves(&self) -> bool {
        let Entry::Text(text, options) = &self.0 else { return false };
        let Options { moves, first, hint, solution, .. } = &**options;
        text.has_moves() || [moves, first, hint, solution].iter().any(|moves| moves.is_some())
    }

    /// As if it stood at this line of a file.
    pub fn at(self, line: u64) -> Record {
        self.map(|text, _| text.line = line)
    }

    /// To be read under these options, and not those of its file.
    pub fn under(self, options: &Options) -> Record {
        self.map(|_, own| *own = options.clone().into())
    }

    /// The same diagram with the sides' parts exchanged.
    pub fn duplex(self) -> Record {
        match &self.0 {
            Entry::Read(Ok(problem)) => problem.duplex(&Options::new()).into(),
            _ => self.map(|text, _| *text = text.duplex()),
        }
    }

    /// Plays its moves, and reads all else that it says.
    pub fn problem(self) -> Result<Problem> {
        self.problem_with(|_| {})
    }

    pub(crate) fn problem_with(self, change: impl FnOnce(&mut model::Problem)) -> Result<Problem> {
        let (mut text, options) = match self.0 {
            Entry::Text(text, options) => (text, options),
            Entry::Read(problem) => return problem,
        };
        apply(&options, &mut text);
        let asked = problem_of(&text, &options);
        let (line, id, fields) = (text.line, take(&mut text.id), take(&mut text.fields));
        let mut asked = match asked {
            Ok(asked) => asked,
            Err(cause) => {
                let source = Source { line, id, fields, ..Source::default() };
                return Err(Error::bad_input(cause).of(source));
            }
        };
        (asked.source.line, asked.source.id, asked.source.fields) = (line, id, fields);
        change(&mut asked);
        Ok(Problem(Arc::new(Parts { asked, wants_proof: options.proof, text: Some(text) })))
    }
}

/// Puts the options in the place of what the record says.
fn apply(options: &Options, text: &mut read::Record) {
    if let Some(moves) = options.moves.as_ref().filter(|moves| !moves.trim().is_empty()) {
        text.play(moves);
    }
    options.solution.as_ref().inspect(|moves| text.solution.clone_from(moves));
    options.language.inspect(|&language| text.translate(language));
    if options.post_key {
        text.instructions_mut().is_key_played = true;
    }
    options.intended.inspect(|&count| text.instructions_mut().intended = Some(count.max(1)));
    text.has_limit = options.mate.is_some();
    options.stipulation.inspect(|&stipulation| text.stipulate(stipulation));
}

fn problem_of(text: &read::Record, options: &Options) -> Result<model::Problem, String> {
    let mut problem = text.puzzle(options.board, options.pgn_moves)?;
    let (game, stipulation) = (&problem.game, problem.stipulation);
    let is_problem = game.moves().is_empty() && options.moves.is_none() || stipulation.is_some();
    let rules = options.rules.unwrap_or(if is_problem { Rules::Problem } else { Rules::Game });
    let refuse = |option, cause| format!("{}{option}: {cause}", options.prefix);
    if let Some(moves) = &options.first {
        let moves = hint::read_choice(game, &options.in_english(moves));
        problem.first_moves = moves.map_err(|cause| refuse("first", cause))?;
        // What a file says of a position is not said of some of its moves.
        (problem.stated, problem.solution, problem.is_skipped) = (None, None, false);
    }
    if let Some(moves) = &options.hint {
        let hint = hint::read(game, &options.in_english(moves));
        problem.hint = hint.map_err(|cause| refuse("hint", cause))?;
    }
    let for_mates = [
        ("mate", options.mate.is_some()),
        ("hint", options.hint.is_some()),
        ("solution", options.solution.is_some()),
    ];
    let asked = for_mates.into_iter().find_map(|(option, is_given)| is_given.then_some(option));
    if let Some((stipulation, option)) =
        stipulation.zip(asked.or((rules == Rules::Game).then_some("rules game")))
    {
        return Err(refuse(option, format!("it is for direct mates, and this is {stipulation}")));
    }
    let test = test_of(text, problem.test, options);
    // A composer wants every key.
    let is_composed =
        (test.has_tree || text.instructions().is_composed) && options.goal == Goal::Shortest;
    problem.goal = if is_composed { Goal::AllKeys } else { options.goal };
    (problem.rules, problem.limit, problem.test) = (rules, options.mate.or(problem.limit), test);
    (problem.is_strict, problem.wants_certificate) = (options.strict, options.certify);
    problem.is_skipped &= asked.is_none();
    problem.source.terms = options.terms(problem.source.has_solution, test.has_tree);
    Ok(problem)
}

fn test_of(text: &read::Record, usual: Test, options: &Options) -> Test {
    let asked = text.instructions();
    let is_asked = options.of_test(text.stipulation().is_none()).is_some()
        || options.goal == Goal::AllKeys && text.stipulation().is_some()
        || asked.variations
        || asked.set_play
        || asked.refutations.is_some();
    Test {
        has_tree: is_asked && options.goal != Goal::Any,
        intended: asked.intended.unwrap_or(usual.intended),
        is_key_played: asked.is_key_played,
        most_solutions: asked.most_solutions.unwrap_or(usual.most_solutions),
        stops_at_shortest: asked.stops_at_shortest,
        most_moves: options.tree_limit.unwrap_or(usual.most_moves),
        all_defences: options.all_defences || asked.hides_threats,
        refutations: options.refutations.or(asked.refutations).unwrap_or(usual.refutations),
        checking_tries: !asked.hides_checking_tries,
        ..usual
    }
}
