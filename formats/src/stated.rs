//! The mate that a file states, and whether it is right.

use std::fmt;

use deepmate_model::{Answer, Distance, MAX_MATE, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stated {
    pub mate: Distance,
    /// The side to move is the one that is mated.
    pub is_lost: bool,
    /// The mate may be longer, as with Lichess's `mateIn5`.
    pub or_more: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Right,
    Wrong,
    /// The search did not get far enough to say.
    Open,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Check::Right => "right",
            Check::Wrong => "wrong",
            Check::Open => "open",
        }
    }
}

impl Stated {
    /// Reads `#2`, `2`, `#-2`, `M2` or `mate in 2`; `None` for a spreadsheet's words for nothing.
    pub(crate) fn parse(text: &str) -> Result<Option<Stated>, String> {
        let plain: String = text.split_whitespace().collect::<String>().to_lowercase();
        let plain = plain.replace(['\u{2013}', '\u{2212}'], "-");
        if matches!(
            plain.as_str(),
            "" | "-" | "?" | "n/a" | "#n/a" | "na" | "nan" | "null" | "none"
        ) {
            return Ok(None);
        }
        let number = ["#", "matein", "m"].iter().find_map(|mark| plain.strip_prefix(mark));
        let number = number.unwrap_or(&plain);
        match number.strip_suffix(".0").unwrap_or(number).parse::<i16>() {
            Ok(mate) if mate != 0 => {
                Ok(Some(Stated { mate: mate.unsigned_abs(), is_lost: mate < 0, or_more: false }))
            }
            _ => Err(format!("the stipulation {text:?} is not a direct mate, such as #2")),
        }
    }

    /// What Lichess's themes say: `mateIn1` to `mateIn5`, or just `mate`.
    pub(crate) fn in_themes(themes: &str) -> Option<Stated> {
        let stated = |theme: &str| {
            let exact = theme.strip_prefix("mateIn").and_then(|mate| mate.parse().ok());
            let mate = exact.filter(|&mate| mate > 0).or((theme == "mate").then_some(1))?;
            Some(Stated { mate, is_lost: false, or_more: mate == 5 || exact.is_none() })
        };
        let all = themes.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(stated);
        all.max_by_key(|stated| (!stated.or_more, stated.mate))
    }

    /// How far to look.
    pub fn limit(self) -> Option<Distance> {
        (!self.or_more).then_some(self.mate.min(MAX_MATE))
    }

    /// `searched` is the depth to which both sides' mates were sought, if that was carried through.
    pub fn check(self, answer: &Answer, searched: Option<Distance>) -> Check {
        let (least, most) = (answer.interval.at_least, answer.interval.at_most);
        let longest = if self.or_more { MAX_MATE } else { self.mate };
        let is_wrong = match answer.verdict {
            Verdict::GameOver(_) => true,
            Verdict::Mate | Verdict::Mated => {
                self.is_lost != (answer.verdict == Verdict::Mated)
                    || most < self.mate
                    || least > longest
            }
            _ if self.is_lost => searched.is_some_and(|depth| depth >= self.mate),
            _ => least > longest,
        };
        if is_wrong {
            Check::Wrong
        } else if answer.mate().is_some() && least >= self.mate && most <= longest {
            Check::Right
        } else {
            Check::Open
        }
    }
}

impl fmt::Display for Stated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_lost { "mated" } else { "mate" };
        write!(f, "{verb} in {}{}", self.mate, if self.or_more { " or more" } else { "" })
    }
}
