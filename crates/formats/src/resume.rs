//! Reading a result file back, and whether a stored result answers what is asked now.

mod attainment;
mod stored;

pub use attainment::Attainment;
use deepmate_board::{Position, Rules};
use deepmate_model::{Answer, Distance, Goal, Interval, NEVER, Problem, Verdict};
pub use stored::{Piece, Stored, may_start};

use crate::write::{
    notes::{STOPPED, first_moves_note},
    results::asked::{Shown, WITHIN},
};

/// How well a stored result answers a problem, from the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It is of some other input.
    Foreign,
    /// Its verdict may be false now.
    Stale,
    /// Its mate or its bound still holds, but not all that goes with it.
    Lacking,
    /// It is what a new search would be asked for.
    Whole,
}

fn placement(fen: &str) -> &str {
    fen.split(' ').next().unwrap_or(fen)
}

pub fn fit(problem: &Problem, stored: &Stored) -> Fit {
    // Bad input has become readable.
    let Some(fen) = stored.get("fen") else { return Fit::Stale };
    let (position, shown) = (problem.game.position(), stored.shown());
    let counter = stored.get("hmvc").or(fen.split(' ').nth(4));
    let is_same_position = fen.split(' ').take(4).eq(position.epd().split(' '))
        && counter.is_none_or(|counter| counter.parse() == Ok(position.counter()));
    if !is_same_position {
        return if passes_through(problem, fen) { Fit::Stale } else { Fit::Foreign };
    } else if problem.is_skipped {
        return Fit::Whole;
    }
    let asked = stored.get("asked").into_iter().flat_map(|asked| asked.split(", "));
    let (mut within, mut rules, mut others) = (shown.seeming_length(), None, Vec::new());
    for term in asked {
        match term.strip_prefix(WITHIN) {
            Some(moves) => within = moves.parse().ok(),
            None if term.ends_with(" rules") => rules = Some(term),
            None => others.push(term),
        }
    }
    let has_rules = match stored.get("rules") {
        Some(rules) => rules.parse() == Ok(problem.rules),
        None => shown.rules_term(problem).is_none_or(|term| rules == Some(&term)),
    };
    // A mate in a game is one as a problem too, though perhaps not the shortest.
    let may_be_same_rules = !shown.has_rules && rules.is_none();
    let holds = may_be_same_rules && shown.mate.is_some() && problem.rules == Rules::Problem;
    if !(has_rules || holds) || !has_verdict(problem, stored, &shown, within) {
        Fit::Stale
    } else if has_rules
        && shown.other_terms(problem).eq(others)
        && has_test(problem, stored, &shown, within)
        && has_checks(problem, stored, &shown)
        && has_text(problem, stored)
    {
        Fit::Whole
    } else {
        Fit::Lacking
    }
}

/// Flags decide whether a record's moves are played first, and who begins.
fn passes_through(problem: &Problem, fen: &str) -> bool {
    let mut game = problem.game.clone();
    problem.solution_moves().iter().for_each(|&m| game.push(m));
    let is_it = |position: &Position| placement(&position.epd()) == placement(fen);
    game.positions().iter().any(is_it)
}

fn has_verdict(
    problem: &Problem,
    stored: &Stored,
    shown: &Shown,
    within: Option<Distance>,
) -> bool {
    let notes = stored.get("notes").unwrap_or_default();
    let (horizon, stipulation) = (problem.horizon(), problem.stipulation);
    let has_first_moves = match first_moves_note(problem) {
        Some(note) => notes.contains(&note),
        None => !notes.contains("only the first move "),
    };
    let is_over = || problem.game.ending(problem.rules).is_some();
    has_first_moves
        && stored.get("stip").and_then(|text| text.parse().ok()) == stipulation
        && match shown.verdict {
            _ if stipulation.is_some() => true,
            "game-over" => is_over(),
            _ if is_over() => false,
            "no-mate" => within >= Some(horizon),
            "unknown" => shown.at_least <= Some(horizon) || problem.limit.is_none(),
            _ => shown.mate <= Some(horizon),
        }
}

/// Whether it has the keys and the soundness if they are wanted, and only then.
fn has_test(problem: &Problem, stored: &Stored, shown: &Shown, within: Option<Distance>) -> bool {
    let has_subject = shown.verdict != "game-over" && problem.limit.or(shown.mate).is_some();
    let is_wanted = problem.stipulation.is_some() || problem.goal == Goal::AllKeys && has_subject;
    let Some(soundness) = shown.soundness else { return !is_wanted };
    let (count, intended) = (stored.count(), problem.test.intended);
    let has_count = match soundness {
        _ if problem.stated.is_some_and(|stated| stated.is_lost) => true,
        _ if problem.test.is_key_played => true,
        "cooked" => count > intended,
        "sound" => count == intended,
        "no-solution" => count < intended,
        _ => count <= intended,
    };
    // Only JSON has the rules, and the tree.
    let has_tree = !shown.has_rules || stored.get("composer").is_some() == problem.test.has_tree;
    is_wanted
        && has_count
        && has_tree
        && shown.true_length(problem).is_none_or(|it| Some(it) == within)
}

/// Whether the stated mate and the solution were judged as they would be now.
fn has_checks(problem: &Problem, stored: &Stored, shown: &Shown) -> bool {
    let interval = Interval {
        at_least: shown.at_least.unwrap_or(NEVER),
        at_most: shown.mate.unwrap_or(NEVER),
    };
    let (mover, opponent) = match shown.verdict {
        "mated" => (Interval::NO_MATE, interval),
        _ => (interval, Interval::UNKNOWN),
    };
    let mut answer = Answer::new(problem, mover, opponent, Vec::new());
    answer.is_stopped = answer.verdict == Verdict::Unknown
        || stored.get("notes").is_some_and(|notes| notes.contains(STOPPED));
    let stated = answer.stated(problem).map(|(_, check)| check.name());
    let has_audit = match stored.get("audit") {
        audit if problem.solution.as_ref().is_some_and(|it| it.illegal.is_some()) => {
            audit == Some("wrong")
        }
        Some(_) if problem.solution.is_none() => problem.is_strict,
        None if problem.solution.is_some() => problem.intended_attacker().is_none(),
        _ => true,
    };
    stated == stored.get("stated") && has_audit
}

/// Whether its id and its fields were decoded as they are now, or better.
fn has_text(problem: &Problem, stored: &Stored) -> bool {
    let texts =
        problem.source.id.iter().chain(problem.source.fields.iter().map(|(_, value)| value));
    let mut letters = texts.filter(|text| !text.is_ascii()).flat_map(|text| text.chars());
    letters
        .all(|letter| letter.is_ascii() || !letter.is_alphanumeric() || stored.has_letter(letter))
}
