//! The files that an answer can be saved as, but for its proof.

use deepmate_api::{Answer, Format, Pieces, Tree, Verdict, results::Layout};

/// The composer's test, if it was asked for.
pub(crate) fn test(answer: &Answer) -> Option<Tree> {
    (answer.problem.has_test() && answer.verdict != Verdict::Unknown).then(|| answer.tree())?
}

/// The solution as it is printed, where the lines do not say it all.
pub(crate) fn text(answer: &Answer) -> Option<String> {
    let solutions = || answer.problem.stipulation().map(|_| answer.to_text(Some(Pieces::N)));
    test(answer).map(|tree| tree.to_magazine(Pieces::N)).or_else(solutions)
}

/// Their extensions.
pub(crate) fn kinds(answer: &Answer) -> Vec<&'static str> {
    let has_test = test(answer).is_some();
    let kinds = [
        ("txt", has_test || answer.problem.stipulation().is_some()),
        ("pgn", has_test || answer.mate.is_some()),
        ("html", has_test),
    ];
    kinds.into_iter().filter_map(|(kind, is_there)| is_there.then_some(kind)).collect()
}

/// Of one of those kinds.
pub(crate) fn file(answer: &Answer, kind: &str) -> Vec<u8> {
    match (kind, test(answer)) {
        ("pgn", None) => Layout::new(Format::Pgn, None).encode(Ok(answer)),
        ("pgn", Some(tree)) => tree.to_pgn().into(),
        ("html", Some(tree)) => tree.to_html().into(),
        (_, tree) => {
            let layout = tree.map(|tree| format!("\n{tree}\n")).unwrap_or_default();
            let (fen, text) = (answer.problem.fen(), text(answer).unwrap_or_default());
            format!("{fen}\n\n{text}{layout}").into()
        }
    }
}
