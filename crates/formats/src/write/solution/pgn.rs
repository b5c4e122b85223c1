//! The tree as PGN with variations. PGN has no move that passes, so threats are comments, the set
//! play is a game of its own with the other side to move, and a series is a comment.

use std::fmt::{self, Display, Formatter};

use deepmate_board::{Board, Color, Game, Move, Position};
use deepmate_model::analysis::{Attack, Defence, Play};

use super::{EXPORT_MARK, Export, Pieces, notation::numbered, rows::Sequel};
use crate::write::pgn::{self, ROSTER};

const LONGEST_TAG: usize = 200;

impl Export<'_> {
    pub fn pgn(&self) -> impl Display {
        fmt::from_fn(|f| {
            let (analysis, root) = (self.analysis, *self.analysis.root());
            let mut name = analysis.stipulation.name();
            name[..1].make_ascii_uppercase();
            let title = self.heading.title.as_ref().unwrap_or(&name);
            let is_won = analysis.stipulation.is_direct_mate() && !analysis.keys.is_empty();
            let result = if is_won { pgn::win_for(root.turn()) } else { "*" };
            let mut writer = Writer::begin(f, self, root, title, result)?;
            let verdict = Export { pieces: Pieces::N, ..self.clone() }.conclusion();
            writer.comment(&verdict.replace('\n', " "))?;
            let first_moves: Vec<&Attack> = analysis.keys.iter().chain(&analysis.tries).collect();
            writer.attacks(&first_moves, true)?;
            if let Some(play) = &analysis.post_key {
                writer.sequel(play, &root)?;
                writer.defences(&play.defences, &play.refutations)?;
            }
            writer.lines(&analysis.lines)?;
            writer.out.end(result)?;
            if !analysis.set_play.is_empty() || !analysis.set_lines.is_empty() {
                let title = format!("{title}: set play");
                let mut writer = Writer::begin(f, self, root.pass(), &title, "*")?;
                writer.defences(&analysis.set_play, &[])?;
                writer.lines(&analysis.set_lines)?;
                writer.out.end("*")?;
            }
            Ok(())
        })
    }
}

struct Writer<'a, 'f> {
    out: pgn::Writer<&'a mut Formatter<'f>>,
    export: &'a Export<'a>,
    /// The line that is being written.
    game: Game,
}

/// A defence, or a try's refutation with nothing after it.
type Reply<'a> = (Move, Option<&'a Defence>);
type Part<'a, W, T> = &'a dyn Fn(&mut W, T) -> fmt::Result;

impl<'a, 'f> Writer<'a, 'f> {
    fn begin(
        f: &'a mut Formatter<'f>,
        export: &'a Export<'a>,
        start: Position,
        title: &str,
        result: &str,
    ) -> Result<Self, fmt::Error> {
        let (game, stipulation) =
            (Game::new(start, export.analysis.game.move_number()), export.analysis.stipulation);
        let is_stated = !stipulation.is_direct_mate() && start == *export.analysis.root();
        let (fen, stipulation) = (game.start_fen(), stipulation.to_string());
        let tags = [
            ("Result", Some(result)),
            ("Annotator", Some(EXPORT_MARK)),
            ("Author", export.heading.author.as_deref()),
            ("Source", export.heading.source.as_deref()),
            ("Award", export.heading.award.as_deref()),
            ("Stipulation", is_stated.then_some(&stipulation)),
            ("Variant", (start.board() == Board::Mini).then_some("3x3")),
            ("SetUp", Some("1")),
            ("FEN", Some(&fen)),
        ];
        let roster = ROSTER
            .map(|(name, unknown)| (name, Some(if name == "Event" { title } else { unknown })));
        let tags = roster.into_iter().chain(tags).filter_map(|(name, value)| {
            Some((name, value?.chars().take(LONGEST_TAG).collect::<String>()))
        });
        Ok(Writer { out: pgn::Writer::new(f, tags)?, export, game })
    }

    /// The first choice is the main line. `head` writes a move, and `tail` all that follows it.
    fn alternatives<T: Copy>(
        &mut self,
        choices: &[T],
        head: Part<Self, T>,
        tail: Part<Self, T>,
    ) -> fmt::Result {
        let Some((&main, others)) = choices.split_first() else { return Ok(()) };
        head(self, main)?;
        for &other in others {
            self.out.word("(")?;
            head(self, other)?;
            tail(self, other)?;
            self.out.word(")")?;
        }
        tail(self, main)
    }

    fn lines(&mut self, lines: &[Vec<Move>]) -> fmt::Result {
        let analysis = self.export.analysis;
        if analysis.stipulation.is_series() {
            return lines
                .iter()
                .try_for_each(|it| self.comment(&numbered(analysis, it, Pieces::N)));
        }
        let lines: Vec<_> = lines.iter().map(Vec::as_slice).collect();
        self.alternatives(&lines, &|writer, line| writer.write_move(line[0]), &|writer, line| {
            for pair in line.windows(2) {
                writer.game.push(pair[0]);
                writer.write_move(pair[1])?;
            }
            line[1..].iter().for_each(|_| _ = writer.game.pop());
            Ok(())
        })
    }

    fn attacks(&mut self, attacks: &[&Attack], are_first: bool) -> fmt::Result {
        self.alternatives(attacks, &|writer, it| writer.attack(it, are_first), &Writer::play)
    }

    fn attack(&mut self, attack: &Attack, is_first: bool) -> fmt::Result {
        self.write_move(attack.m)?;
        let after = self.game.position().play(attack.m);
        let is_key = is_first && attack.refutations().is_empty();
        if is_first {
            self.out.word(if is_key { "$1" } else { "$2" })?;
        }
        if is_key || attack.play.is_none() && after.has_legal_move() {
            match self.export.analysis.stipulation.is_direct_mate() {
                true => self.comment(&attack.distance.to_string())?,
                false => self.comment(&format!("in {}", attack.length()))?,
            }
        }
        attack.play.iter().try_for_each(|play| self.sequel(play, &after))
    }

    fn sequel(&mut self, play: &Play, after: &Position) -> fmt::Result {
        let threats = play.threats().iter().map(|threat| after.pass().san(threat.m));
        match Sequel::of(Some(play), after) {
            Sequel::Threat => {
                self.comment(&format!("threat: {}", threats.collect::<Vec<_>>().join(", ")))?
            }
            Sequel::Zugzwang => self.comment("zugzwang")?,
            _ => {}
        }
        if play.has_all_defences { Ok(()) } else { self.comment("other defences not tested") }
    }

    fn play(&mut self, attack: &Attack) -> fmt::Result {
        let Some(play) = &attack.play else { return Ok(()) };
        self.game.push(attack.m);
        self.defences(&play.defences, &play.refutations)?;
        self.game.pop();
        Ok(())
    }

    fn defences(&mut self, defences: &[Defence], refutations: &[Move]) -> fmt::Result {
        let defences = defences.iter().map(|defence| (defence.m, Some(defence)));
        let replies: Vec<Reply> = refutations.iter().map(|&m| (m, None)).chain(defences).collect();
        self.alternatives(&replies, &Writer::reply, &Writer::continuations)
    }

    fn reply(&mut self, (m, defence): Reply) -> fmt::Result {
        self.write_move(m)?;
        match defence {
            None => self.out.word("$1"),
            Some(it) if it.parries && it.continuations.len() > 1 => self.comment("dual"),
            Some(it) if it.parries && !it.has_all_continuations => self.comment("duals not tested"),
            Some(_) => Ok(()),
        }
    }

    fn continuations(&mut self, (m, defence): Reply) -> fmt::Result {
        let attacks: Vec<&Attack> = defence.iter().flat_map(|it| &it.continuations).collect();
        self.game.push(m);
        self.attacks(&attacks, false)?;
        self.game.pop();
        Ok(())
    }

    fn write_move(&mut self, m: Move) -> fmt::Result {
        let position = self.game.position();
        let dots = if position.turn() == Color::White { "." } else { "..." };
        self.out.word(&format!("{}{dots} {}", self.game.move_number(), position.san(m)))
    }

    fn comment(&mut self, text: &str) -> fmt::Result {
        self.out.words(&format!("{{{text}}}"))
    }
}
