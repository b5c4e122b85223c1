//! A scanned game as annotated PGN.

use deepmate_board::Color;
use deepmate_formats::{notation::one_line, write::pgn};

use super::{Finding, FindingKind, ScannedGame};

const RESULTS: [&str; 3] = ["1-0", "0-1", "1/2-1/2"];

impl ScannedGame {
    /// The tags and the main line, with a comment on each finding and the better move as a
    /// variation. The input's own comments and variations are not kept.
    pub fn to_pgn(&self) -> String {
        let end = self.played.game.position();
        let on_board = end.is_checkmate().then(|| pgn::win_for(!end.turn()));
        let result = self.tag("Result").filter(|result| RESULTS.contains(result));
        let result = result.or(on_board).unwrap_or("*");

        let ours = [("Result", result), ("Annotator", "deepmate")];
        let ours = ours.into_iter().filter(|(name, _)| self.tag(name).is_none());
        let tags = self.tags.iter().map(|(name, value)| (&**name, &**value)).chain(ours);

        let mut moves = String::new();
        let (mut rest, mut ply, mut needs_number) = (self.findings.as_slice(), 0, true);
        for (index, game) in self.played.parts().enumerate() {
            let is_black_first = game.start().turn() == Color::Black;
            let all_moves = (game.moves().len() as u32 + u32::from(is_black_first)) / 2;
            let mut number = game.move_number() - all_moves;
            let null = (index < self.played.earlier.len()).then(|| "--".into());
            let sans = game.start().san_line(game.moves()).into_iter().chain(null);
            for (before, san) in game.positions().iter().zip(sans) {
                match before.turn() {
                    Color::White => moves += &format!("{number}. "),
                    Color::Black if needs_number => moves += &format!("{number}... "),
                    Color::Black => {}
                }
                number = number.saturating_add(before.turn().is_black().into());
                let here;
                (here, rest) = rest.split_at(rest.partition_point(|finding| finding.ply == ply));
                moves += &format!("{san} {}", self.annotation(here));
                (ply, needs_number) = (ply + 1, !here.is_empty());
            }
        }
        for last in rest {
            moves += &format!("{{ {} has a {}: {} }} ", last.side, last.length(), last.line);
        }
        if !self.unread.is_empty() {
            let unread = one_line(&self.unread).replace(['{', '}'], " ");
            moves += &format!("{{ Not playable: {unread} }} ");
        }

        pgn::game(tags, &moves, result)
    }

    /// What follows a move. One move may both miss a mate and allow one.
    fn annotation(&self, findings: &[Finding]) -> String {
        let Some(worst) = findings.last() else { return String::new() };
        let (mut comment, mut variations) = (String::new(), String::new());
        for finding in findings {
            let (length, mate) = (finding.length(), Some(finding.line.clone()));
            let (sentence, variation) = match (finding.kind, finding.played_mate) {
                (FindingKind::Allowed, _) => {
                    let escape = finding.escape.as_ref().map(|san| {
                        format!("{} {san} {{ No mate in {}. }}", finding.number(), self.limit)
                    });
                    (format!("Allows {length}."), escape)
                }
                (FindingKind::Missed, _) => (format!("Misses {length}."), mate),
                (_, Some(played)) if played <= finding.mate => {
                    (format!("M{}.", &length[1..]), None)
                }
                (_, Some(played)) => (format!("Keeps a mate in {played}, but had {length}."), mate),
                (_, None) => (format!("Had {length}; this move is not judged."), mate),
            };
            comment += &format!("{sentence} ");
            variations.extend(variation.map(|line| format!("( {line} ) ")));
        }
        let glyph = match worst.kind {
            FindingKind::Allowed => "$4 ",
            FindingKind::Missed => "$2 ",
            FindingKind::Had => "",
        };
        format!("{glyph}{{ {comment}}} {variations}")
    }
}
