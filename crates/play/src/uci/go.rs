//! One search, from `go` to its best move.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use deepmate_board::{Game, MoveError, Position};
use deepmate_model::{Distance, MAX_MATE, NEVER};

use super::{
    command::Limits,
    options::{Mode, Options},
    output::{remark, say},
    signals::Signals,
};
use crate::{
    clock::Time,
    engine::{Decision, Engine},
    lines::{Line, Score},
    request::{Approach, Info, Request, Watcher},
};

struct Watch<'a> {
    position: &'a Position,
    signals: &'a Signals,
    options: &'a Options,
    started: Instant,
    /// Of the last report. It is held while a report is written, since any thread may make one.
    depth: Mutex<u32>,
}

impl Watcher for Watch<'_> {
    fn should_stop(&self) -> bool {
        self.signals.is_over()
    }

    fn time_used(&self, _: Duration) -> Duration {
        self.signals.clock_started().map_or(Duration::ZERO, |started| started.elapsed())
    }

    /// GUIs keep only the deepest report, and only if all its lines have one depth.
    fn report(&self, &Info { depth, nodes, lines }: &Info) {
        let mut shown = self.depth.lock().expect("no holder of this lock panics");
        let least = |line: &Line| match line.score {
            Score::Centipawns(_) => 1,
            _ => line.moves.len() as u32,
        };
        let depth = lines.iter().map(least).fold(depth.max(*shown), u32::max);
        *shown = depth;
        let time = self.started.elapsed();
        let speed = u128::from(nodes) * 1_000_000 / time.as_micros().max(1);
        let effort = format!("nodes {nodes} nps {speed} time {}", time.as_millis());
        if lines.is_empty() {
            say(format_args!("info depth {depth} {effort}"));
        }
        for (line, rank) in lines.iter().zip(1..) {
            let pv: Vec<_> =
                line.moves.iter().map(|&m| self.options.spell(self.position, m)).collect();
            let (score, pv) = (self.score(line), pv.join(" "));
            say(format_args!("info depth {depth} multipv {rank} score {score} {effort} pv {pv}"));
        }
    }
}

impl Watch<'_> {
    /// An exact mate promises a line with no position twice.
    fn score(&self, line: &Line) -> String {
        let unless_exact = |bound| if line.repeats(self.position) { bound } else { "" };
        match line.score {
            Score::Centipawns(value) => format!("cp {value}"),
            Score::Mate(moves) => format!("mate {moves}{}", unless_exact(" lowerbound")),
            Score::Mated(moves) => format!("mate -{moves}{}", unless_exact(" upperbound")),
        }
    }
}

/// Searches, reports, and returns what follows `bestmove`.
pub fn search(
    engine: &mut Engine,
    options: &Options,
    game: &Game,
    limits: &Limits,
    signals: &Signals,
) -> Result<String, String> {
    let position = game.position();
    if !position.has_legal_move() {
        let score = if position.is_check() { "mate" } else { "cp" };
        say(format_args!("info depth 0 score {score} 0"));
        return Ok("(none)".into());
    }
    let request = request(options, game, limits, signals.is_endless())?;
    let watch = Watch { position, signals, options, started: Instant::now(), depth: 0.into() };
    let decision = engine.think(&request, &watch);
    if request.approach != Approach::Play {
        sum_up(&decision);
    }
    if let Some(claim) = decision.claim {
        let way = claim.announced.map(|m| format!(", announcing {}", options.spell(position, m)));
        remark(format_args!("claims a draw by {}{}", claim.ground, way.unwrap_or_default()));
    }
    let expected = decision.line.moves.iter().take(if options.ponder { 2 } else { 1 });
    Ok(expected.map(|&m| options.spell(position, m)).collect::<Vec<_>>().join(" ponder "))
}

/// Says what the exhaustive search has shown, for which UCI has no field.
fn sum_up(decision: &Decision) {
    match (decision.line.score, decision.no_mate_within) {
        (Score::Mate(moves), ruled_out) if ruled_out == moves - 1 => remark("proven shortest"),
        (Score::Mated(_), _) | (_, 0) => {}
        (_, NEVER) => remark("no mate at all"),
        (_, ruled_out) => remark(format_args!("no mate in {ruled_out}")),
    }
}

fn request<'a>(
    options: &Options,
    game: &'a Game,
    limits: &Limits,
    is_endless: bool,
) -> Result<Request<'a>, String> {
    let approach = match options.mode {
        _ if limits.mate.is_some() || is_endless => Approach::Solve,
        Mode::Solve => Approach::Solve,
        Mode::Auto if !limits.has_clock() && limits.depth.is_none() => Approach::MateFirst,
        Mode::Auto | Mode::Play => Approach::Play,
    };
    if limits.mate.is_some_and(|moves| moves > MAX_MATE.into()) {
        remark(format_args!("mates of more than {MAX_MATE} moves are not looked for"));
    }
    let (mut first_moves, mut has_illegal) = (Vec::new(), false);
    for text in &limits.search_moves {
        match game.position().parse_move(text) {
            Ok(m) => first_moves.push(m),
            Err(error) => {
                has_illegal |= !matches!(error, MoveError::Unreadable(_));
                remark(format_args!("searchmoves: {error}"));
            }
        }
    }
    if first_moves.is_empty() && has_illegal {
        return Err("none of the searchmoves is legal".into());
    }
    let narrow = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
    let mover = game.position().turn() as usize;
    // With only the opponent's clock, that is the best guess at one's own.
    let clock = limits.clock[mover].or(limits.clock[1 - mover]).map(|left| {
        let overhead = Duration::from_millis(options.overhead_ms as u64);
        Time::on_clock(left, limits.increment[mover], limits.moves_to_go.map(narrow), overhead)
    });
    let times = clock.into_iter().chain(limits.move_time.map(Time::fixed));
    Ok(Request {
        approach,
        mate: limits.mate.map(|moves| moves.min(MAX_MATE.into()) as Distance),
        depth: limits.depth.map(narrow),
        nodes: limits.nodes,
        time: times.fold(Time::UNLIMITED, Time::and),
        lines: options.multi_pv,
        first_moves,
        ..Request::new(game, options.rules)
    })
}
