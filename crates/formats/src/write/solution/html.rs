//! The tree as one page with a board, which loads nothing else.

use std::fmt::{self, Display};

use serde_json::{Value, json};

use super::{
    EXPORT_MARK, Export,
    notation::uci_line,
    rows::{Phase, Row, RowRole, Sequel, visit},
};
use crate::notation::{men, side_name, squares};

impl Export<'_> {
    pub fn html(&self) -> impl Display {
        fmt::from_fn(|f| {
            write!(
                f,
                include_str!("page.html"),
                mark = EXPORT_MARK,
                style = concat!(include_str!("board.css"), include_str!("page.css")),
                data = in_script(&self.data()),
                solution = self.rows(Phase::Solution),
                tries = self.rows(Phase::Tries),
                set_play = self.rows(Phase::SetPlay),
                script = concat!(include_str!("board.js"), include_str!("page.js")),
            )
        })
    }

    fn data(&self) -> Value {
        let (analysis, root) = (self.analysis, self.analysis.root());
        let (stipulation, side) = (analysis.stipulation, side_name(root.turn()));
        let task = match analysis.post_key {
            Some(_) => format!("{side} to play, after the key of a {}", stipulation.name()),
            None if stipulation.is_direct_mate() => {
                format!("{side} to play and {}", stipulation.name())
            }
            None => format!("{side} to play: {}", stipulation.name()),
        };
        json!({
            "title": self.heading.title.as_ref().map_or(task.clone(), |title| format!("{title}: {task}")),
            "heading": self.heading.lines(),
            "stipulation": stipulation.to_string(),
            "count": self.count_of_men(),
            "verdict": self.conclusion(),
            "magazine": self.magazine().to_string(),
            "fen": analysis.game.fen(),
            "squares": squares(root),
            "men": men(root),
            "main": uci_line(analysis, &analysis.main_line()),
        })
    }

    fn rows(&self, phase: Phase) -> impl Display {
        fmt::from_fn(move |f| {
            let mut comma = "";
            visit(self.analysis, phase, &mut |row| {
                write!(f, "{}{}", std::mem::replace(&mut comma, ","), in_script(&self.row(row)))
            })
        })
    }

    fn row(&self, row: &Row) -> Value {
        let Row { number: (number, dots), before, m, .. } = *row;
        let text = self.pieces.short(&before, m, self.analysis.stipulation.aim());
        let role = match row.kind {
            RowRole::Threat => "threat",
            RowRole::Refutation => "refutation",
            RowRole::Dual if !row.is_idle => "dual",
            _ => "",
        };
        let remark = match row.sequel {
            Sequel::Zugzwang => "zugzwang",
            Sequel::Cut => "...",
            _ => row.untested,
        };
        let text = format!("{number}{dots}{text}{}", row.mark());
        json!([row.ply, text, role, remark, row.is_idle, before.uci(m), men(&before.play(m))])
    }
}

/// With no `<` in it, no text can end the script element that holds it.
fn in_script(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}
