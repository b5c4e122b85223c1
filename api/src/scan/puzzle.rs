//! A mate from a game as a row of Lichess's puzzle file.

/// A mate with one key, whose solution has passed the audit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Puzzle {
    /// `g12p57` comes after 57 half-moves of the file's twelfth game.
    pub id: String,
    /// The position before the opponent's move.
    pub fen: String,
    /// In UCI notation: the opponent's move, and then the solution.
    pub moves: Vec<String>,
    /// The length of the mate.
    pub mate: u16,
    /// The game's address, if its tags have one.
    pub url: Option<String>,
}

impl Puzzle {
    /// The first line of Lichess's puzzle file.
    pub fn csv_header() -> &'static str {
        "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags,DailyDate\n"
    }

    /// Its line in such a file. The columns that players' attempts fill are empty.
    pub fn to_csv(&self) -> String {
        let Puzzle { id, fen, moves, mate, url } = self;
        let length = match mate {
            ..=1 => "oneMove",
            2 => "short",
            3 => "long",
            _ => "veryLong",
        };
        let (moves, url) = (moves.join(" "), url.as_deref().unwrap_or_default());
        format!("{id},{fen},{moves},,,,,mate mateIn{} {length},{url},,\n", mate.min(&5))
    }
}

/// A tag's value as the address of a position. Only what needs no quoting in a cell is taken.
pub(super) fn url(value: &str, ply: usize) -> Option<String> {
    let host = value.strip_prefix("https://").or(value.strip_prefix("http://"))?;
    let is_plain = host.bytes().all(|byte| byte.is_ascii_graphic() && !b",;\"".contains(&byte));
    let takes_ply = host.starts_with("lichess.org/") && !host.contains('#');
    is_plain.then(|| if takes_ply { format!("{value}#{ply}") } else { value.into() })
}
