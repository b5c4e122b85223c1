//! What a composer's file says of a problem beside its position and its stipulation.

use std::time::Duration;

use crate::notation::Pieces;

#[derive(Clone, Debug, Default)]
pub struct Instructions {
    /// It comes from Popeye or Olive, where every solution is wanted.
    pub is_composed: bool,
    /// The stipulation has set the side to move, and no FEN.
    pub is_turn_by_convention: bool,
    pub is_duplex: bool,
    pub is_key_played: bool,
    pub intended: Option<usize>,
    pub variations: bool,
    pub set_play: bool,
    /// The most defences that may refute a try.
    pub refutations: Option<usize>,
    pub hides_checking_tries: bool,
    pub most_solutions: Option<usize>,
    pub stops_at_shortest: bool,
    pub time: Option<Duration>,
    /// The options by which Popeye leaves moves out of its search, and so may miss solutions.
    pub restrictions: Vec<&'static str>,

    // The rest only shapes Popeye's output.
    pub pieces: Pieces,
    pub hides_board: bool,
    pub hides_threats: bool,
    /// The file that all further output is copied to.
    pub protocol: Option<String>,
    pub wants_latex: bool,
    pub remarks: Vec<String>,
    pub headings: Vec<String>,
    /// The placement and the stipulation that are printed above all twins.
    pub diagram: String,
    pub stipulation: String,
    /// `b) wRa1-->a2`.
    pub twin: Option<String>,
    /// Whether the record before this one, or the one after it, is of the same problem.
    pub follows: bool,
    pub is_followed: bool,
}

impl Instructions {
    /// A warning, if there are any `restrictions`.
    pub fn on_restrictions(&self) -> Option<String> {
        let options = Some(self.restrictions.join(" and ")).filter(|names| !names.is_empty())?;
        Some(format!(
            "solved without {options}: that only restricts Popeye's search, and may hide cooks"
        ))
    }
}

/// The count in `2 solutions`, `2 Lösungen` or `2.1.1.1`, if the text begins with one.
pub fn intended_solutions(text: &str) -> Option<usize> {
    let text = text.trim_start_matches([' ', '(', ';', ',']).to_lowercase();
    let digits = text.find(|c: char| !c.is_ascii_digit())?;
    let (count, rest) = (text[..digits].parse::<usize>().ok()?, text[digits..].trim_start());
    if ["sol", "lös", "loes"].iter().any(|word| rest.starts_with(word)) {
        return Some(count).filter(|&count| count > 0);
    }
    // Each figure is the number of choices at one half-move.
    let choices = rest.strip_prefix(['.', ';'])?.split([' ', ')', '…']).next()?.split(['.', ';']);
    let choices: Option<Vec<u8>> =
        choices.filter(|it| !it.is_empty()).map(|it| it.parse().ok()).collect();
    let choices = choices.filter(|it| it.last() == Some(&1))?;
    Some(choices.iter().fold(count.max(1), |all, &choice| all.saturating_mul(choice.max(1).into())))
}
