//! What a user is told.

use std::{sync::Arc, time::Duration};

use deepmate_board::{Color, Move};

use crate::{
    analysis::{Analysis, Cut, Soundness},
    audit::Audited,
    hint::HintProgress,
    interval::{Distance, Interval, MAX_MATE, NEVER},
    problem::{Goal, Problem, StatedMate},
};

/// Who mates, if anyone does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The side to move mates.
    Mate,
    /// The side to move is mated, whatever it does.
    Mated,
    /// Proven: the side to move has no mate within the limit, or none at all.
    NoMate,
    /// The search was stopped first.
    #[default]
    Unknown,
    /// Checkmate, stalemate or, under game rules, an automatic draw is on the board.
    GameOver,
    /// Under another stipulation than direct mate: there is a solution.
    Solved,
    /// Under another stipulation than direct mate: it is proven that there is none.
    NoSolution,
}

words!(Verdict: Mate "mate", Mated "mated", NoMate "no-mate", Unknown "unknown",
    GameOver "game-over", Solved "solved", NoSolution "no-solution");

/// How the mate that a file states compares with the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stated {
    /// It is the shortest mate.
    Right,
    /// There is a shorter mate, or none so short.
    Wrong,
    /// The search did not get far enough to say.
    Open,
}

words!(Stated: Right "right", Wrong "wrong", Open "open");

/// What a coordinator's proof checker made of an answer's mate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Check {
    /// There is no mate, no coordinator, or no proof file that could hold it.
    #[default]
    None,
    /// The proof holds, and is stored.
    Passed,
    /// The proof is too large to gather.
    ProofTooLarge,
    /// The search was stopped, and no worker sent the proof soon after.
    ProofTooLate,
}

/// The searches that follow the one for the verdict, in their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Review {
    Audit,
    Draws,
    Test,
    /// Only on a cluster, whose workers gather it.
    Certificate,
    #[default]
    Done,
}

/// A first move that mates, and how quickly; the move itself is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyMove {
    pub first: Move,
    pub interval: Interval,
}

/// A mate that holds as a problem, but is proven not to hold in the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spoiled {
    pub mate: Distance,
    pub is_shortest: bool,
    pub is_mated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    /// Of the opponent's mate when the verdict is `Mated`, else of the mover's direct mate.
    pub interval: Interval,
    /// Of a direct mate, the quickest first; empty unless the verdict is `Mate`.
    pub keys: Vec<KeyMove>,
    /// Whether [`Goal::AllKeys`] was carried through, so that no key is missing.
    pub all_keys: bool,
    /// A mate is legal, exactly as long as `interval.at_most` says, and ends in mate. Under another
    /// stipulation this is the main line.
    pub pv: Vec<Move>,
    /// With no mate within the limit: the line of the mover's shortest proven one beyond it, if any.
    pub longer: Vec<Move>,
    pub nodes: u64,
    pub elapsed: Duration,
    /// Whether a limit ended the search for the verdict.
    pub is_stopped: bool,
    /// With a hint and no mate.
    pub hint: Option<HintProgress>,
    pub check: Check,
    /// The first part that is not finished.
    pub review: Review,
    pub audit: Option<Audited>,
    pub spoiled: Option<Spoiled>,
    /// The solutions under another stipulation than direct mate, and the composer's test of any.
    pub analysis: Option<Arc<Analysis>>,
    /// What went wrong on the machine that searched.
    pub warnings: Vec<String>,
}

impl Answer {
    /// The answer that two intervals give, one for each side as the attacker. `pv` is the line of
    /// the mate that one of them holds, if one does.
    pub fn new(problem: &Problem, mover: Interval, opponent: Interval, pv: Vec<Move>) -> Answer {
        let (verdict, interval) = if problem.game.ending(problem.rules).is_some() {
            (Verdict::GameOver, Interval::NO_MATE)
        } else if mover.mate().is_some() {
            (Verdict::Mate, mover)
        } else if opponent.mate().is_some() {
            (Verdict::Mated, opponent)
        } else if mover.at_least > problem.limit.unwrap_or(NEVER - 1) {
            (Verdict::NoMate, mover)
        } else {
            (Verdict::Unknown, mover)
        };
        let key = pv.first().filter(|_| verdict == Verdict::Mate);
        let keys = key.map(|&first| KeyMove { first, interval }).into_iter().collect();
        Answer { keys, pv, ..Answer::bare(verdict, interval) }
    }

    /// With no line, and no work done.
    pub fn bare(verdict: Verdict, interval: Interval) -> Answer {
        Answer { verdict, interval, ..Answer::default() }
    }

    /// The length of the direct mate, whoever gives it.
    pub fn mate(&self) -> Option<Distance> {
        self.interval.mate()
    }

    /// The length of the [`Answer::longer`] line.
    pub fn longer_mate(&self) -> Option<Distance> {
        Some(self.longer.len().div_ceil(2) as Distance).filter(|&length| length > 0)
    }

    /// The length of the direct mate, or else of the one beyond the limit.
    pub fn any_mate(&self) -> Option<Distance> {
        self.mate().or(self.longer_mate())
    }

    /// No direct mate is shorter. `None` if there is none at all, or none was asked for.
    pub fn at_least(&self) -> Option<Distance> {
        Some(self.interval.at_least).filter(|&least| least != NEVER && self.stipulated().is_none())
    }

    pub fn is_shortest(&self) -> bool {
        self.mate().is_some() && self.interval.is_exact()
    }

    /// The side whose mate the interval is about.
    pub fn attacker(&self, problem: &Problem) -> Color {
        problem.mover() ^ (self.verdict == Verdict::Mated)
    }

    /// The analysis, unless it is of a direct mate.
    pub fn stipulated(&self) -> Option<&Analysis> {
        self.analysis.as_deref().filter(|analysis| !analysis.stipulation.is_direct_mate())
    }

    /// Takes a newer analysis. A direct mate's main line takes the place of a line as long.
    pub fn set_analysis(&mut self, analysis: Arc<Analysis>) {
        let line = analysis.main_line();
        if !analysis.stipulation.is_direct_mate() {
            self.verdict = match analysis.soundness() {
                _ if analysis.count() > 0 => Verdict::Solved,
                Soundness::NoSolution => Verdict::NoSolution,
                Soundness::Unknown => Verdict::Unknown,
                _ => Verdict::Solved,
            };
            self.pv = line;
        } else if self.is_shortest()
            && line.len() == self.pv.len()
            && analysis.main_moves().iter().all(|it| it.attack.distance.is_exact())
            && (analysis.post_key.is_some() || line.first() == self.pv.first())
            && line.iter().fold(*analysis.root(), |it, &m| it.play(m)).is_checkmate()
        {
            self.pv = line;
        }
        self.analysis = Some(analysis);
    }

    /// Adds to the time that an unfinished test says it has had.
    pub fn add_test_time(&mut self, time: Duration) {
        if let Some(test) = self.analysis.as_mut().filter(|it| it.cut == Some(Cut::Stopped)) {
            Arc::make_mut(test).elapsed += time;
        }
    }

    /// Whether more search could add to it.
    pub fn is_open(&self, problem: &Problem) -> bool {
        match self.verdict {
            _ if self.review != Review::Done => true,
            _ if problem.stipulation.is_some() => self.is_stopped,
            Verdict::Unknown => self.interval.at_least <= MAX_MATE,
            _ if self.mate().is_none() => false,
            _ if self.check == Check::ProofTooLate => true,
            _ if problem.goal == Goal::Any => false,
            Verdict::Mate if problem.goal == Goal::AllKeys => !self.all_keys,
            _ => !self.is_shortest(),
        }
    }

    /// The mate that the problem's file states, with its side if the file left that open, and
    /// whether it is right.
    pub fn stated(&self, problem: &Problem) -> Option<(StatedMate, Stated)> {
        let mut stated = problem.stated?;
        let (is_mated, has_mate) = (self.verdict == Verdict::Mated, self.mate().is_some());
        if has_mate && stated.is_either_side {
            stated.is_lost = is_mated;
        }
        let Interval { at_least, at_most } = self.interval;
        let longest = if stated.or_more { MAX_MATE } else { stated.mate };
        let is_wrong = match self.verdict {
            Verdict::GameOver => true,
            _ if has_mate => {
                stated.is_lost != is_mated || at_most < stated.mate || at_least > longest
            }
            _ if stated.is_lost || stated.is_either_side => {
                self.verdict == Verdict::NoMate
                    && !self.is_stopped
                    && problem.horizon() >= stated.mate
            }
            _ => at_least > longest,
        };
        let is_right = has_mate && at_least >= stated.mate && at_most <= longest;
        let otherwise = if is_right { Stated::Right } else { Stated::Open };
        Some((stated, if is_wrong { Stated::Wrong } else { otherwise }))
    }
}
