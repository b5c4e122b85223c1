//! The tree as a JSON object, which is written as it is walked.

use deepmate_board::{Move, Position};
use deepmate_model::analysis::{Analysis, Attack, Cut, Defence, MainMove, Play, Stage};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use super::statement::{departure, line_of, statement};
use crate::notation::Pieces;

/// The `composer` object.
pub struct Json<'a>(pub &'a Analysis);

/// A part of the tree, with the position before it.
struct At<'a, T: ?Sized>(Position, &'a T);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (analysis, root) = (self.0, *self.0.root());
        let cut = analysis.cut.map(|cut| if cut == Cut::Stopped { "stopped" } else { "too-large" });
        let mut object = serializer.serialize_map(None)?;
        object.serialize_entry("within", &analysis.stipulation.moves())?;
        object.serialize_entry("soundness", analysis.soundness().name())?;
        object.serialize_entry("all_keys", &analysis.complete)?;
        let duals = analysis.duals_apart();
        object.serialize_entry("duals", &duals.all())?;
        object.serialize_entry("main_line_duals", &duals.main_line)?;
        object.serialize_entry("full_length_duals", &duals.full_length)?;
        object.serialize_entry("short_duals", &duals.short)?;
        if let Some(statement) = statement(analysis, Pieces::N) {
            object.serialize_entry("statement", &statement)?;
        }
        let main_moves = analysis.main_moves();
        let main_line = main_moves.iter().map(|it| main_move(analysis, it));
        object.serialize_entry("main_line", &Vec::from_iter(main_line))?;
        if let Some(it) = analysis.departure() {
            let fields = json!({
                "ply": it.ply + 1, "move": it.before.uci(it.played), "san": it.before.san(it.played),
                "fault": it.fault.name(), "note": departure(analysis, Pieces::N),
            });
            object.serialize_entry("departure", &fields)?;
        }
        object.serialize_entry("cut", &cut)?;
        if analysis.stage != Stage::Done {
            object.serialize_entry("stage", analysis.stage.name())?;
        }
        object.serialize_entry("keys", &At(root, &analysis.keys[..]))?;
        object.serialize_entry("tries", &At(root, &analysis.tries[..]))?;
        object.serialize_entry("set_play", &At(root.pass(), &analysis.set_play[..]))?;
        analysis.post_key.iter().try_for_each(|play| add_play(&mut object, root, play))?;
        object.end()
    }
}

fn main_move(analysis: &Analysis, main: &MainMove) -> Value {
    let MainMove { number, before, attack, others, status, defence, .. } = main;
    let after = before.play(attack.m);
    let lines = others.iter().map(|other| line_of(analysis, main, other, Pieces::N));
    json!({
        "number": number, "move": before.uci(attack.m), "san": before.san(attack.m),
        "status": status.name(),
        "others": Vec::from_iter(others.iter().map(|other| before.uci(other.m))),
        "lines": Vec::from_iter(lines),
        "defence": defence.map(|m| json!({"move": after.uci(m), "san": after.san(m)})),
    })
}

impl<T> Serialize for At<'_, [T]>
where
    for<'a> At<'a, T>: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|item| At(self.0, item)))
    }
}

fn named<S: Serializer>(
    serializer: S,
    before: &Position,
    m: Move,
) -> Result<S::SerializeMap, S::Error> {
    let mut object = serializer.serialize_map(None)?;
    object.serialize_entry("move", &before.uci(m))?;
    object.serialize_entry("san", &before.san(m))?;
    Ok(object)
}

impl Serialize for At<'_, Move> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        named(serializer, &self.0, *self.1)?.end()
    }
}

impl Serialize for At<'_, Attack> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let At(before, attack) = *self;
        let (mut object, after) = (named(serializer, &before, attack.m)?, before.play(attack.m));
        if attack.refutations().is_empty() {
            object.serialize_entry("mate", &attack.length())?;
        }
        if !attack.distance.is_exact() {
            object.serialize_entry("shortest", &false)?;
        }
        attack.play.iter().try_for_each(|play| add_play(&mut object, after, play))?;
        object.end()
    }
}

fn add_play<M: SerializeMap>(
    object: &mut M,
    position: Position,
    play: &Play,
) -> Result<(), M::Error> {
    if let Some(first) = play.refutations.first() {
        object.serialize_entry("refutation", &At(position, first))?;
        object.serialize_entry("refutations", &At(position, &play.refutations[..]))?;
    }
    if play.threats.is_some() {
        object.serialize_entry("zugzwang", &play.is_zugzwang(&position))?;
        object.serialize_entry("threats", &At(position.pass(), play.threats()))?;
    }
    if !play.has_all_defences {
        object.serialize_entry("all_defences", &false)?;
    }
    object.serialize_entry("defences", &At(position, &play.defences[..]))
}

impl Serialize for At<'_, Defence> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let At(before, defence) = *self;
        let mut object = named(serializer, &before, defence.m)?;
        object.serialize_entry("parries", &defence.parries)?;
        if !defence.has_all_continuations {
            object.serialize_entry("all_continuations", &false)?;
        }
        let after = before.play(defence.m);
        object.serialize_entry("continuations", &At(after, &defence.continuations[..]))?;
        object.end()
    }
}
