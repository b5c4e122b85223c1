//! Choosing, among lines of best play, the one that a problemist would print.

use deepmate_board::Move;
use deepmate_model::{
    Answer, Distance, Problem, Verdict,
    analysis::{Analysis, Attack, Defence, Stage},
    stipulation::Stipulation,
};
use deepmate_search::{
    NodeLimit, Solver,
    composer::{self, Plan},
};

/// Only this many moves at the end of a line are looked at, with this many nodes.
const LAST_MOVES: Distance = 3;
const MOST_NODES: u64 = 200_000;

/// Lets the answer's line end with defences that parry and have no dual, where it can.
pub(crate) fn polish(solver: &Solver, problem: &Problem, answer: &mut Answer) {
    let Some(length) = answer.mate().filter(|&mate| mate >= 2 && answer.is_shortest()) else {
        return;
    };
    if answer.pv.len() + 1 < 2 * usize::from(length) {
        return;
    }
    let length = length.min(LAST_MOVES);
    let start = answer.pv.len() + 1 - 2 * usize::from(length);
    let mut ending = Problem::new(problem.game.clone(), problem.rules);
    answer.pv[..start].iter().for_each(|&m| ending.game.push(m));
    let mut analysis = Analysis::new(ending.game.clone(), Stipulation::direct_mate(length));
    (analysis.keys, analysis.complete) = (vec![Attack::new(answer.pv[start], length)], true);
    let known =
        Answer { verdict: Verdict::Mate, pv: answer.pv[start..].to_vec(), ..answer.clone() };
    let plan = Plan { end: Stage::ShortVariations, ..Plan::default() };
    composer::test(solver, &ending, &known, &mut analysis, &plan, &NodeLimit(MOST_NODES), &|_| {});
    let mut line = answer.pv[..start].to_vec();
    improve(&analysis.keys[0], &known.pv[1..], &mut line);
    if analysis.cut.is_none() && line.len() == answer.pv.len() {
        answer.pv = line;
    }
}

/// Follows `rest` for as long as no defence is better than its own.
fn improve(attack: &Attack, rest: &[Move], line: &mut Vec<Move>) {
    let merit =
        |defence: &Defence| (defence.parries, defence.parries && defence.continuations.len() == 1);
    let kept = attack.play.as_deref().zip(rest.split_first_chunk()).and_then(
        |(play, ([m, next], rest))| {
            let own = play.defences.iter().find(|defence| defence.m == *m)?;
            let next = own.continuations.iter().find(|attack| attack.m == *next)?;
            (merit(own) >= merit(play.main_defence()?)).then_some((*m, next, rest))
        },
    );
    match kept {
        Some((defence, next, rest)) => {
            line.extend([attack.m, defence]);
            improve(next, rest, line);
        }
        None => attack.main_line(line),
    }
}
