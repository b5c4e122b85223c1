//! Problems as clients send them and stores keep them. What comes in is checked.

use deepmate_board::{Fen, Rules};
use deepmate_model::{
    Distance, Goal, MAX_MATE, Problem, Solution, Source, StatedMate, Test, hint::Hint,
};

use crate::{BadMessage, Result, basics::*, pb};

/// In the order of `pb::Goal`.
const GOALS: [Goal; 3] = [Goal::Shortest, Goal::Any, Goal::AllKeys];
/// More than the longest possible game.
const MOST_PLIES: usize = 20_000;
/// In all lines of a hint together.
const MOST_HINT_PLIES: usize = 50_000;
const MOST_TREE_MOVES: usize = 1_000_000;

/// With what its file says of it.
pub fn problem_to(problem: &Problem) -> pb::Problem {
    let record = record_to(&problem.source, problem.stated);
    pb::Problem { record: unless_default(record).map(Box::new), ..bare_problem_to(problem) }
}

/// With only what a search needs.
pub(crate) fn bare_problem_to(problem: &Problem) -> pb::Problem {
    let (start, position) = (problem.game.start(), problem.game.position());
    let solution = |it: &Solution| pb::Solution {
        moves: position.uci_line(&it.moves),
        illegal: it.illegal.clone(),
        claims_mate: it.claims_mate,
        may_stop_early: it.may_stop_early,
    };
    let first_moves = position.uci_line(&problem.first_moves);
    pb::Problem {
        fen: problem.game.start_fen(),
        moves: start.uci_line(problem.game.moves()),
        board: number(&BOARDS, start.board()),
        rules: number(&RULES, problem.rules),
        limit: problem.limit.map(u32::from),
        goal: number(&GOALS, problem.goal),
        stipulation: problem.stipulation.map(|it| it.to_string()).unwrap_or_default(),
        guidance: unless_default(pb::Guidance {
            first_moves,
            hint: lines_to(position, &problem.hint.lines),
        }),
        solution: problem.solution.as_ref().map(solution),
        strict: problem.is_strict,
        certify: problem.wants_certificate,
        test: (problem.test != Test::default()).then(|| test_to(problem.test)),
        record: problem.stated.map(|stated| record_to(&Source::default(), Some(stated)).into()),
    }
}

pub fn problem_from(message: &pb::Problem) -> Result<Problem> {
    let refuse = |cause: String| Err(BadMessage::new(cause));
    let (guidance, record) =
        (message.guidance.clone().unwrap_or_default(), message.record.as_deref());
    let solution = message.solution.as_ref();
    if message.moves.len().max(solution.map_or(0, |it| it.moves.len())) > MOST_PLIES {
        return refuse(format!("a game may have at most {MOST_PLIES} half-moves"));
    } else if guidance.hint.iter().map(|it| it.moves.len() + 1).sum::<usize>() > 2 * MOST_HINT_PLIES
    {
        return refuse(format!("a hint has at most {MOST_HINT_PLIES} half-moves"));
    } else if let Some(limit) = message.limit.filter(|&limit| limit > MAX_MATE.into()) {
        return refuse(format!("the limit is {limit}, but must be at most {MAX_MATE}"));
    }
    let fen = Fen::parse(&message.fen, named(&BOARDS, message.board)?).map_err(BadMessage::new)?;
    let mut problem = Problem::new(fen.game(), named(&RULES, message.rules)?);
    for text in &message.moves {
        problem.game.push_text(text).map_err(BadMessage::new)?;
    }
    let position = *problem.game.position();
    for text in &guidance.first_moves {
        let m = Some(move_from(&position, text)?).filter(|m| !problem.first_moves.contains(m));
        problem.first_moves.extend(m);
    }
    let solution = |it: &pb::Solution| {
        let pb::Solution { claims_mate, may_stop_early, .. } = *it;
        let (moves, illegal) = (line_from(&position, &it.moves, false)?, it.illegal.clone());
        Ok(Solution { moves, illegal, claims_mate, may_stop_early })
    };
    let mut lines = lines_from(&position, &guidance.hint, false)?;
    lines.retain(|line| !line.is_empty());
    let stipulation = Some(&message.stipulation).filter(|text| !text.is_empty());
    let problem = Problem {
        stipulation: stipulation.map(|it| it.parse()).transpose().map_err(BadMessage::new)?,
        limit: message.limit.map(|limit| limit as Distance),
        goal: named(&GOALS, message.goal)?,
        hint: Hint { lines },
        stated: record.and_then(stated_from),
        solution: message.solution.as_ref().map(solution).transpose()?,
        is_strict: message.strict,
        wants_certificate: message.certify,
        test: message.test.map(test_from).unwrap_or_default(),
        source: Source {
            has_solution: message.solution.is_some(),
            ..record.map(source_from).unwrap_or_default()
        },
        ..problem
    };
    obstacle(&problem).map_or(Ok(problem), |cause| refuse(cause.into()))
}

/// Why no search can take a problem, if that is so.
fn obstacle(Problem { stipulation, limit, rules, test, .. }: &Problem) -> Option<&'static str> {
    match *stipulation {
        _ if test.most_moves > MOST_TREE_MOVES => Some("a tree may have at most 1,000,000 moves"),
        _ if test.has_tree && *limit == Some(0) => {
            Some("the composer's test needs a limit above 0")
        }
        None => None,
        Some(it) if it.is_direct_mate() => Some("a direct mate has a limit, and no stipulation"),
        Some(_) if limit.is_some() || *rules == Rules::Game => {
            Some("a limit and game rules are for direct mates")
        }
        Some(it) => {
            (test.is_key_played && !it.has_defence()).then_some("that stipulation has no key")
        }
    }
}

fn test_to(test: Test) -> pb::Test {
    pb::Test {
        tree: test.has_tree,
        intended: Some(test.intended as u64),
        key_played: test.is_key_played,
        most_solutions: Some(test.most_solutions as u64),
        stops_at_shortest: test.stops_at_shortest,
        most_moves: Some(test.most_moves as u64),
        all_defences: test.all_defences,
        refutations: Some(test.refutations as u64),
        no_checking_tries: !test.checking_tries,
        no_variations: !test.variations,
        no_set_play: !test.set_play,
    }
}

fn test_from(message: pb::Test) -> Test {
    let (usual, count) =
        (Test::default(), |count: Option<u64>, usual| count.map_or(usual, |it| it as usize));
    Test {
        has_tree: message.tree,
        intended: count(message.intended, usual.intended),
        is_key_played: message.key_played,
        most_solutions: count(message.most_solutions, usual.most_solutions),
        stops_at_shortest: message.stops_at_shortest,
        most_moves: count(message.most_moves, usual.most_moves),
        all_defences: message.all_defences,
        refutations: count(message.refutations, usual.refutations),
        checking_tries: !message.no_checking_tries,
        variations: !message.no_variations,
        set_play: !message.no_set_play,
    }
}

pub fn record_to(source: &Source, stated: Option<StatedMate>) -> pb::Record {
    let fields = source.fields.iter().cloned().map(|(name, value)| pb::Field { name, value });
    pb::Record {
        line: source.line,
        id: source.id.clone(),
        fields: fields.collect(),
        warnings: source.warnings.clone(),
        terms: source.terms.clone(),
        stated_mate: stated.map(StatedMate::signed),
        or_more: stated.is_some_and(|stated| stated.or_more),
        either_side: stated.is_some_and(|stated| stated.is_either_side),
        ..pb::Record::default()
    }
}

pub fn source_from(record: &pb::Record) -> Source {
    let pb::Record { line, id, fields, warnings, terms, .. } = record.clone();
    let fields = fields.into_iter().map(|field| (field.name, field.value)).collect();
    Source { line, id, fields, warnings, terms, ..Source::default() }
}

fn stated_from(record: &pb::Record) -> Option<StatedMate> {
    let signed = record.stated_mate?;
    let stated = StatedMate::new(signed.unsigned_abs().try_into().ok()?, signed < 0);
    Some(StatedMate { or_more: record.or_more, is_either_side: record.either_side, ..stated })
}

fn unless_default<T: Default + PartialEq>(message: T) -> Option<T> {
    (message != T::default()).then_some(message)
}
