//! `deepmate verify`: checks proof files, and says exactly what was checked.

use std::{
    fs::{self, File},
    io::{self, BufReader, ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use deepmate_api::{Rules, Verdict, Verified, counted};
use serde_json::json;

use crate::report::{BadInput, tell};

/// Check a proof that `solve --proof` wrote, without trusting the solver
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  deepmate solve 'kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1' --proof morphy.proof
  deepmate verify morphy.proof
  deepmate verify proofs/

The exit status is 0 if every proof holds, and 2 if one is refused or cannot be read.")]
pub struct Args {
    /// Proof files, directories of *.proof files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object for each proof
    #[arg(long)]
    json: bool,
}

struct Failure {
    line: Option<u64>,
    cause: String,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut files = Vec::new();
    for path in &args.files {
        files.extend(proofs_in(path)?);
    }
    let mut refused = 0;
    for path in &files {
        let result = check(path);
        refused += usize::from(result.is_err());
        let name = path.display().to_string();
        match result {
            _ if args.json => say(&as_json(&name, &result).to_string())?,
            Ok(verified) if files.len() == 1 => say(&in_full(&verified))?,
            Ok(verified) => say(&format!("{name}: verified: {}", statement(&verified)))?,
            Err(Failure { line: Some(line), cause }) => {
                tell(format_args!("error: {name}: refused at line {line}: {cause}"));
            }
            Err(Failure { line: None, cause }) => tell(format_args!("error: {name}: {cause}")),
        }
    }
    if files.len() > 1 && !args.json {
        let verified = files.len() - refused;
        say(&format!("{verified} verified, {refused} refused. {NOT_CHECKED}"))?;
    }
    Ok(ExitCode::from(if refused == 0 { 0 } else { 2 }))
}

const NOT_CHECKED: &str = "Not checked: whether there is a shorter mate, or another key.";

/// A closed pipe does not end the checking: the exit status must still tell the truth.
fn say(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn proofs_in(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files: Vec<PathBuf> = fs::read_dir(path)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .with_context(|| BadInput(format!("cannot list {}", path.display())))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "proof"));
    files.sort();
    anyhow::ensure!(!files.is_empty(), BadInput(format!("{} has no .proof file", path.display())));
    Ok(files)
}

fn check(path: &Path) -> Result<Verified, Failure> {
    let result = if path == "-" {
        deepmate_api::verify(io::stdin().lock())
    } else {
        let unreadable = |error| Failure { line: None, cause: format!("cannot open: {error}") };
        deepmate_api::verify(BufReader::new(File::open(path).map_err(unreadable)?))
    };
    result.map_err(|refusal| Failure { line: refusal.line(), cause: refusal.cause().into() })
}

fn statement(verified: &Verified) -> String {
    let (attacker, defender) =
        if verified.white_mates { ("White", "Black") } else { ("Black", "White") };
    let moves = counted(verified.mate, "move");
    if verified.verdict == Verdict::Mated {
        format!("{defender}, to move, is mated within {moves} of {attacker}")
    } else {
        format!("{attacker}, to move, forces mate within {moves}")
    }
}

fn in_full(verified: &Verified) -> String {
    let mut lines = vec![
        format!("Verified: {}.", statement(verified)),
        format!("Position: {} ({} board)", verified.fen, verified.board),
    ];
    if !verified.moves.is_empty() {
        let moves = counted(verified.moves.len(), "legal half-move");
        lines.push(format!("History:  {moves} from {}", verified.start));
    }
    lines.push(
        match verified.rules {
            Rules::Game => {
                "Rules:    game; the defender can claim no draw by fifty moves or repetition"
            }
            _ => "Rules:    problem; the fifty-move counter and repetitions are ignored",
        }
        .into(),
    );
    lines.push(format!(
        "Checked:  every move is legal, every defence is answered, every line ends in checkmate\n\
         Size:     {}, {}, {}\n{NOT_CHECKED}",
        counted(verified.positions, "position"),
        counted(verified.defences, "defence"),
        counted(verified.checkmates, "checkmate"),
    ));
    lines.join("\n")
}

fn as_json(file: &str, result: &Result<Verified, Failure>) -> serde_json::Value {
    match result {
        Ok(verified) => json!({
            "file": file,
            "verified": true,
            "fen": verified.fen,
            "board": verified.board.to_string(),
            "rules": verified.rules.to_string(),
            "start": verified.start,
            "moves": verified.moves,
            "verdict": verified.verdict.name(),
            "mate": verified.mate,
            "positions": verified.positions,
            "defences": verified.defences,
            "checkmates": verified.checkmates,
        }),
        Err(Failure { line, cause }) => {
            json!({ "file": file, "verified": false, "line": line, "error": cause })
        }
    }
}
