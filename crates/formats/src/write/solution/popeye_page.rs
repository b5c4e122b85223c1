//! The parts of Popeye's output, for programs that read it.

use std::{
    fmt::{self, Display},
    time::Duration,
};

use deepmate_board::{Color, Position};
use deepmate_model::analysis::Analysis;

use super::{Export, Heading, Pieces, text::Detail};
use crate::{instructions::Instructions, notation::one_line};

const FRAME: &str = "+---a---b---c---d---e---f---g---h---+";
const GAP: &str = "|                                   |";

impl Instructions {
    /// The remarks and, unless `NoBoard` is given, the headings and the diagram.
    pub fn opening(&self, diagram: Option<&Position>) -> impl Display {
        fmt::from_fn(move |f| {
            let Instructions { remarks, headings, stipulation, pieces, .. } = self;
            remarks.iter().try_for_each(|remark| writeln!(f, "{}", one_line(remark)))?;
            let Some(position) = diagram.filter(|_| !self.hides_board) else { return Ok(()) };
            writeln!(f)?;
            for line in headings {
                writeln!(f, "{}", format!("{:^37}", one_line(line)).trim_end())?;
            }
            writeln!(f, "\n{FRAME}\n{GAP}")?;
            for (rank, row) in (1..=8).rev().zip(position.rows()) {
                write!(f, "{rank}")?;
                for man in row.map(|square| position.piece_at(square)) {
                    match man {
                        Some(man) => {
                            write!(f, "  {}{}", man.color.fold_wb(' ', '-'), pieces.of(man.role))?
                        }
                        None => f.write_str("   .")?,
                    }
                }
                writeln!(f, "   {rank}\n{GAP}")?;
            }
            let [white, black] = [Color::White, Color::Black].map(|it| position.men_of(it).count());
            writeln!(f, "{FRAME}\n  {stipulation:<20}{:>13}", format!("{white} + {black}"))
        })
    }

    pub fn solution(&self, analysis: &Analysis) -> impl Display {
        fmt::from_fn(move |f| {
            let export =
                Export { pieces: self.pieces, ..Export::new(analysis, Heading::default()) };
            writeln!(f)?;
            if analysis.stipulation.has_defence() {
                let (variations, threats) = (self.variations, !self.hides_threats);
                return export.write_tree(f, Detail { variations, threats, is_translated: true });
            }
            analysis.set_lines.iter().try_for_each(|line| export.write_line(f, line))?;
            f.write_str(if self.set_play { "\n" } else { "" })?;
            analysis.lines.iter().try_for_each(|line| export.write_line(f, line))
        })
    }

    pub fn closing(&self, is_whole: bool, time: Option<Duration>) -> String {
        let [whole, partial, took] = match self.pieces {
            Pieces::German => ["Loesung beendet.", "Partielle Loesung", "Zeit"],
            Pieces::French => ["solution terminee.", "solution partielle", "Temps"],
            _ => ["solution finished.", "Partial solution", "Time"],
        };
        let (gap, state) = if is_whole { ("\n", whole) } else { ("", partial) };
        let time = time.map(|time| format!(" {took} = {:.3} s", time.as_secs_f64()));
        format!("{gap}{state}{}\n\n\n", time.unwrap_or_default())
    }
}
