//! An answer in sentences: its headline, and the notes on all that needs attention.

use deepmate_board::{Game, Move, Rules};
use deepmate_model::{
    Answer, Goal, NEVER, Problem, Spoiled, Stated, StatedMate, Verdict,
    audit::{Audit, Audited, Judgement},
    hint::HintProgress,
};

use super::solution;
use crate::notation::{numbered_line, side_name};

/// The note of a puzzle that is skipped.
pub const NOT_SEARCHED: &str = "not searched, since its themes name no mate; --mate N searches it";
/// Begins the notes on a search for keys, or for the other side's mate, that did not end.
pub(crate) const STOPPED: &str = "the search stopped";
pub(crate) const MORE_SOLUTIONS: &str = "there are more solutions than the limit";
/// A hint's open defences are named at this many places; the JSON has them all.
const PLACES_NAMED: usize = 4;

/// The answer as a sentence without its full stop: `White mates in 2`.
pub fn headline(problem: &Problem, answer: &Answer) -> String {
    if let Some(analysis) = answer.stipulated() {
        return solution::headline(analysis);
    }
    let mover = side_name(problem.mover());
    let (least, most) = (answer.interval.at_least, answer.interval.at_most);
    let length = match least {
        _ if least == most => most.to_string(),
        0 | 1 => format!("at most {most}"),
        _ => format!("at most {most}, and in no fewer than {least}"),
    };
    let sentence = match answer.verdict {
        Verdict::Mate => format!("{mover} mates in {length}"),
        Verdict::Mated => format!("{mover} is mated in {length}"),
        Verdict::NoMate if least == NEVER => format!("{mover} has no mate"),
        Verdict::NoMate => format!("{mover} has no mate in {}", problem.horizon()),
        Verdict::Unknown if least <= 1 => "No mate found yet".into(),
        Verdict::Unknown => {
            format!("No mate found yet; only a mate in {} or fewer is ruled out", least - 1)
        }
        _ => format!("The game is over: {}", ending(problem, answer).unwrap_or_default()),
    };
    match first_moves(problem) {
        Some(choice) => format!("{sentence} (first move {choice})"),
        None => sentence,
    }
}

/// The first moves that the problem is held to, if it is: `Nf6+ or Nh6`.
fn first_moves(problem: &Problem) -> Option<String> {
    let moves = problem.first_moves.iter().map(|&m| problem.game.position().san(m));
    Some(moves.collect::<Vec<_>>().join(" or ")).filter(|choice| !choice.is_empty())
}

/// What a headline says, for results that have none.
pub fn first_moves_note(problem: &Problem) -> Option<String> {
    first_moves(problem).map(|choice| format!("only the first move {choice} was searched"))
}

/// Why the game is over, if that is the verdict.
pub(crate) fn ending(problem: &Problem, answer: &Answer) -> Option<String> {
    let ending = || problem.game.ending(problem.rules).map(|ending| ending.to_string());
    (answer.verdict == Verdict::GameOver).then(ending)?
}

pub fn notes(problem: &Problem, answer: &Answer) -> Vec<String> {
    if problem.is_skipped {
        return vec![NOT_SEARCHED.into()];
    }
    let (mut notes, mover) = (Vec::new(), side_name(problem.mover()));
    if answer.verdict == Verdict::NoMate && answer.is_stopped {
        notes.push(format!("{STOPPED} before it knew whether {mover} is mated"));
    }
    notes.extend(first_moves_note(problem));
    notes.extend(answer.longer_mate().map(|length| {
        let line = numbered_line(&problem.game, &answer.longer);
        format!("beyond the limit, {mover} mates in at most {length}: {line}")
    }));
    notes.extend(answer.hint.iter().flat_map(|progress| on_hint(problem, progress)));
    if let Some((stated, Stated::Wrong)) = answer.stated(problem) {
        notes.push(on_wrong_mate(problem, answer, stated));
    }
    notes.extend(answer.audit.iter().flat_map(|audit| faults(&problem.game, audit)));
    notes.extend(answer.spoiled.map(|spoiled| on_spoiled(problem, spoiled)));
    if problem.goal == Goal::AllKeys && answer.verdict == Verdict::Mate && !answer.all_keys {
        notes.push(format!("{STOPPED} early, so there may be more keys"));
    }
    let most = problem.most_solutions();
    notes.extend(answer.stipulated().filter(|it| !it.complete).map(|analysis| {
        match answer.is_stopped || analysis.count() < most {
            true => format!("{STOPPED} early, so there may be more solutions"),
            false => format!("{MORE_SOLUTIONS} of {most}"),
        }
    }));
    notes
}

fn on_wrong_mate(problem: &Problem, answer: &Answer, stated: StatedMate) -> String {
    let found = match answer.verdict {
        Verdict::Unknown => format!("there is no mate in {}", answer.interval.at_least - 1),
        _ => headline(problem, answer).replace("The ", "the "),
    };
    // Its length is right, so only the side can be wrong.
    let has_other_sign =
        answer.is_shortest() && answer.mate() == Some(stated.mate) && problem.mover().is_black();
    let cause =
        if has_other_sign { " (a sign counts for the side to move, not for White)" } else { "" };
    format!("the stated {stated} is wrong: {found}{cause}")
}

fn on_spoiled(problem: &Problem, Spoiled { mate, is_shortest, is_mated }: Spoiled) -> String {
    let obstacle = match problem.game.ending(Rules::Game) {
        Some(ending) => format!("the game is over: {ending}"),
        None => format!("{} can claim a draw first", side_name(problem.mover() ^ !is_mated)),
    };
    let verdict = if is_mated { Verdict::Mated } else { Verdict::Mate };
    let bound = if is_shortest { "" } else { "at most " };
    format!("{verdict} in {bound}{mate} as a problem, but {obstacle}")
}

/// What is wrong with a solution that starts at the end of `game`: a sentence for each fault.
fn faults(game: &Game, audit: &Audited) -> Vec<String> {
    if audit.verdict() == Audit::Sound {
        return Vec::new();
    }
    let mut game = after(game, &[]);
    let mut faults = Vec::new();
    let mut open = Vec::new();
    for ply in &audit.plies {
        let played = numbered_line(&game, &[ply.played]);
        let san = |m: &Move| game.position().san(*m);
        match &ply.judgement {
            judgement if judgement.verdict() == Audit::Sound => {}
            Judgement::Quickest { mate, rival: Some(rival) } => {
                faults.push(format!(
                    "cooked: {played} is not the only mate in {mate}: also {}",
                    san(rival)
                ));
            }
            Judgement::NotQuickest { mate, better } => {
                faults
                    .push(format!("wrong: {played} misses the mate in {mate} by {}", san(better)));
            }
            Judgement::NoMate { within } => {
                faults.push(format!("wrong: {played} forces no mate in {within}"));
            }
            _ => open.push(played),
        }
        game.push(ply.played);
    }
    faults.extend(match open.as_slice() {
        [] => None,
        [played] => Some(format!("open: the search stopped before {played} was judged")),
        [first, .., last] => Some(format!(
            "open: the search stopped before {} moves from {first} to {last} were judged",
            open.len()
        )),
    });
    if let Some(word) = &audit.illegal {
        let place = audit.plies.len() + 1;
        faults.push(format!(
            "wrong: half-move {place} of the solution, {word:?}, is not a legal move"
        ));
    } else if audit.ends_early {
        faults.push("wrong: the solution does not end in mate".into());
    }
    faults
}

fn after(game: &Game, line: &[Move]) -> Game {
    let mut game = Game::new(*game.position(), game.move_number());
    line.iter().for_each(|&m| game.push(m));
    game
}

/// A sentence for what is proven, and one for the defences that are open.
fn on_hint(problem: &Problem, progress: &HintProgress) -> Vec<String> {
    let (game, hint) = (&problem.game, problem.whole_hint());
    let line = hint.main_line();
    let named = |plies: usize, m: Move| numbered_line(&after(game, &line[..plies]), &[m]);
    let attacker = side_name(hint.winner(game.position()).unwrap_or(game.position().turn()));
    let mut sentences = vec![match progress.proven {
        Some((plies @ 1.., mate @ 1..)) => {
            let last = named(plies - 1, line[plies - 1]);
            format!("after {last}, {attacker} mates in at most {mate}")
        }
        Some((0, mate)) => {
            format!("with no limit and any first move, {attacker} mates in at most {mate}")
        }
        _ => "no mate is proven yet after any move of the line".into(),
    }];
    let place = |(plies, moves): &(usize, Vec<Move>)| {
        moves.iter().map(|&m| named(*plies, m)).collect::<Vec<_>>().join(", ")
    };
    let mut places: Vec<_> = progress.open.iter().take(PLACES_NAMED).map(place).collect();
    if progress.open.len() > PLACES_NAMED {
        places.push("and earlier ones".into());
    }
    if !places.is_empty() {
        sentences.push(format!("not yet mated: {}", places.join("; ")));
    }
    sentences
}
