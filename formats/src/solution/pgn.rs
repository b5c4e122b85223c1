//! The tree as PGN with variations. PGN has no move that passes, so threats are comments, and the
//! set play is a second game with the other side to move.

use deepmate_board::{Board, Color, Game, Move, Position};
use deepmate_model::solution::{Attack, Defence, Solution};

use super::{EXPORT_MARK, verdict};
use crate::results::one_line;

const LINE_WIDTH: usize = 79;

pub fn pgn(game: &Game, solution: &Solution, title: Option<&str>) -> String {
    let title =
        title.map_or(format!("Mate in {}", solution.within), |title| one_line(title).into());
    let mut writer =
        Writer { game: Game::new(*game.position(), game.move_number()), words: vec![] };
    writer.comment(&verdict(solution));
    let first_moves: Vec<&Attack> = solution.keys.iter().chain(&solution.tries).collect();
    writer.alternatives(&first_moves, &|writer, attack| writer.attack(attack, true), &Writer::play);
    let won = game.position().turn().fold_wb("1-0", "0-1");
    let mut text = writer.finish(&title, if solution.keys.is_empty() { "*" } else { won });
    if !solution.set_play.is_empty() {
        let set = Game::new(game.position().pass(), game.move_number());
        let mut writer = Writer { game: set, words: Vec::new() };
        writer.defences(&solution.set_play, None);
        text += &writer.finish(&format!("{title}: set play"), "*");
    }
    text
}

struct Writer {
    /// The line that is being written.
    game: Game,
    words: Vec<String>,
}

/// A defence, or a try's refutation with nothing after it.
type Reply<'a> = (Move, Option<&'a Defence>);

impl Writer {
    /// The first choice is the main line. `head` writes a move, and `tail` all that follows it.
    fn alternatives<T: Copy>(
        &mut self,
        choices: &[T],
        head: &dyn Fn(&mut Writer, T),
        tail: &dyn Fn(&mut Writer, T),
    ) {
        let Some((&main, others)) = choices.split_first() else { return };
        head(self, main);
        for &other in others {
            self.words.push("(".into());
            head(self, other);
            tail(self, other);
            self.words.push(")".into());
        }
        tail(self, main);
    }

    fn attack(&mut self, attack: &Attack, is_first: bool) {
        self.write_move(attack.m);
        if attack.refutation.is_some() {
            self.words.push("$2".into());
        } else if is_first {
            self.words.push("$1".into());
            self.comment(&attack.distance.to_string());
        }
        let after = self.game.position().play(attack.m);
        match &attack.play {
            None if !after.is_checkmate() && !is_first => {
                self.comment(&attack.distance.to_string())
            }
            Some(play) if !play.threats.is_empty() => {
                let threats = play.threats.iter().map(|threat| after.pass().san(threat.m));
                self.comment(&format!("threat: {}", threats.collect::<Vec<_>>().join(", ")));
            }
            Some(_) if !after.is_check() => self.comment("zugzwang"),
            _ => {}
        }
    }

    fn play(&mut self, attack: &Attack) {
        self.game.push(attack.m);
        self.defences(attack.play.as_ref().map_or(&[], |play| &play.defences), attack.refutation);
        self.game.pop();
    }

    fn defences(&mut self, defences: &[Defence], refutation: Option<Move>) {
        let defences = defences.iter().map(|defence| (defence.m, Some(defence)));
        let replies: Vec<Reply> =
            refutation.map(|m| (m, None)).into_iter().chain(defences).collect();
        self.alternatives(&replies, &Writer::reply, &Writer::continuations);
    }

    fn reply(&mut self, (m, defence): Reply) {
        self.write_move(m);
        match defence {
            None => self.words.push("$1".into()),
            Some(Defence { parries: true, continuations, .. }) if continuations.len() > 1 => {
                self.comment("dual");
            }
            Some(_) => {}
        }
    }

    fn continuations(&mut self, (m, defence): Reply) {
        let attacks: Vec<&Attack> = defence.iter().flat_map(|it| &it.continuations).collect();
        self.game.push(m);
        self.alternatives(&attacks, &|writer, attack| writer.attack(attack, false), &Writer::play);
        self.game.pop();
    }

    fn write_move(&mut self, m: Move) {
        let position: &Position = self.game.position();
        let dots = if position.turn() == Color::White { "." } else { "..." };
        self.words.push(format!("{}{dots} {}", self.game.move_number(), position.san(m)));
    }

    fn comment(&mut self, text: &str) {
        self.words.extend(format!("{{{text}}}").split(' ').map(String::from));
    }

    fn finish(self, title: &str, result: &str) -> String {
        let title: String = title.chars().take(200).collect();
        let event = title.replace('\\', "\\\\").replace('"', "\\\"");
        let is_mini = self.game.start().board() == Board::Mini;
        let mut text = format!(
            "[Event \"{event}\"]\n[Site \"?\"]\n[Date \"????.??.??\"]\n[Round \"?\"]\n\
             [White \"?\"]\n[Black \"?\"]\n[Result \"{result}\"]\n[Annotator \"{EXPORT_MARK}\"]\n\
             {}[SetUp \"1\"]\n[FEN \"{}\"]\n",
            if is_mini { "[Variant \"3x3\"]\n" } else { "" },
            self.game.start_fen(),
        );
        let mut width = LINE_WIDTH;
        for word in self.words.iter().map(String::as_str).chain([result]) {
            let fits = width + 1 + word.len() <= LINE_WIDTH;
            text.extend([if fits { " " } else { "\n" }, word]);
            width = word.len() + if fits { width + 1 } else { 0 };
        }
        text + "\n\n"
    }
}
