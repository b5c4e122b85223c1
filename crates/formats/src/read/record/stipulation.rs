//! What a record stipulates, and who moves first under that.

use std::{borrow::Cow, sync::LazyLock};

use deepmate_board::Color;
use deepmate_model::{StatedMate, stipulation::Stipulation};

use super::Record;
use crate::{
    instructions::{Instructions, intended_solutions},
    notation::side_name,
    read::{
        side,
        stated::{self, split_stipulation},
    },
};

impl Record {
    /// `None` for a direct mate.
    pub fn stipulation(&self) -> Option<Stipulation> {
        self.stipulation
    }

    pub fn instructions(&self) -> &Instructions {
        static NONE: LazyLock<Instructions> = LazyLock::new(Instructions::default);
        self.instructions.as_deref().unwrap_or_else(|| &NONE)
    }

    pub fn instructions_mut(&mut self) -> &mut Instructions {
        self.instructions.get_or_insert_default()
    }

    pub(crate) fn state(&mut self, text: &str) {
        let cause = match (stated::parse(text), split_stipulation(text.trim())) {
            (Ok(stated), _) => {
                side::named(text).filter(|_| self.has_no_turn()).inspect(|&it| self.set_turn(it));
                return self.stated = stated.or(self.stated);
            }
            (_, Some((stipulation, rest))) => {
                let count = rest.trim_start_matches(['*', 'v', ' ']);
                let (intended, instructions) = (intended_solutions(count), self.instructions_mut());
                instructions.set_play |= rest.starts_with('*');
                instructions.intended = intended.or(instructions.intended);
                if intended.is_some() || count.is_empty() {
                    return self.state_stipulation(stipulation);
                }
                format!("{count:?} after the stipulation {stipulation} is not supported")
            }
            (Err(cause), None) => {
                text.parse::<Stipulation>().err().map_or(cause, |it| it.to_string())
            }
        };
        self.fail(cause);
    }

    /// What Lichess's themes say.
    pub(crate) fn take_themes(&mut self, themes: &str) {
        let stated = stated::in_themes(themes);
        self.has_other_goal = stated.is_none() && stated::has_other_goal(themes);
        (self.stated, self.has_themes) = (stated.or(self.stated), true);
    }

    pub(crate) fn state_stipulation(&mut self, stipulation: Stipulation) {
        let is_lost = self.instructions().is_key_played;
        let mate = stipulation.moves() - u16::from(is_lost && stipulation.is_direct_mate());
        self.stipulation = Some(stipulation).filter(|it| !it.is_direct_mate());
        self.stated = self.stipulation.is_none().then_some(StatedMate::new(mate, is_lost));
        if is_lost && (!stipulation.has_defence() || mate == 0) {
            self.fail(format!("there is no play after the key in {stipulation}"));
        }
    }

    /// Puts a stipulation in the place of the record's own.
    pub fn stipulate(&mut self, stipulation: Stipulation) {
        let first_mover = self.stipulation.map_or(Color::White, Stipulation::first_mover);
        if self.instructions().is_turn_by_convention && first_mover != stipulation.first_mover() {
            self.pass_turn();
        }
        self.state_stipulation(stipulation);
    }

    /// The same problem with the sides' parts exchanged.
    pub fn duplex(&self) -> Record {
        let mut record = Record { movetext: String::new(), ..self.clone() };
        // The lines of help play tell for themselves whose they are.
        if self.stipulation.is_none() {
            record.solution.clear();
        }
        let is_game =
            !self.movetext.is_empty() && self.stipulation.is_none() && self.stated.is_none();
        if is_game || !self.history.trim().is_empty() {
            record.fail("a position that moves lead to has no duplex");
        }
        record.pass_turn();
        record.id = Some(self.id.as_ref().map_or("duplex".into(), |id| format!("{id} duplex")));
        let instructions = record.instructions_mut();
        (instructions.is_duplex, instructions.twin) = (true, None);
        record
    }

    fn has_no_turn(&self) -> bool {
        !self.fen.is_empty() && !self.fen.contains(' ')
    }

    pub(crate) fn is_black_to_move(&self) -> bool {
        matches!(self.fen.split(' ').nth(1), Some("b" | "B"))
    }

    /// For a side to move that is named beside the FEN. The FEN's own comes first.
    pub(crate) fn set_turn(&mut self, side: Color) {
        if self.has_no_turn() {
            self.fen.extend([' ', side.char()]);
        } else if self.is_black_to_move() != side.is_black() && self.history.is_empty() {
            let (named, other) = (side_name(side), side_name(!side));
            self.warnings
                .push(format!("{named} is said to move, but the FEN has {other}: went by the FEN"));
        }
    }

    /// Takes `Black to move` and the like from a title or a remark.
    pub(crate) fn take_turn_from(&mut self, prose: &str) {
        side::in_prose(prose).inspect(|&side| self.set_turn(side));
    }

    fn pass_turn(&mut self) {
        let fen = self.fen_with_turn();
        let mut fields: Vec<_> = fen.split(' ').collect();
        fields.resize(fields.len().max(2), "w");
        fields[1] = if fields[1].eq_ignore_ascii_case("b") { "w" } else { "b" };
        fields.iter_mut().skip(3).take(1).for_each(|en_passant| *en_passant = "-");
        self.fen = fields.join(" ");
    }

    /// A bare placement gets the side that begins by convention.
    pub(super) fn fen_with_turn(&self) -> Cow<'_, str> {
        let first_mover = self.stipulation.map_or(Color::White, Stipulation::first_mover);
        match first_mover ^ self.instructions().is_key_played {
            Color::Black if !self.fen.contains(' ') => format!("{} b", self.fen).into(),
            _ => self.fen.as_str().into(),
        }
    }

    /// Many lists give every position with `w`.
    pub(super) fn turn_warning(&self, turn: Color) -> Option<String> {
        let Instructions { is_turn_by_convention, is_duplex, .. } = self.instructions();
        let stipulation = self.stipulation.filter(|it| it.first_mover() == Color::Black)?;
        (turn == Color::White && !is_turn_by_convention && !is_duplex).then(|| {
            format!("White begins, as the FEN says, but Black usually begins {stipulation}: write b for w")
        })
    }
}
