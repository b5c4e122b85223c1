//! One search, from `go` to its best move.

use std::time::Instant;

use deepmate_board::{Game, Position};
use deepmate_model::{Answer, Distance, Goal, MAX_MATE, Problem, Verdict};
use deepmate_search::{Control, Solver};

use super::{command::Limits, options::Options, output::say, signals::Signals};

struct Watch<'a> {
    position: Position,
    limits: &'a Limits,
    signals: &'a Signals,
    started: Instant,
}

impl Control for Watch<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        let timer = self.signals.clock_started().zip(self.limits.move_time);
        self.signals.is_over()
            || self.limits.nodes.is_some_and(|most| nodes >= most)
            || timer.is_some_and(|(started, time)| started.elapsed() >= time)
    }

    fn report(&self, answer: &Answer) {
        let Some(mate) = answer.mate() else { return };
        let sign = if answer.verdict == Verdict::Mated { "-" } else { "" };
        say(format_args!(
            "info depth {} score mate {sign}{mate} nodes {} time {} pv {}",
            answer.pv.len(),
            answer.nodes,
            self.started.elapsed().as_millis(),
            self.position.uci_line(&answer.pv).join(" ")
        ));
    }
}

pub fn search(
    solver: &Solver,
    options: &Options,
    game: &Game,
    limits: &Limits,
    signals: &Signals,
) -> Result<String, String> {
    let position = *game.position();
    let first_moves = limits.search_moves.iter().map(|text| position.parse_move(text));
    let problem = Problem {
        limit: limits.mate.map(|moves| moves.min(MAX_MATE.into()) as Distance),
        goal: if limits.mate.is_some() && !signals.is_endless() {
            Goal::Any
        } else {
            Goal::Shortest
        },
        first_moves: first_moves.collect::<Result<_, _>>().map_err(|error| error.to_string())?,
        ..Problem::new(game.clone(), options.rules)
    };
    let watch = Watch { position, limits, signals, started: Instant::now() };
    let answer = solver.solve(&problem, &watch);
    let legal = position.legal_moves();
    let best = answer.pv.iter().chain(&problem.first_moves).chain(&legal).next();
    Ok(best.map_or("(none)".into(), |&m| position.uci(m)))
}
