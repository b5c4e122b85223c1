//! Problems and answers as clients send them and stores keep them. What comes in is checked.

use deepmate_board::{Board, Fen, Move, Position, Rules};
use deepmate_model::{
    Answer, Distance, Goal, Interval, KeyMove, MAX_MATE, NEVER, Problem, Verdict,
};

use crate::{BadMessage, pb};

/// More than the longest possible game.
const MOST_PLIES: usize = 20_000;

pub fn problem_to(problem: &Problem) -> pb::Problem {
    let start = problem.game.start();
    let goal = match problem.goal {
        Goal::Shortest => pb::Goal::Shortest,
        Goal::Any => pb::Goal::Any,
        Goal::AllKeys => pb::Goal::AllKeys,
    };
    pb::Problem {
        fen: problem.game.start_fen(),
        moves: start.uci_line(problem.game.moves()),
        board: board_to(start.board()),
        rules: rules_to(problem.rules),
        limit: problem.limit.map(u32::from),
        goal: goal.into(),
    }
}

pub fn problem_from(message: &pb::Problem) -> Result<Problem, BadMessage> {
    if message.moves.len() > MOST_PLIES {
        return Err(BadMessage::new(format!("a game may have at most {MOST_PLIES} half-moves")));
    }
    let fen = Fen::parse(&message.fen, board_from(message.board)?).map_err(BadMessage::new)?;
    let mut game = fen.game();
    for text in &message.moves {
        game.push_text(text).map_err(BadMessage::new)?;
    }
    let limit = |limit| match Distance::try_from(limit) {
        Ok(limit @ 0..=MAX_MATE) => Ok(limit),
        _ => Err(BadMessage::new(format!("the limit is {limit}, but must be at most {MAX_MATE}"))),
    };
    let goal = match pb::Goal::try_from(message.goal).map_err(BadMessage::new)? {
        pb::Goal::Shortest => Goal::Shortest,
        pb::Goal::Any => Goal::Any,
        pb::Goal::AllKeys => Goal::AllKeys,
    };
    let (rules, limit) = (rules_from(message.rules)?, message.limit.map(limit).transpose()?);
    Ok(Problem { limit, goal, ..Problem::new(game, rules) })
}

pub fn answer_to(problem: &Problem, answer: &Answer) -> pb::Answer {
    let position = problem.game.position();
    let key = |key: &KeyMove| pb::KeyMove {
        first: position.uci(key.first),
        interval: interval_to(key.interval),
    };
    pb::Answer {
        verdict: answer.verdict.name().into(),
        interval: interval_to(answer.interval),
        keys: answer.keys.iter().map(key).collect(),
        all_keys: answer.all_keys,
        pv: position.uci_line(&answer.pv),
        nodes: answer.nodes,
    }
}

pub fn answer_from(problem: &Problem, message: &pb::Answer) -> Result<Answer, BadMessage> {
    let ending = problem.game.ending(problem.rules).map(Verdict::GameOver);
    let verdicts = [Verdict::Mate, Verdict::Mated, Verdict::NoMate, Verdict::Unknown];
    let verdict = verdicts.into_iter().chain(ending).find(|v| v.name() == message.verdict);
    let start = problem.game.position();
    let key = |key: &pb::KeyMove| {
        Ok(KeyMove { first: move_from(start, &key.first)?, interval: interval_from(key.interval)? })
    };
    let mut position = *start;
    let play = |text: &String| move_from(&position, text).inspect(|&m| position = position.play(m));
    Ok(Answer {
        verdict: verdict.ok_or_else(|| BadMessage::new("an answer has an unknown verdict"))?,
        interval: interval_from(message.interval)?,
        keys: message.keys.iter().map(key).collect::<Result<_, BadMessage>>()?,
        all_keys: message.all_keys,
        pv: message.pv.iter().map(play).collect::<Result<_, _>>()?,
        nodes: message.nodes,
    })
}

pub(crate) fn move_from(position: &Position, text: &str) -> Result<Move, BadMessage> {
    position.parse_move(text).map_err(BadMessage::new)
}

pub(crate) fn interval_to(interval: Interval) -> Option<pb::Interval> {
    let finite = |distance: Distance| (distance != NEVER).then_some(distance.into());
    Some(pb::Interval { at_least: finite(interval.at_least), at_most: finite(interval.at_most) })
}

pub(crate) fn interval_from(message: Option<pb::Interval>) -> Result<Interval, BadMessage> {
    let message = message.ok_or_else(|| BadMessage::new("an interval is missing"))?;
    let bound = |bound: Option<u32>| bound.map_or(Ok(NEVER), distance_from);
    let interval =
        Interval { at_least: bound(message.at_least)?, at_most: bound(message.at_most)? };
    interval.merge(Interval::UNKNOWN).map_err(|_| BadMessage::new("an interval is empty"))
}

pub(crate) fn distance_from(number: u32) -> Result<Distance, BadMessage> {
    let distance = Distance::try_from(number).ok().filter(|&distance| distance <= 4 * MAX_MATE);
    distance.ok_or_else(|| BadMessage::new(format!("{number} is no mate's distance")))
}

pub(crate) fn board_to(board: Board) -> i32 {
    match board {
        Board::Standard => pb::Board::Standard.into(),
        Board::Mini => pb::Board::Board3x3.into(),
    }
}

pub(crate) fn board_from(number: i32) -> Result<Board, BadMessage> {
    Ok(match pb::Board::try_from(number).map_err(BadMessage::new)? {
        pb::Board::Standard => Board::Standard,
        pb::Board::Board3x3 => Board::Mini,
    })
}

pub(crate) fn rules_to(rules: Rules) -> i32 {
    match rules {
        Rules::Problem => pb::Rules::Problem.into(),
        Rules::Game => pb::Rules::Game.into(),
    }
}

pub(crate) fn rules_from(number: i32) -> Result<Rules, BadMessage> {
    Ok(match pb::Rules::try_from(number).map_err(BadMessage::new)? {
        pb::Rules::Problem => Rules::Problem,
        pb::Rules::Game => Rules::Game,
    })
}
