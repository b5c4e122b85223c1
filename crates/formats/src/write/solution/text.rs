//! The tree in the layout that problemists know from Popeye.

use std::fmt::{self, Display};

use deepmate_board::Move;

use super::{
    Export, Pieces,
    notation::{Step, steps},
    rows::{Phase, Row, RowRole, Sequel, visit},
};

/// How much of a tree is printed.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// Without them, only the keys, the tries, their refutations and the set play.
    pub variations: bool,
    pub threats: bool,
    /// Whether "threat", "zugzwang" and "but" are in the language of the pieces.
    pub is_translated: bool,
}

impl Export<'_> {
    /// The set play, the tries and then the solutions, each block followed by an empty line.
    pub fn tree(&self) -> impl Display {
        let detail = Detail { variations: true, threats: true, is_translated: false };
        fmt::from_fn(move |f| self.write_tree(f, detail))
    }

    pub(super) fn write_tree(&self, f: &mut fmt::Formatter, detail: Detail) -> fmt::Result {
        if !self.analysis.stipulation.has_defence() {
            for lines in [&self.analysis.set_lines, &self.analysis.lines] {
                lines.iter().try_for_each(|line| self.write_line(f, line))?;
                f.write_str(if lines.is_empty() { "" } else { "\n" })?;
            }
            return Ok(());
        }
        let [threat, zugzwang, but] = match self.pieces {
            Pieces::German if detail.is_translated => ["Drohung:", "Zugzwang.", "Aber"],
            Pieces::French if detail.is_translated => ["menace:", "blocus.", "mais"],
            _ => ["threat:", "zugzwang.", "but"],
        };
        let sequel = |sequel| match sequel {
            Sequel::Threat if detail.variations && detail.threats => threat,
            Sequel::Zugzwang if detail.variations && detail.threats => zugzwang,
            Sequel::Cut if detail.variations => "...",
            _ => "",
        };
        let post_key = self.analysis.post_key.as_ref();
        let opening =
            post_key.map_or("", |play| sequel(Sequel::of(Some(play), self.analysis.root())));
        if !opening.is_empty() {
            writeln!(f, " {opening}")?;
        }
        let (mut last, mut threat_ply) = (None, None);
        for phase in [Phase::SetPlay, Phase::Tries, Phase::Solution] {
            visit(self.analysis, phase, &mut |row: &Row| {
                threat_ply = threat_ply.filter(|&ply| row.ply > ply);
                threat_ply = threat_ply.or((row.kind == RowRole::Threat).then_some(row.ply));
                let is_variation = row.ply > 0 && row.kind != RowRole::Refutation;
                let is_hidden = row.is_idle && !self.all_defences && detail.threats
                    || self.gives_in_freely(row) && !self.all_defences
                    || threat_ply.is_some() && !detail.threats
                    || is_variation && !detail.variations && phase != Phase::SetPlay;
                if is_hidden {
                    return Ok(());
                }
                match (row.kind, last.replace(row.kind)) {
                    (RowRole::Key | RowRole::Try, Some(_)) => writeln!(f)?,
                    (RowRole::Refutation, last) if last != Some(RowRole::Refutation) => {
                        writeln!(f, "    {but}")?
                    }
                    _ => {}
                }
                let ((number, dots), width) = (row.number, (4 * row.ply + 3).max(4));
                let text = self.pieces.long(&row.before, row.m, self.analysis.stipulation.aim());
                write!(f, "{number:width$}{dots}{text}")?;
                for word in [row.mark(), sequel(row.sequel)].iter().filter(|word| !word.is_empty())
                {
                    write!(f, " {word}")?;
                }
                match row.untested {
                    untested if untested.is_empty() || !detail.variations => writeln!(f),
                    untested => writeln!(f, " {{{untested}}}"),
                }
            })?;
        }
        f.write_str(if last.is_some() { "\n" } else { "" })
    }

    /// Whether the defender of a selfmate mates though he need not. Popeye leaves that out.
    fn gives_in_freely(&self, row: &Row) -> bool {
        let stipulation = self.analysis.stipulation;
        row.kind == RowRole::Defence
            && stipulation.aim().is_reached(&row.before.play(row.m))
            && !stipulation.is_over(&row.before)
    }

    pub(super) fn write_line(&self, f: &mut fmt::Formatter, line: &[Move]) -> fmt::Result {
        for (index, Step { before, m, number, leads }) in
            steps(self.analysis, line).iter().enumerate()
        {
            let text = self.pieces.long(before, *m, self.analysis.stipulation.aim());
            match (leads, index) {
                (true, 0) if *number > 1 => write!(f, "  1...  ...{number:3}.{text}")?,
                (true, 0) => write!(f, "{number:3}.{text}")?,
                (true, _) => write!(f, "{number:4}.{text}")?,
                (false, 0) => write!(f, "  1...{text}")?,
                (false, _) => write!(f, " {text}")?,
            }
        }
        writeln!(f)
    }
}
