//! An answer as a person reads it.

use deepmate_formats::{
    facts::{headline, numbered_line},
    results::{Remarks, one_line},
    solution::{self, Letters},
};
use deepmate_model::{Answer, Problem, analysis::Analysis, audit::Soundness};

/// The verdict, and the key and the line if there are any. Each line is ended.
pub(crate) fn verdict(problem: &Problem, answer: &Answer) -> String {
    let mut text = headline(problem, answer);
    text.push_str(if answer.is_shortest() { ", proven shortest.\n" } else { ".\n" });
    let position = problem.game.position();
    match answer.keys.as_slice() {
        [] => {}
        [key] => text += &format!("Key:  {}\n", position.san(key.first)),
        keys => {
            let keys =
                keys.iter().map(|key| format!("{} ({})", position.san(key.first), key.interval));
            text += &format!("Keys: {}\n", keys.collect::<Vec<_>>().join(", "));
        }
    }
    if !answer.pv.is_empty() {
        text += &format!("Line: {}\n", numbered_line(&problem.game, &answer.pv));
    }
    text
}

/// Under another stipulation than direct mate: the verdict and the solutions. Each line is ended.
pub(crate) fn solutions(analysis: &Analysis, letters: Letters) -> String {
    let lines = solution::solutions(analysis, letters).into_iter().map(|line| line + "\n");
    [solution::headline(analysis) + ".\n"].into_iter().chain(lines).collect()
}

/// A sound audit, and the notes. Each line is ended.
pub(crate) fn remarks(remarks: &Remarks) -> String {
    let is_sound =
        remarks.audit.as_ref().is_some_and(|audit| audit.soundness() == Soundness::Sound);
    let notes = remarks.notes.iter().map(|note| format!("Note: {}\n", one_line(note)));
    is_sound.then(|| "Audit: sound\n".into()).into_iter().chain(notes).collect()
}
