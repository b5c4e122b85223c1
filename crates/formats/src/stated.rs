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
    /// The file leaves open who mates: its sign may count for White, or for the side to move.
    pub is_either_side: bool,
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

/// What stands before the length, without spaces; the longest first.
const BEFORE: [&str; 14] = [
    "checkmatein",
    "matesin",
    "matein",
    "mateen",
    "mattin",
    "mattoin",
    "maten",
    "matin",
    "matw",
    "mate",
    "#",
    "‡",
    "≠",
    "m",
];
const SIDES: [&str; 6] = ["white", "black", "toplay", "tomove", "and", "to"];
const AFTER: [&str; 9] = ["#", "‡", "≠", "moves", "move", "-mover", "mover", "zügen", "coups"];
const NUMBERS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

/// Whether a cell holds one of a spreadsheet's words for nothing.
pub(crate) fn is_nothing(text: &str) -> bool {
    let words =
        ["", "-", "\u{2013}", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n", "{}", "[]"];
    let text = text.trim();
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Also as spreadsheets write it: `2.0`, `2,00` or `2e+00`.
fn whole_number(text: &str) -> Option<i16> {
    let text = text.strip_suffix("e+00").unwrap_or(text);
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// The signed length, and whether anything but the number says that it is a mate's.
fn length(text: &str) -> Option<(i16, bool)> {
    let plain: String = text.split_whitespace().collect::<String>().to_lowercase();
    let plain = plain.replace(['\u{2013}', '\u{2212}'], "-");
    // Problemists add `*` for set play and `v` for tries.
    let plain = plain.trim_end_matches(['*', 'v', '.', '!']);
    let plain = SIDES.iter().fold(plain, |rest, word| rest.strip_prefix(word).unwrap_or(rest));
    let (sign, plain) = plain.strip_prefix('-').map_or((1, plain), |rest| (-1, rest));
    let plain = plain.strip_prefix('+').unwrap_or(plain);
    let number = BEFORE.iter().find_map(|mark| plain.strip_prefix(mark)).unwrap_or(plain);
    let number = AFTER.iter().find_map(|mark| number.strip_suffix(mark)).unwrap_or(number);
    let in_words = NUMBERS.iter().zip(1..).find(|(word, _)| **word == number && number != plain);
    let mate = match in_words {
        Some((_, mate)) => mate,
        None => whole_number(number)?,
    };
    Some((mate.checked_mul(sign)?, number != plain))
}

impl Stated {
    pub fn new(mate: Distance, is_lost: bool) -> Stated {
        Stated { mate, is_lost, or_more: false, is_either_side: false }
    }

    /// With the side that mates in the answer, if the file left that open.
    pub fn settled(self, verdict: Verdict) -> Stated {
        match verdict {
            Verdict::Mate | Verdict::Mated if self.is_either_side => {
                Stated { is_lost: verdict == Verdict::Mated, ..self }
            }
            _ => self,
        }
    }

    /// The length, negative if the side to move is mated.
    pub fn signed(self) -> i32 {
        i32::from(self.mate) * if self.is_lost { -1 } else { 1 }
    }

    /// Reads `#2`, `2#`, `‡2`, `2`, `#-2`, `M2`, `mate in two` and the like. `None` for 0, which
    /// databases give where there is no mate, and for a spreadsheet's words for nothing.
    pub(crate) fn parse(text: &str) -> Result<Option<Stated>, String> {
        if is_nothing(text) {
            return Ok(None);
        }
        let (mate, _) = length(text)
            .ok_or_else(|| format!("the stipulation {text:?} is not a direct mate, such as #2"))?;
        let stated = Stated::new(mate.unsigned_abs(), mate < 0);
        Ok(Some(stated).filter(|_| mate != 0))
    }

    /// Whether a text of unknown purpose is a stipulation, as `#2` and `h#2` are and `2` need not be.
    pub(crate) fn is_spelled_out(text: &str) -> bool {
        let is_other = || crate::input::record::is_only_stipulation(text);
        length(text).is_some_and(|(_, is_marked)| is_marked) || is_other()
    }

    /// What Lichess's themes say: `mateIn1` to `mateIn5`, or just `mate`.
    pub(crate) fn in_themes(themes: &str) -> Option<Stated> {
        let stated = |theme: &str| {
            let exact = theme.strip_prefix("mateIn").and_then(|mate| mate.parse().ok());
            let mate = exact.filter(|&mate| mate > 0).or((theme == "mate").then_some(1))?;
            Some(Stated { or_more: mate == 5 || exact.is_none(), ..Stated::new(mate, false) })
        };
        let all = themes.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(stated);
        all.max_by_key(|stated| (!stated.or_more, stated.mate))
    }

    /// Whether Lichess's themes say that a puzzle wins material or saves the game instead.
    pub(crate) fn has_other_goal(themes: &str) -> bool {
        let mut themes = themes.split(|c: char| !c.is_ascii_alphanumeric());
        themes.any(|theme| matches!(theme, "advantage" | "crushing" | "equality"))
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
            _ if self.is_lost || self.is_either_side => {
                searched.is_some_and(|depth| depth >= self.mate)
            }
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
