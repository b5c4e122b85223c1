//! One forced mate in a game, and what a player did about it.

use std::fmt;

use serde::Serialize;

/// What a player did about a forced mate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum FindingKind {
    /// The player had a mate, and is not proven to have missed it.
    Had,
    /// The player had a mate, and the move played is proven to have none within the limit.
    Missed,
    /// The move played gave the opponent a mate, and another is proven to give none within the limit.
    Allowed,
}

/// One forced mate in a game. It prints as a line of `deepmate scan`, without the player.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What the player did.
    pub kind: FindingKind,
    /// `White` or `Black`: the player who had, missed or allowed the mate.
    pub side: &'static str,
    /// The number of that player's move.
    pub move_number: u32,
    /// The half-moves of the game before it.
    pub ply: usize,
    /// The position before it.
    pub fen: String,
    /// The move in UCI notation. `None` if the game ended instead.
    pub played: Option<String>,
    /// The same in SAN.
    pub played_san: Option<String>,
    /// For `Had`: within how many moves the move played mates, if that is proven.
    pub played_mate: Option<u16>,
    /// For `Allowed`: a move in SAN that gives the opponent no mate within the limit.
    pub escape: Option<String>,
    /// The length of the mate.
    pub mate: u16,
    /// Whether it is proven shortest, as it is unless a limit was reached.
    pub shortest: bool,
    /// The mate in UCI notation: from `fen`, or for `Allowed` from after the move played.
    pub pv: Vec<String>,
    /// The same in SAN.
    pub san: Vec<String>,
    /// With move numbers.
    #[serde(skip)]
    pub(super) line: String,
}

impl Finding {
    /// `12.` or `12...`.
    pub(super) fn number(&self) -> String {
        format!("{}{}", self.move_number, if self.side == "White" { "." } else { "..." })
    }

    /// `mate in 3`.
    pub(super) fn length(&self) -> String {
        format!("mate in {}{}", if self.shortest { "" } else { "at most " }, self.mate)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let played = self.played_san.as_deref().unwrap_or("(the game ends)");
        write!(f, "{} {played} {} {}", self.number(), self.kind, self.length())?;
        match self.played_mate {
            Some(mate) if mate > self.mate => write!(f, ", and kept one in {mate}")?,
            None if self.kind == FindingKind::Had && self.played.is_some() => {
                write!(f, ", and may have missed it")?;
            }
            _ => {}
        }
        write!(f, ": {}", self.line)
    }
}
