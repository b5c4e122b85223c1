//! A problem or a twin, while it is read.

use std::time::Duration;

use deepmate_board::Color;
use deepmate_model::stipulation::Stipulation;

use super::{
    diagram::Diagram,
    tokens::{Tokens, is_separator},
    words::{CHANGES, OPTIONS},
};
use crate::{
    instructions::{Instructions, intended_solutions},
    read::record::Record,
};

const NO_PROTOCOL: &str = "Protocol is for `deepmate popeye`, and its file is not written here";
const HEADINGS: [&str; 4] = ["Author", "Origin", "Award", "Title"];

#[derive(Clone, Default)]
pub struct Draft {
    pub record: Record,
    pub diagram: Diagram,
    pub instructions: Instructions,
    /// As the twin is printed.
    pub changes: String,
    /// Each line, with its place in [`HEADINGS`].
    headings: Vec<(usize, String)>,
    stipulation: Option<Stipulation>,
    duplex: Option<&'static str>,
    skips_half_move: bool,
}

/// Whether a command takes the rest of its line.
pub fn takes_line(command: &str) -> bool {
    HEADINGS.contains(&command) || matches!(command, "Remark" | "Protocol" | "LaTeX")
}

impl Draft {
    pub fn fail(&mut self, cause: String, line: u64) {
        let is_elsewhere = line != self.record.line;
        self.record.fail(if is_elsewhere { format!("{cause} (line {line})") } else { cause });
    }

    pub fn command(&mut self, command: &str, tokens: &mut Tokens) -> Result<(), String> {
        match command {
            "Protocol" => {
                let name = Some(tokens.take_rest().trim_matches(is_separator).to_owned())
                    .filter(|name| !name.is_empty());
                self.instructions.protocol = Some(name.ok_or("Protocol takes the name of a file")?);
            }
            "LaTeX" => (self.instructions.wants_latex, _) = (true, tokens.take_line()),
            _ if takes_line(command) && tokens.is_too_long() => _ = tokens.take_line(),
            _ if takes_line(command) => {
                let text = tokens.take_line();
                self.record.add_field(&command.to_lowercase(), &text);
                if matches!(command, "Remark" | "Title") {
                    self.instructions.intended =
                        intended_solutions(&text).or(self.instructions.intended);
                }
                match HEADINGS.iter().position(|&heading| heading == command) {
                    Some(place) => self.headings.push((place, text)),
                    None => self.instructions.remarks.push(text),
                }
            }
            "Stipulation" => self.read_stipulation(tokens)?,
            "Forsyth" => self.diagram.read_forsyth(tokens)?,
            "Pieces" => self.diagram.read_pieces(tokens)?,
            "InitialGameArray" => self.diagram.set_up_game(),
            "Option" => self.read_options(tokens)?,
            "Condition" => {
                return Err(format!("the fairy condition {} is not supported", tokens.take()));
            }
            "SStipulation" => return Err("structured stipulations are not supported".into()),
            _ => return Err(format!("{command} is not supported")),
        }
        Ok(())
    }

    pub fn read_changes(&mut self, tokens: &mut Tokens) -> Result<(), String> {
        while !tokens.is_too_long()
            && let Some(change) = tokens.keyword(CHANGES)?
        {
            let text = match change {
                "stipulation" => {
                    self.read_stipulation(tokens)?;
                    self.record.field("stipulation").unwrap_or_default().into()
                }
                "sstipulation" => return self.command("SStipulation", tokens),
                "condition" => return self.command("Condition", tokens),
                _ => self.diagram.change(change, tokens)?,
            };
            self.changes.extend([&text, "  "]);
        }
        Ok(())
    }

    fn read_stipulation(&mut self, tokens: &mut Tokens) -> Result<(), String> {
        tokens.awaits_stipulation = true;
        let mut text = tokens.take();
        tokens.awaits_stipulation = false;
        if text.ends_with(['#', '=']) {
            text.extend(tokens.count().map(|moves| moves.to_string()));
        }
        // A comma parts words, so `h#2,5` comes as two.
        if tokens.peek_in_line() == "5" {
            text = format!("{text}.{}", tokens.take());
        }
        self.record.fields.retain(|(name, _)| name != "stipulation");
        self.record.add_field("stipulation", &text);
        self.instructions.set_play |= text.contains('*');
        let stipulation = text.trim_end_matches(['*', 'v']).parse::<Stipulation>();
        self.stipulation = Some(stipulation.map_err(|error| error.to_string())?);
        Ok(())
    }

    fn read_options(&mut self, tokens: &mut Tokens) -> Result<(), String> {
        let instructions = &mut self.instructions;
        while let Some(option) = tokens.keyword(OPTIONS)? {
            let word = tokens.language.translate(OPTIONS, option);
            let fault = |cause: &str| format!("the option {word} {cause}");
            let mut count = || tokens.count().ok_or(fault("takes a number"));
            match option {
                "Defence" => instructions.refutations = Some(count()?),
                "Try" => instructions.refutations = Some(1),
                "TrivialTriesAvoid" => instructions.hides_checking_tries = true,
                "SetPlay" => instructions.set_play = true,
                "Variations" => instructions.variations = true,
                "NoThreat" => instructions.hides_threats = true,
                "NoBoard" => instructions.hides_board = true,
                "PostKeyPlay" => {
                    (instructions.is_key_played, instructions.variations) = (true, true)
                }
                "MaxSolutions" => {
                    instructions.most_solutions = Some(count()?).filter(|&most| most > 0)
                }
                "StopOnShortSolutions" => instructions.stops_at_shortest = true,
                "MaxTime" => instructions.time = Some(Duration::from_secs(count()? as u64)),
                "WhiteToPlay" => self.skips_half_move = true,
                "Duplex" | "HalfDuplex"
                    if self.duplex.replace(option).is_some_and(|old| old != option) =>
                {
                    return Err("Duplex and HalfDuplex exclude each other".into());
                }
                "Duplex" | "HalfDuplex" => {}
                "NoCastling" => match tokens.squares() {
                    squares if squares.is_empty() => return Err(fault("takes squares")),
                    squares => self.diagram.has_moved.extend(squares),
                },
                "EnPassant" => match tokens.squares()[..] {
                    [passed] | [_, passed, _] => self.diagram.en_passant = Some(passed),
                    _ => return Err(format!("{word} takes the three squares of one double step")),
                },
                "Intelligent" if count().is_ok() => {
                    return Err(fault("is not supported with a limit"));
                }
                "NonTrivial" => {
                    count().and_then(|_| count()).map_err(|_| fault("takes two numbers"))?;
                    instructions.restrictions.push(word);
                }
                "MaxFlightsquares" | "Threat" => {
                    count()?;
                    instructions.restrictions.push(word);
                }
                "Beep" => _ = count(),
                // These only steer Popeye's search, or trim its output.
                "Intelligent" | "KeepMatingPiece" | "MoveNumbers" | "NoShortVariations"
                | "MatesIn1" | "SuppressGrid" | "WriteGrid" => {}
                _ => return Err(fault("is not supported")),
            }
        }
        Ok(())
    }

    /// Keeps what is printed above all twins.
    pub fn end_diagram(&mut self, tokens: &Tokens) {
        self.headings.sort_by_key(|&(place, _)| place);
        self.instructions.headings = self.headings.drain(..).map(|(_, line)| line).collect();
        self.instructions.diagram = self.diagram.placement();
        self.instructions.stipulation = self.record.field("stipulation").unwrap_or_default().into();
        self.instructions.pieces = tokens.language.letters();
    }

    /// One record, or two for a duplex.
    pub fn finish(&self, twin: Option<char>) -> Vec<Record> {
        let mut record = self.record.clone();
        let is_turn_by_convention = self.diagram.fen_fields.is_none();
        *record.instructions_mut() =
            Instructions { is_composed: true, is_turn_by_convention, ..self.instructions.clone() };
        let mut stipulation = self.stipulation;
        if self.skips_half_move && stipulation.is_some_and(Stipulation::has_half_move) {
            record.warnings.push("ignored WhiteToPlay beside a half-move, as Popeye does".into());
        } else if self.skips_half_move {
            stipulation = stipulation.and_then(Stipulation::without_first_half_move);
            if stipulation.is_none() {
                record.fail("the option WhiteToPlay needs help play that is no series");
            }
        }
        match stipulation {
            Some(stipulation) => record.state_stipulation(stipulation),
            None => {
                record.warnings.push("the problem has no stipulation: assumed a direct mate".into())
            }
        }
        record.warnings.extend(self.instructions.on_restrictions());
        if self.instructions.protocol.is_some() {
            record.warnings.push(NO_PROTOCOL.into());
        }
        if self.instructions.wants_latex {
            record.warnings.push("LaTeX is not supported, and its file is not written".into());
        }
        let is_reversed = (self.duplex == Some("HalfDuplex")) != self.instructions.is_key_played;
        let turn = stipulation.map_or(Color::White, Stipulation::first_mover) ^ is_reversed;
        let fen = self.diagram.fen(turn, &mut record.warnings);
        record.set_fen(fen);
        let name = ["title", "author", "origin"].into_iter().find_map(|name| record.field(name));
        let letter = twin.map(|letter| format!("{letter})"));
        let id = name.into_iter().chain(letter.as_deref()).collect::<Vec<_>>().join(" ");
        record.id = Some(id).filter(|id| !id.is_empty());
        let other =
            (self.duplex == Some("Duplex") && record.error.is_none()).then(|| record.duplex());
        [record].into_iter().chain(other).collect()
    }
}
