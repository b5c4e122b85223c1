//! All the chess on one record: from its text to its problem, and from its answer to the checks of it.

use std::{sync::Arc, time::Duration};

use deepmate_board::{Color, Move, Rules};
use deepmate_formats::{
    facts::{first_moves, headline, side_name},
    hint,
    input::{Puzzle, Record},
    results::{self, Remarks},
    stated::{Check, Stated},
};
use deepmate_model::{
    Answer, Distance, Goal, Interval, Problem, Verdict,
    analysis::Analysis,
    audit::{Audit, Finding, Soundness},
    hint::{Hint, HintProgress},
};
use deepmate_search::{Solver, audit::audit};

use super::{Options, analysis::Test, claims, monitor::Monitor, resume, tables};

/// A solution of this many half-moves serves as a hint too.
const LONG_SOLUTION: usize = 15;
/// Its audit begins with a quarter of the time, but no more than this.
const EARLY_AUDIT: Duration = Duration::from_secs(5);

pub(crate) struct Case {
    pub record: Record,
    pub problem: Problem,
    pub warnings: Vec<String>,
    pub test: Test,
    pub(super) stated: Option<Stated>,
    pub(super) solution: Vec<Move>,
    pub(super) illegal: Option<String>,
    hint: Hint,
    pub(super) is_strict: bool,
    /// The options that a result depends on whatever it says, in words.
    pub(super) terms: Vec<String>,
    /// Whether a solution comes with it, audited or not.
    pub has_solution: bool,
    /// Its file says that it is no mate, and no option asks for a search all the same.
    pub is_skipped: bool,
}

pub(crate) struct BadRecord {
    pub record: Record,
    pub cause: String,
}

/// What a search has found, here or on a cluster.
pub(crate) struct Solved {
    pub answer: Answer,
    pub elapsed: Duration,
    /// The bytes of a proof file, if one was wanted of a cluster and the answer is a checked mate.
    pub proof: Option<Vec<u8>>,
    /// To be shown to the user: why the mate of this answer was not checked and has no proof.
    pub warning: Option<String>,
    /// The solutions, under another stipulation than direct mate.
    pub found: Option<Analysis>,
}

impl Solved {
    pub fn new(answer: Answer, elapsed: Duration) -> Solved {
        Solved { answer, elapsed, proof: None, warning: None, found: None }
    }

    pub fn unsearched(problem: &Problem) -> Solved {
        let open = Interval::no_mate_within(0);
        Solved::new(Answer::new(problem, open, open, Vec::new()), Duration::ZERO)
    }
}

/// An answer, with all that there is to say of it.
pub(crate) struct Outcome {
    pub answer: Answer,
    pub elapsed: Duration,
    pub proof: Option<Vec<u8>>,
    pub remarks: Remarks,
    pub is_stopped: bool,
    /// Under a stipulation other than direct mate this is the answer, and `answer` only counts nodes.
    pub analysis: Option<Arc<Analysis>>,
}

impl Outcome {
    /// With nothing checked.
    pub fn bare(Solved { answer, elapsed, proof, warning, found }: Solved) -> Outcome {
        let remarks = Remarks { warnings: warning.into_iter().collect(), ..Remarks::default() };
        Outcome {
            answer,
            elapsed,
            proof,
            remarks,
            is_stopped: false,
            analysis: found.map(Arc::new),
        }
    }

    /// Adds what has gone wrong with the files of the endgame tables. That is said only once.
    pub fn with_table_notes(mut self, solver: &Solver) -> Outcome {
        self.remarks
            .warnings
            .extend(solver.endgames().iter().flat_map(|tables| tables.take_notes()));
        self
    }
}

impl Case {
    pub fn new(mut record: Record, options: &Options) -> Result<Case, Box<BadRecord>> {
        let moves = options.moves.as_ref().filter(|moves| !moves.trim().is_empty());
        moves.inspect(|moves| record.play(moves));
        options.solution.as_ref().inspect(|moves| record.solution.clone_from(moves));
        options.language.inspect(|&language| record.translate(language));
        if options.is_key_played {
            record.instructions_mut().is_key_played = true;
        }
        options.intended.inspect(|&count| record.instructions_mut().intended = Some(count));
        record.has_limit = options.mate.is_some();
        options.stipulation.inspect(|&stipulation| record.stipulate(stipulation));
        match Case::of(&record, options) {
            Ok(case) => Ok(Case { record, ..case }),
            Err(cause) => Err(Box::new(BadRecord { record, cause })),
        }
    }

    /// All but the record itself.
    fn of(record: &Record, options: &Options) -> Result<Case, String> {
        let puzzle = record.any_puzzle(options.board, options.pgn_moves)?;
        let is_bare = puzzle.game.moves().is_empty() && options.moves.is_none();
        let is_problem = is_bare || record.stipulation().is_some();
        let rules = options.rules.unwrap_or(if is_problem { Rules::Problem } else { Rules::Game });
        let limit = options.mate.or(puzzle.stated.and_then(Stated::limit));
        let refuse = |option, cause| format!("{}{option}: {cause}", options.prefix);
        let [first, hint] =
            [&options.first, &options.hint].map(|text| Some(options.in_english(text.as_ref()?)));
        let first_moves = first.map(|text| hint::read_choice(&puzzle.game, &text));
        let first_moves = first_moves.transpose().map_err(|cause| refuse("first", cause))?;
        let hint = hint.map(|text| hint::read(&puzzle.game, &text));
        let hint = hint.transpose().map_err(|cause| refuse("hint", cause))?.unwrap_or_default();
        if let Some(stipulation) = record.stipulation() {
            let given = [
                ("mate", options.mate.is_some()),
                ("hint", options.hint.is_some()),
                ("solution", options.solution.is_some()),
                ("rules game", rules == Rules::Game),
            ];
            if let Some((option, _)) = given.into_iter().find(|&(_, is_given)| is_given) {
                return Err(refuse(
                    option,
                    format!("it is for direct mates, and this is {stipulation}"),
                ));
            }
        }
        // What a file says of a position is not said of some of its moves.
        let puzzle = match first_moves {
            Some(_) => Puzzle {
                stated: None,
                solution: Vec::new(),
                illegal: None,
                is_no_mate: false,
                ..puzzle
            },
            None => puzzle,
        };
        let test = Test::new(record, puzzle.intended, options);
        let is_asked =
            options.mate.is_some() || options.hint.is_some() || options.solution.is_some();
        let (goal, first_moves) = (test.goal(record, options), first_moves.unwrap_or_default());
        Ok(Case {
            record: Record::default(),
            problem: Problem { limit, goal, first_moves, ..Problem::new(puzzle.game, rules) },
            hint,
            terms: resume::terms(options, puzzle.has_solution, test.has_tree),
            test,
            is_strict: options.is_strict,
            has_solution: puzzle.has_solution,
            is_skipped: puzzle.is_no_mate && !is_asked,
            warnings: puzzle.warnings,
            stated: puzzle.stated,
            solution: puzzle.solution,
            illegal: puzzle.illegal,
        })
    }

    pub fn has_hint(&self) -> bool {
        !self.hint.lines.is_empty()
    }

    pub(super) fn has_read_solution(&self) -> bool {
        !self.solution.is_empty() || self.illegal.is_some()
    }

    pub fn has_long_solution(&self) -> bool {
        self.solution.len() >= LONG_SOLUTION
    }

    /// The hint, with a long solution as another of its lines.
    pub fn whole_hint(&self) -> Hint {
        let is_hint = self.has_long_solution() && self.intended_attacker().is_some();
        let solution = is_hint.then(|| self.solution.clone());
        Hint { lines: self.hint.lines.iter().cloned().chain(solution).collect() }
    }

    /// The outcome of a case that [`Case::is_skipped`].
    pub fn skip(&self) -> Outcome {
        let remarks = Remarks { warnings: self.warnings.clone(), ..Remarks::not_searched() };
        Outcome { remarks, ..Outcome::bare(Solved::unsearched(&self.problem)) }
    }

    pub fn solve(&self, solver: &Solver, monitor: &Monitor) -> Outcome {
        if self.is_skipped {
            return self.skip();
        } else if let Some(stipulation) = self.record.stipulation() {
            return self.solve_request(self.request(stipulation), solver, monitor);
        }
        let (hint, mut early_audit) = (self.whole_hint(), Audit::default());
        if self.has_long_solution()
            && let Some(attacker) = self.intended_attacker()
        {
            // The root may take all the time there is, so the last moves are judged first.
            let (root, share) = (self.problem.root(attacker), monitor.quarter(EARLY_AUDIT));
            early_audit = audit(solver, &root, Interval::UNKNOWN, None, &self.solution, &share);
        }
        let expected = if self.has_long_solution() { &[][..] } else { &self.solution };
        let (answer, progress) = match monitor.final_answer() {
            Some(answer) => (answer, None),
            None => solver.solve_with_hint(&self.problem, &hint, expected, monitor),
        };
        let answer = monitor.completed(answer);
        let progress = progress.filter(|_| answer.mate().is_none());
        let hinted = progress.as_ref().map(|progress| (&hint, progress));
        self.finish(Solved::new(answer, monitor.elapsed()), hinted, &early_audit, solver, monitor)
    }

    /// For an answer from a cluster: the checks that go with it run here.
    pub fn check(&self, solved: Solved, solver: &Solver, monitor: &Monitor) -> Outcome {
        if self.is_skipped {
            return self.skip();
        } else if let Some(found) = solved.found {
            let mut request = self.request(found.stipulation);
            request.found = Some(found);
            let mut outcome = self.solve_request(request, solver, monitor);
            outcome.answer.nodes = outcome.answer.nodes.saturating_add(solved.answer.nodes);
            return Outcome { elapsed: outcome.elapsed + solved.elapsed, ..outcome };
        }
        self.finish(solved, None, &Audit::default(), solver, monitor)
    }

    /// What is asked beyond the answer, and is done on this machine after a cluster has given that.
    pub fn local_parts(&self) -> impl Iterator<Item = &'static str> {
        let test =
            (self.problem.goal == Goal::AllKeys).then_some("the composer's test, but for the keys");
        test.into_iter().chain(self.has_read_solution().then_some("the audit of the solution"))
    }

    /// What a headline says, for results that have none.
    pub fn first_moves_note(&self) -> Option<String> {
        first_moves(&self.problem)
            .map(|choice| format!("only the first move {choice} was searched"))
    }

    fn finish(
        &self,
        solved: Solved,
        hinted: Option<(&Hint, &HintProgress)>,
        early_audit: &Audit,
        solver: &Solver,
        monitor: &Monitor,
    ) -> Outcome {
        let Outcome { answer, elapsed, proof, mut remarks, .. } = Outcome::bare(solved);
        remarks.warnings.splice(..0, self.warnings.iter().cloned());
        if answer.verdict == Verdict::NoMate && monitor.has_stopped() {
            let mover = side_name(self.problem.mover());
            remarks
                .notes
                .push(format!("the search stopped before it knew whether {mover} is mated"));
        }
        remarks.notes.extend(self.first_moves_note());
        if let Some((hint, progress)) = hinted {
            remarks.notes.extend(hint::sentences(&self.problem.game, hint, progress));
            remarks.more.insert("hint".into(), hint::json(&self.problem.game, hint, progress));
        }
        if let Some(stated) = self.stated {
            let searched = (!monitor.has_stopped()).then(|| self.problem.horizon());
            judge_stated(stated, &self.problem, &answer, searched, &mut remarks);
        }
        remarks.audit = self.audit(solver, &answer, early_audit, monitor);
        remarks.notes.extend(
            remarks.audit.iter().flat_map(|audit| results::faults(&self.problem.game, audit)),
        );
        if let Some((mate, note)) = claims::spoiled_mate(solver, &self.problem, &answer, monitor) {
            remarks.mate_as_problem = Some(mate);
            remarks.notes.push(note);
        }
        if self.problem.goal == Goal::AllKeys && answer.verdict == Verdict::Mate && !answer.all_keys
        {
            remarks.notes.push("the search stopped early, so there may be more keys".into());
        }
        remarks.notes.extend(tables::advice(solver, &self.problem, &answer));
        name_first_moves(&self.problem, &mut remarks);
        Outcome {
            answer,
            elapsed,
            proof,
            remarks,
            is_stopped: monitor.has_stopped(),
            analysis: None,
        }
    }

    /// The side that mates at the end of the solution, or else by the stipulation or a `#`.
    pub(super) fn intended_attacker(&self) -> Option<Color> {
        let start = *self.problem.game.position();
        let end = self.solution.iter().fold(start, |position, &m| position.play(m));
        let stated = self.stated.filter(|stated| !stated.is_either_side);
        let stated = stated.map(|stated| self.problem.mover() ^ stated.is_lost);
        let is_claimed = self.illegal.is_none() && self.record.solution_claims_mate();
        let last_mover = !end.turn();
        end.is_checkmate().then_some(last_mover).or(stated).or(is_claimed.then_some(last_mover))
    }

    fn audit(
        &self,
        solver: &Solver,
        answer: &Answer,
        early_audit: &Audit,
        monitor: &Monitor,
    ) -> Option<Audit> {
        let problem = &self.problem;
        let is_given = self.has_read_solution();
        // With no solution to hold against it, a puzzle can still have a second key.
        let solution = match answer.verdict {
            _ if is_given => &self.solution,
            Verdict::Mate if self.is_strict => &answer.pv[..1],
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
            audit(solver, &problem.root(attacker), known, problem.limit, solution, monitor);
        let horizon = known.mate().or(problem.limit).unwrap_or(0);
        for (ply, early) in audit.plies.iter_mut().zip(&early_audit.plies) {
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

pub(crate) fn name_first_moves(problem: &Problem, remarks: &mut Remarks) {
    if !problem.first_moves.is_empty() {
        let first = problem.game.position().uci_line(&problem.first_moves);
        remarks.more.insert("first".into(), first.into());
    }
}

/// `searched` is as for [`Stated::check`].
pub(crate) fn judge_stated(
    stated: Stated,
    problem: &Problem,
    answer: &Answer,
    searched: Option<Distance>,
    remarks: &mut Remarks,
) {
    let stated = stated.settled(answer.verdict);
    let check = stated.check(answer, searched);
    if check == Check::Wrong {
        let found = match answer.verdict {
            Verdict::Unknown => format!("there is no mate in {}", answer.interval.at_least - 1),
            _ => headline(problem, answer).replace("The ", "the "),
        };
        // Its length is right, so only the side can be wrong.
        let has_other_sign = answer.is_shortest()
            && answer.mate() == Some(stated.mate)
            && problem.mover().is_black();
        let cause = if has_other_sign {
            " (a sign counts for the side to move, not for White)"
        } else {
            ""
        };
        remarks.notes.push(format!("the stated {stated} is wrong: {found}{cause}"));
    }
    remarks.stated = Some((stated, check));
}
