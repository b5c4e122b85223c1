//! The changes that a twin makes to the diagram.

use deepmate_board::{Piece, Square};

use super::{
    diagram::{Diagram, read_men, role},
    tokens::{Tokens, squares},
    words::{CHANGES, COLORS, Language},
};

/// `wRa1`.
fn named(language: Language, square: Square, man: Piece) -> String {
    let color = language.translate(COLORS, man.color.fold_wb("White", "Black"));
    format!("{}{}{square}", color[..1].to_lowercase(), language.letters().of(man.role))
}

impl Diagram {
    /// Makes the change of this name, and describes it as Popeye does.
    pub fn change(&mut self, change: &'static str, tokens: &mut Tokens) -> Result<String, String> {
        let (language, word) = (tokens.language, tokens.language.translate(CHANGES, change));
        let name = |square, man| named(language, square, man);
        let fault = |cause: &str| format!("the twin's {word} {cause}");
        let mut two_squares =
            || <[_; 2]>::try_from(tokens.squares()).map_err(|_| fault("takes two squares"));
        Ok(match change {
            "move" => {
                let [from, to] = two_squares()?;
                let man = self.lift(from)?;
                self.men.insert(to, man);
                format!("{}-->{to}", name(from, man))
            }
            "exchange" => {
                let [one, other] = two_squares()?;
                let men = [(other, self.lift(one)?), (one, self.lift(other)?)];
                self.men.extend(men);
                format!("{}<-->{}", name(one, men[0].1), name(other, men[1].1))
            }
            "add" => {
                let put = |(square, man)| {
                    let sign = if self.men.insert(square, man).is_some() { "" } else { "+" };
                    format!("{sign}{}", name(square, man))
                };
                read_men(tokens)?.into_iter().map(put).collect::<Vec<_>>().join("  ")
            }
            "remove" => {
                let lifted = |square| Ok(format!("-{}", name(square, self.lift(square)?)));
                let names =
                    tokens.squares().into_iter().map(lifted).collect::<Result<Vec<_>, String>>()?;
                Some(names.join("  "))
                    .filter(|names| !names.is_empty())
                    .ok_or(fault("has no square"))?
            }
            "rotate" => {
                let angle = tokens.count().filter(|angle| matches!(angle, 90 | 180 | 270));
                let angle = angle.ok_or(fault("takes 90, 180 or 270"))?;
                for _ in 0..angle / 90 {
                    self.transform(|square| Some(square.flip_diagonal().flip_horizontal()))?;
                }
                format!("{word} {angle}")
            }
            "mirror" => {
                let mut corners = squares(&tokens.peek().replace("<-->", "")).unwrap_or_default();
                if !corners.is_empty() {
                    tokens.take();
                }
                corners.extend(tokens.squares());
                let flip = match corners[..] {
                    [Square::A1, Square::H1] => Square::flip_horizontal,
                    [Square::A1, Square::A8] => Square::flip_vertical,
                    [Square::A1, Square::H8] => Square::flip_anti_diagonal,
                    [Square::A8, Square::H1] => Square::flip_diagonal,
                    _ => return Err(fault("takes a1<-->h1, a1<-->a8, a1<-->h8 or a8<-->h1")),
                };
                self.transform(|square| Some(flip(square)))?;
                format!("{word} {}<-->{}", corners[0], corners[1])
            }
            "shift" => {
                let [from, to] = two_squares()?;
                let (files, ranks) = (to.file() - from.file(), to.rank() - from.rank());
                self.transform(|square| {
                    Some(Square::from_coords(
                        square.file().offset(files)?,
                        square.rank().offset(ranks)?,
                    ))
                })?;
                format!("{word} {from} ==> {to}")
            }
            "substitute" => {
                let (old, new) = (role(&tokens.take(), language)?, role(&tokens.take(), language)?);
                self.men.values_mut().filter(|man| man.role == old).for_each(|man| man.role = new);
                format!("{} ==> {}", language.letters().of(old), language.letters().of(new))
            }
            "PolishType" => {
                self.men.values_mut().for_each(|man| man.color = !man.color);
                word.into()
            }
            _ => return Err(format!("{word} must come first in a twin")),
        })
    }

    fn lift(&mut self, square: Square) -> Result<Piece, String> {
        self.men.remove(&square).ok_or(format!("no man stands on {square}"))
    }

    fn transform(&mut self, map: impl Fn(Square) -> Option<Square>) -> Result<(), String> {
        let moved = |(&square, &man): (&Square, &Piece)| {
            Ok((map(square).ok_or(format!("the man on {square} would leave the board"))?, man))
        };
        self.men = self.men.iter().map(moved).collect::<Result<_, String>>()?;
        Ok(())
    }
}
