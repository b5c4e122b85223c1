//! The mates in the games of a file, a second's worth at a time.

use std::{iter, time::Duration};

use deepmate_api::{Finding, FindingKind, Limits, ScanOptions, ScannedGame, Solver, Stopwatch};
use serde_json::{Value, json};

use crate::{
    file::{self, Query},
    form::{self, Fields},
    refusal::Refusal,
};

const TIME: Duration = Duration::from_secs(1);
const SEARCH_TIME: Duration = Duration::from_millis(200);
/// A game takes no longer than this.
const GAME_TIME: Duration = Duration::from_secs(10);

/// The `query` may give the longest `mate`, and how many games to `skip`.
pub(crate) fn games(solver: &Solver, packed: &[u8], query: &str) -> Result<Value, Refusal> {
    let query = Query(query);
    let mate = query.get("mate").map_or(Ok(ScanOptions::USUAL_MATE), |text| form::limit(&text))?;
    let options = ScanOptions::new().mate(mate).text(query.options()?);
    let skipped = query.get("skip").and_then(|text| text.parse().ok()).unwrap_or(0);
    let mut reader = file::reader(packed, &query.options()?, 2 * GAME_TIME)?;
    let mut records = (1..).zip(iter::from_fn(|| reader.next_record())).skip(skipped).peekable();
    let (mut games, _) = (Vec::new(), records.peek());
    let clock = Stopwatch::start();
    while let Some((number, record)) = records.next_if(|_| clock.elapsed() < TIME) {
        let scanned = record.and_then(|record| {
            // A position has up to three searches.
            let plies = record.clone().problem().map_or(0, |it| it.history().1.len() as u32);
            let limits = Limits::none().time(SEARCH_TIME.min(GAME_TIME / (3 * plies + 1)));
            solver.scan_game(&record, number, &options, &limits)
        });
        games.push(scanned.map_or_else(|error| json!({ "error": error.to_string() }), game));
    }
    Ok(json!({ "games": games, "has_more": records.peek().is_some(), "mate": mate }))
}

/// A mate that was played out as quickly as can be is not listed.
fn game(game: ScannedGame) -> Value {
    let is_listed = |it: &&Finding| it.played_mate.is_none_or(|played| played > it.mate);
    let entry = |finding: &Finding| {
        let first = finding.played_san.as_deref().filter(|_| finding.kind == FindingKind::Allowed);
        let player = game.tag(finding.side).filter(|name| !matches!(*name, "" | "?"));
        json!({
            "kind": finding.kind, "player": player.unwrap_or(finding.side), "text": finding.to_string(),
            "form": Fields::of_game(&finding.fen, first.unwrap_or_default()),
        })
    };
    let findings = Vec::from_iter(game.findings.iter().filter(is_listed).map(entry));
    json!({ "findings": findings, "undecided": game.undecided, "error": game.error })
}
