//! Whether a stored result answers what is asked now.
//!
//! Most results show all that they depend on. The others name the rest in `asked`, so a result that
//! was written before there was such a field simply fails to match, and is solved again.

use deepmate_board::{Position, Rules};
use deepmate_formats::{
    facts::Facts,
    results::{Format, STOPPED, Stored},
};
use deepmate_model::{Answer, Distance, Goal, Interval, NEVER, Verdict};

use super::{
    Options,
    case::{Case, Outcome},
    claims::is_draw_in_reach,
};

const WITHIN: &str = "within ";

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    /// It is of some other input.
    Foreign,
    /// Its verdict may be false now.
    Stale,
    /// Its mate or its bound still holds, but not all that goes with it.
    Lacking,
    Whole,
}

/// What a new or a stored result shows by itself.
pub(super) struct Shown<'a> {
    verdict: &'a str,
    mate: Option<Distance>,
    at_least: Option<Distance>,
    soundness: Option<&'a str>,
    has_audit: bool,
    has_rules: bool,
}

impl<'a> Shown<'a> {
    pub fn of_outcome(outcome: &Outcome, facts: &Facts, format: Format) -> Shown<'a> {
        Shown {
            verdict: facts.verdict,
            mate: facts.mate,
            at_least: facts.at_least,
            soundness: outcome.analysis.as_ref().map(|it| it.soundness().name()),
            has_audit: outcome.remarks.audit.is_some(),
            has_rules: format == Format::Json,
        }
    }

    fn of_stored(stored: &'a Stored) -> Shown<'a> {
        Shown {
            verdict: stored.verdict(),
            mate: stored.distance("mate"),
            at_least: stored.distance("at_least"),
            soundness: stored.get("soundness"),
            has_audit: stored.get("audit").is_some(),
            has_rules: stored.get("rules").is_some(),
        }
    }

    /// The length that it seems to be of.
    fn within(&self) -> Option<Distance> {
        match self.verdict {
            "no-mate" => self.at_least?.checked_sub(1),
            _ => self.mate.filter(|_| self.soundness == Some("sound")),
        }
    }
}

pub(super) fn terms(options: &Options, has_solution: bool, has_tree: bool) -> Vec<String> {
    let Options { language, solution, is_key_played, refutations, tree_limit, .. } = options;
    let plain = |moves: &String| moves.replace(|c: char| !c.is_alphanumeric(), "");
    let of_tree = [
        refutations.map(|most| format!("{most} refutations")),
        tree_limit.map(|moves| format!("a tree of {moves} moves")),
        options.all_defences.then(|| "all defences".into()),
    ];
    let others = [
        language.filter(|_| has_solution).map(|language| format!("language {language}")),
        solution.as_ref().map(|moves| format!("solution {}", plain(moves))),
        is_key_played.then(|| "after the key".into()),
    ];
    others.into_iter().chain(of_tree.into_iter().filter(|_| has_tree)).flatten().collect()
}

fn placement(fen: &str) -> &str {
    fen.split(' ').next().unwrap_or(fen)
}

impl Case {
    /// What a result depends on, and does not show.
    pub(super) fn asked(&self, shown: &Shown) -> Vec<String> {
        let within = self.within(shown).filter(|&within| Some(within) != shown.within());
        let within = within.map(|moves| format!("{WITHIN}{moves}"));
        within.into_iter().chain(self.rules_term(shown)).chain(self.other_terms(shown)).collect()
    }

    /// The length that a direct mate's result depends on. Even one that says "no mate at all"
    /// says that the side to move is not mated only within the limit.
    fn within(&self, shown: &Shown) -> Option<Distance> {
        match shown.verdict {
            _ if self.record.stipulation().is_some() => None,
            "no-mate" => Some(self.problem.horizon()),
            "mate" | "mated" if shown.soundness.is_some() => self.problem.limit.or(shown.mate),
            _ => None,
        }
    }

    fn rules_term(&self, shown: &Shown) -> Option<String> {
        let longest = self.within(shown).or(shown.mate).or(shown.at_least).unwrap_or(0);
        let longest = longest.min(self.problem.horizon());
        let matters = !shown.has_rules
            && self.record.stipulation().is_none()
            && is_draw_in_reach(&self.problem.game, longest);
        matters.then(|| format!("{} rules", self.problem.rules))
    }

    fn other_terms(&self, shown: &Shown) -> impl Iterator<Item = String> {
        // A second key was looked for, and there is none.
        let is_unique = self.is_strict
            && !self.has_read_solution()
            && !shown.has_audit
            && shown.verdict == "mate"
            && shown.mate > Some(1);
        self.terms.iter().cloned().chain(is_unique.then(|| "strict".into()))
    }

    pub fn placement(&self) -> String {
        placement(&self.problem.game.position().epd()).into()
    }

    pub fn fit(&self, stored: &Stored) -> Fit {
        // Bad input has become readable.
        let Some(fen) = stored.get("fen") else { return Fit::Stale };
        let (position, shown) = (self.problem.game.position(), Shown::of_stored(stored));
        let counter = stored.get("hmvc").or(fen.split(' ').nth(4));
        let is_same_position = fen.split(' ').take(4).eq(position.epd().split(' '))
            && counter.is_none_or(|counter| counter.parse() == Ok(position.counter()));
        if !is_same_position {
            return if self.passes_through(fen) { Fit::Stale } else { Fit::Foreign };
        } else if self.is_skipped {
            return Fit::Whole;
        }
        let asked = stored.get("asked").into_iter().flat_map(|asked| asked.split(", "));
        let (mut within, mut rules, mut others) = (shown.within(), None, Vec::new());
        for term in asked {
            match term.strip_prefix(WITHIN) {
                Some(moves) => within = moves.parse().ok(),
                None if term.ends_with(" rules") => rules = Some(term),
                None => others.push(term),
            }
        }
        let has_rules = match stored.get("rules") {
            Some(rules) => rules.parse() == Ok(self.problem.rules),
            None => self.rules_term(&shown).is_none_or(|term| rules == Some(&term)),
        };
        // A mate in a game is one as a problem too, though perhaps not the shortest.
        let may_be_same_rules = !shown.has_rules && rules.is_none();
        let holds =
            may_be_same_rules && shown.mate.is_some() && self.problem.rules == Rules::Problem;
        if !(has_rules || holds) || !self.has_verdict(stored, &shown, within) {
            Fit::Stale
        } else if has_rules
            && self.other_terms(&shown).eq(others)
            && self.has_test(stored, &shown, within)
            && self.has_checks(stored, &shown)
            && self.has_text(stored)
        {
            Fit::Whole
        } else {
            Fit::Lacking
        }
    }

    /// Flags decide whether a record's moves are played first, and who begins.
    fn passes_through(&self, fen: &str) -> bool {
        let mut game = self.problem.game.clone();
        self.solution.iter().for_each(|&m| game.push(m));
        let is_it = |position: &Position| placement(&position.epd()) == placement(fen);
        game.positions().iter().any(is_it)
    }

    fn has_verdict(&self, stored: &Stored, shown: &Shown, within: Option<Distance>) -> bool {
        let (problem, notes) = (&self.problem, stored.get("notes").unwrap_or_default());
        let (horizon, stipulation) = (problem.horizon(), self.record.stipulation());
        let has_first_moves = match self.first_moves_note() {
            Some(note) => notes.contains(&note),
            None => !notes.contains("only the first move "),
        };
        let is_over = || problem.game.ending(problem.rules).is_some();
        has_first_moves
            && stored.get("stip").and_then(|text| text.parse().ok()) == stipulation
            && match shown.verdict {
                _ if stipulation.is_some() => true,
                "game-over" => is_over(),
                _ if is_over() => false,
                "no-mate" => within >= Some(horizon),
                "unknown" => shown.at_least <= Some(horizon) || problem.limit.is_none(),
                _ => shown.mate <= Some(horizon),
            }
    }

    /// Whether it has the keys and the soundness if they are wanted, and only then.
    fn has_test(&self, stored: &Stored, shown: &Shown, within: Option<Distance>) -> bool {
        let has_subject =
            shown.verdict != "game-over" && self.problem.limit.or(shown.mate).is_some();
        let is_wanted = self.record.stipulation().is_some()
            || self.problem.goal == Goal::AllKeys && has_subject;
        let Some(soundness) = shown.soundness else { return !is_wanted };
        let (count, intended) = (stored.count(), self.test.intended);
        let has_count = match soundness {
            _ if self.stated.is_some_and(|stated| stated.is_lost) => true,
            _ if self.record.instructions().is_key_played => true,
            "cooked" => count > intended,
            "sound" => count == intended,
            "no-solution" => count < intended,
            _ => count <= intended,
        };
        // Only JSON has the rules, and the tree.
        let has_tree = !shown.has_rules || stored.get("composer").is_some() == self.test.has_tree;
        is_wanted && has_count && has_tree && self.within(shown).is_none_or(|it| Some(it) == within)
    }

    /// Whether the stated mate and the solution were judged as they would be now.
    fn has_checks(&self, stored: &Stored, shown: &Shown) -> bool {
        let interval = Interval {
            at_least: shown.at_least.unwrap_or(NEVER),
            at_most: shown.mate.unwrap_or(NEVER),
        };
        let (mover, opponent) = match shown.verdict {
            "mated" => (Interval::NO_MATE, interval),
            _ => (interval, Interval::UNKNOWN),
        };
        let answer = Answer::new(&self.problem, mover, opponent, Vec::new());
        let is_stopped = answer.verdict == Verdict::Unknown
            || stored.get("notes").is_some_and(|notes| notes.contains(STOPPED));
        let searched = (!is_stopped).then(|| self.problem.horizon());
        let stated =
            self.stated.map(|it| it.settled(answer.verdict).check(&answer, searched).name());
        let has_audit = match stored.get("audit") {
            audit if self.illegal.is_some() => audit == Some("wrong"),
            Some(_) if !self.has_read_solution() => self.is_strict,
            None if self.has_read_solution() => self.intended_attacker().is_none(),
            _ => true,
        };
        stated == stored.get("stated") && has_audit
    }

    /// Whether its id and its fields were decoded as they are now, or better.
    fn has_text(&self, stored: &Stored) -> bool {
        let texts = self.record.id.iter().chain(self.record.fields.iter().map(|(_, value)| value));
        let mut letters = texts.filter(|text| !text.is_ascii()).flat_map(|text| text.chars());
        letters.all(|letter| {
            letter.is_ascii() || !letter.is_alphanumeric() || stored.has_letter(letter)
        })
    }
}
