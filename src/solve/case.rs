//! All the work on one record: from its text to its problem, and from its answer to its result.

use std::time::Duration;

use deepmate_board::{Color, Move, Rules};
use deepmate_formats::{
    facts::{first_moves, headline, side_name},
    hint,
    input::{Puzzle, Record},
    results::{self, Format, Layout, Remarks},
    stated::{Check, Stated},
};
use deepmate_model::{
    Answer, Interval, Problem, Verdict,
    audit::{Audit, Finding, Soundness},
    hint::{Hint, HintProgress},
};
use deepmate_search::{Control, Solver, audit::audit};

use super::{
    Args, claims,
    render::{self, Done},
    source::Source,
    watch::{Watch, is_interrupted},
};
use crate::{
    remote::{self, Solved},
    solution::Subject,
    tables,
};

/// For each position of a file, unless `--time` says otherwise.
const FILE_TIME: Duration = Duration::from_secs(10);

/// A solution of this many half-moves serves as a hint too.
const LONG_SOLUTION: usize = 15;
/// Its audit begins with a quarter of the time, but no more than this.
const EARLY_AUDIT: Duration = Duration::from_secs(5);

/// What holds for every position of a run.
pub struct Settings {
    pub args: Args,
    /// `None` for text.
    pub layout: Option<Layout>,
    pub time: Option<Duration>,
    /// `None` for a position from the command line.
    pub file_name: Option<String>,
    pub is_single: bool,
}

impl Settings {
    pub fn new(args: Args, format: Option<Format>, source: &Source) -> Settings {
        let time = args.time.or(source.name.as_ref().map(|_| FILE_TIME));
        Settings {
            layout: format.map(|format| Layout { format, columns: source.columns.clone() }),
            time: time.filter(|&time| time != Duration::MAX),
            file_name: source.name.clone(),
            is_single: source.is_single(),
            args,
        }
    }

    pub fn remote_options(&self) -> remote::Options {
        remote::Options { time: self.time, want_proof: self.args.extras.wants_proof() }
    }

    /// Whether an interrupted position is left out of the results, for `--resume` to solve.
    pub fn may_resume(&self) -> bool {
        self.args.output.is_some() && self.file_name.is_some() && self.layout.is_some()
    }
}

pub struct Case {
    pub record: Record,
    pub problem: Problem,
    pub warnings: Vec<String>,
    stated: Option<Stated>,
    solution: Vec<Move>,
    illegal: Option<String>,
    hint: Hint,
    /// What is known before the answer is: how far the hint is proven, and the last moves' audit.
    progress: Option<HintProgress>,
    early_audit: Audit,
}

impl Case {
    /// Bad input has its result at once.
    pub fn new(mut record: Record, settings: &Settings) -> Result<Case, Box<Done>> {
        let args = &settings.args;
        args.moves
            .as_ref()
            .filter(|moves| !moves.trim().is_empty())
            .inspect(|moves| record.play(moves));
        args.solution.as_ref().inspect(|moves| record.solution.clone_from(moves));
        let puzzle = match record.puzzle(args.board, args.pgn_moves()) {
            Ok(puzzle) => puzzle,
            Err(cause) => return Err(Box::new(render::bad_input(&record, cause, settings))),
        };
        let is_bare = puzzle.game.moves().is_empty() && args.moves.is_none();
        let rules = args.rules.unwrap_or(if is_bare { Rules::Problem } else { Rules::Game });
        let limit = args.mate.or(puzzle.stated.and_then(Stated::limit));
        let refuse = |flag, cause| {
            Box::new(render::bad_input(&record, format!("{flag}: {cause}"), settings))
        };
        let first_moves = args.first.as_ref().map(|text| hint::read_choice(&puzzle.game, text));
        let first_moves = first_moves.transpose().map_err(|cause| refuse("--first", cause))?;
        let hint = args.hint.as_ref().map(|text| hint::read(&puzzle.game, text));
        let hint = hint.transpose().map_err(|cause| refuse("--hint", cause))?.unwrap_or_default();
        // What a file says of a position is not said of some of its moves.
        let puzzle = match first_moves {
            Some(_) => Puzzle { stated: None, solution: Vec::new(), illegal: None, ..puzzle },
            None => puzzle,
        };
        let (goal, first_moves) = (args.goal(), first_moves.unwrap_or_default());
        Ok(Case {
            record,
            problem: Problem { limit, goal, first_moves, ..Problem::new(puzzle.game, rules) },
            hint,
            progress: None,
            early_audit: Audit::default(),
            warnings: puzzle.warnings,
            stated: puzzle.stated,
            solution: puzzle.solution,
            illegal: puzzle.illegal,
        })
    }

    pub fn solve(mut self, solver: &Solver, watch: &Watch, settings: &Settings) -> Done {
        if self.solution.len() >= LONG_SOLUTION
            && let Some(attacker) = self.intended_attacker()
        {
            self.hint.lines.push(self.solution.clone());
            // The root may take all the time there is, so the last moves are judged first.
            let time = settings.time.map_or(EARLY_AUDIT, |time| (time / 4).min(EARLY_AUDIT));
            let (root, share) = (self.problem.root(attacker), Watch::new(Some(time)));
            self.early_audit =
                audit(solver, &root, Interval::UNKNOWN, None, &self.solution, &share);
        }
        let answer;
        (answer, self.progress) = solver.solve_with_hint(&self.problem, &self.hint, watch);
        let solved = Solved { answer, elapsed: watch.elapsed(), proof: None, warning: None };
        self.finish(solved, solver, watch, settings)
    }

    /// For an answer from a cluster. The checks that go with it run here, in the time that is left.
    pub fn adopt(self, solved: Solved, solver: &Solver, settings: &Settings) -> Done {
        let watch = Watch::new(settings.time.map(|time| time.saturating_sub(solved.elapsed)));
        // If no time is left, the cluster was stopped, and the watch must know.
        watch.should_stop(0);
        self.finish(solved, solver, &watch, settings)
    }

    fn finish(
        mut self,
        solved: Solved,
        solver: &Solver,
        watch: &Watch,
        settings: &Settings,
    ) -> Done {
        let Solved { answer, elapsed, warning, proof } = solved;
        let mut remarks =
            Remarks { warnings: std::mem::take(&mut self.warnings), ..Remarks::default() };
        remarks.warnings.extend(warning);
        if answer.verdict == Verdict::NoMate && watch.has_stopped() {
            let mover = side_name(self.problem.mover());
            remarks
                .notes
                .push(format!("the search stopped before it knew whether {mover} is mated"));
        }
        if let Some(choice) = first_moves(&self.problem).filter(|_| settings.layout.is_some()) {
            remarks.notes.push(format!("only the first move {choice} was searched"));
        }
        if let Some(progress) = &self.progress {
            let sentences = hint::sentences(&self.problem.game, &self.hint, progress);
            remarks.notes.extend(sentences);
        }
        if let Some(stated) = self.stated {
            let check =
                stated.check(&answer, (!watch.has_stopped()).then(|| self.problem.horizon()));
            if check == Check::Wrong {
                let found = match answer.verdict {
                    Verdict::Unknown => {
                        format!("there is no mate in {}", answer.interval.at_least - 1)
                    }
                    _ => headline(&self.problem, &answer).replace("The ", "the "),
                };
                remarks.notes.push(format!("the stated {stated} is wrong: {found}"));
            }
            remarks.stated = Some((stated, check));
        }
        remarks.audit = self.audit(solver, &answer, watch, settings.args.strict);
        remarks.notes.extend(
            remarks.audit.iter().flat_map(|audit| results::faults(&self.problem.game, audit)),
        );
        if let Some((mate, note)) = claims::spoiled_mate(solver, &self.problem, &answer, watch) {
            remarks.mate_as_problem = Some(mate);
            remarks.notes.push(note);
        }
        if settings.args.all_keys && answer.verdict == Verdict::Mate && !answer.all_keys {
            remarks.notes.push("the search stopped early, so there may be more keys".into());
        }
        remarks.notes.extend(tables::advice(solver, &self.problem, &answer));
        let subject = Subject {
            problem: &self.problem,
            answer: &answer,
            elapsed,
            line: self.record.line,
            id: self.record.id.as_deref(),
            is_single: settings.is_single,
            proof: proof.as_deref(),
        };
        let extras = settings.args.extras.after_answer(&subject, solver, watch);
        remarks.warnings.extend(extras.warnings);
        remarks.warnings.extend(solver.endgames().iter().flat_map(|tables| tables.take_notes()));
        remarks.more = extras.json;
        if let Some(progress) = &self.progress {
            remarks
                .more
                .insert("hint".into(), hint::json(&self.problem.game, &self.hint, progress));
        }
        if !self.problem.first_moves.is_empty() {
            let first = self.problem.game.position().uci_line(&self.problem.first_moves);
            remarks.more.insert("first".into(), first.into());
        }
        let is_cut_short = is_interrupted() && watch.has_stopped();
        let done = render::result(&self, &answer, elapsed, remarks, &extras.text, settings);
        Done { is_cut_short, failures: extras.failures, ..done }
    }

    /// The side that mates at the end of the solution, or else by the stipulation or a `#`.
    fn intended_attacker(&self) -> Option<Color> {
        let start = *self.problem.game.position();
        let end = self.solution.iter().fold(start, |position, &m| position.play(m));
        let stated = self.stated.map(|stated| self.problem.mover() ^ stated.is_lost);
        let is_claimed = self.illegal.is_none() && self.record.solution_claims_mate();
        let last_mover = !end.turn();
        end.is_checkmate().then_some(last_mover).or(stated).or(is_claimed.then_some(last_mover))
    }

    fn audit(
        &self,
        solver: &Solver,
        answer: &Answer,
        watch: &Watch,
        is_strict: bool,
    ) -> Option<Audit> {
        let problem = &self.problem;
        let is_given = !self.solution.is_empty() || self.illegal.is_some();
        // With no solution to hold against it, a puzzle can still have a second key.
        let solution = match answer.verdict {
            _ if is_given => &self.solution,
            Verdict::Mate if is_strict => &answer.pv[..1],
            _ => return None,
        };
        let moves = solution.len().div_ceil(2);
        let is_long_enough = answer.mate().is_some_and(|mate| usize::from(mate) <= moves);
        let should_mate =
            answer.verdict == Verdict::Mate && (solution.len() == 1 || is_long_enough);
        let attacker = match self.intended_attacker().filter(|_| is_given) {
            Some(attacker) => attacker,
            None if should_mate => problem.mover(),
            None if self.illegal.is_some() => problem.mover(),
            // Most of a puzzle site's puzzles only win material.
            None => return None,
        };
        let is_answered = (attacker == problem.mover()) != (answer.verdict == Verdict::Mated);
        let known = if is_answered { answer.interval } else { Interval::UNKNOWN };
        let mut audit =
            audit(solver, &problem.root(attacker), known, problem.limit, solution, watch);
        let horizon = known.mate().or(problem.limit).unwrap_or(0);
        for (ply, early) in audit.plies.iter_mut().zip(&self.early_audit.plies) {
            // The early audit knew only the line's length, and the answer's may be greater.
            let stands = !matches!(early.finding, Finding::NoMate { within } if within < horizon);
            if ply.finding == Finding::Open && stands {
                ply.finding = early.finding.clone();
            }
        }
        audit.ends_early &= !self.record.solution_may_stop_early();
        audit.illegal.clone_from(&self.illegal);
        // Only a solution that was read is called sound.
        Some(audit).filter(|audit| is_given || audit.soundness() != Soundness::Sound)
    }
}
