//! What a result depends on, and does not show.
//!
//! Most results show all that they depend on. The others name the rest in `asked`, so a result that
//! was written before there was such a field simply fails to match, and is solved again.

use deepmate_model::{Answer, Distance, Problem};

use super::Format;

pub(crate) const WITHIN: &str = "within ";

/// What a new or a stored result shows by itself.
pub(crate) struct Shown<'a> {
    pub verdict: &'a str,
    pub mate: Option<Distance>,
    pub at_least: Option<Distance>,
    pub soundness: Option<&'a str>,
    pub has_audit: bool,
    pub has_rules: bool,
}

impl Shown<'_> {
    pub fn of(answer: &Answer, format: Format) -> Shown<'static> {
        Shown {
            verdict: answer.verdict.name(),
            mate: answer.mate(),
            at_least: answer.at_least(),
            soundness: answer.analysis.as_ref().map(|it| it.soundness().name()),
            has_audit: answer.audit.is_some(),
            has_rules: format == Format::Json,
        }
    }

    pub fn asked(&self, problem: &Problem) -> Vec<String> {
        let within =
            self.true_length(problem).filter(|&within| Some(within) != self.seeming_length());
        let within = within.map(|moves| format!("{WITHIN}{moves}"));
        within
            .into_iter()
            .chain(self.rules_term(problem))
            .chain(self.other_terms(problem))
            .collect()
    }

    /// The length that it seems to be of.
    pub fn seeming_length(&self) -> Option<Distance> {
        match self.verdict {
            "no-mate" => self.at_least?.checked_sub(1),
            _ => self.mate.filter(|_| self.soundness == Some("sound")),
        }
    }

    /// The length that a direct mate's result depends on. Even one that says "no mate at all"
    /// says that the side to move is not mated only within the limit.
    pub fn true_length(&self, problem: &Problem) -> Option<Distance> {
        match self.verdict {
            "no-mate" => Some(problem.horizon()),
            "mate" | "mated" if self.soundness.is_some() => problem.limit.or(self.mate),
            _ => None,
        }
    }

    pub fn rules_term(&self, problem: &Problem) -> Option<String> {
        let longest = self.true_length(problem).or(self.mate).or(self.at_least).unwrap_or(0);
        let matters = !self.has_rules
            && problem.stipulation.is_none()
            && problem.is_draw_in_reach(longest.min(problem.horizon()));
        matters.then(|| format!("{} rules", problem.rules))
    }

    pub fn other_terms(&self, problem: &Problem) -> impl Iterator<Item = String> {
        // A second key was looked for, and there is none.
        let is_unique = problem.is_strict
            && problem.solution.is_none()
            && !self.has_audit
            && self.verdict == "mate"
            && self.mate > Some(1);
        problem.source.terms.iter().cloned().chain(is_unique.then(|| "strict".into()))
    }
}
