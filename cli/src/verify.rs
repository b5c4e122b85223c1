//! `deepmate verify`: checks proof files, and says exactly what was checked.

use std::{
    fs::{self, File},
    io::{self, BufReader, ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Context;
use deepmate_api::{Limits, MAX_THREADS, Rules, Verdict, Verified, counted};
use serde_json::json;

use crate::{
    flags::up_to,
    report::{BadInput, tell},
};

/// Check a proof that `solve --proof` wrote, without trusting the solver
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  deepmate solve 'kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1' --proof morphy.proof
  deepmate verify morphy.proof
  deepmate verify proofs/

A proof that was written with --certify also shows what is ruled out, such as a shorter mate.

The exit status is 0 if every proof holds, and 2 if one is refused or cannot be read.")]
pub struct Args {
    /// Proof files, directories of *.proof files, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one JSON object for each proof
    #[arg(long)]
    json: bool,
    /// Threads to check a certificate with [default: all cores]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(MAX_THREADS))]
    threads: Option<usize>,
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
    let (mut refused, mut has_plain) = (0, false);
    for path in &files {
        let result = check(path, args.threads);
        refused += usize::from(result.is_err());
        has_plain |=
            result.as_ref().is_ok_and(|it| it.verdict != Verdict::NoMate && !it.shortest());
        let name = path.display().to_string();
        match result {
            _ if args.json => say(&as_json(&name, &result).to_string())?,
            Ok(verified) if files.len() == 1 => say(&in_full(&verified))?,
            Ok(verified) => say(&format!("{name}: verified: {verified}"))?,
            Err(Failure { line: Some(line), cause }) => {
                tell(format_args!("error: {name}: refused at line {line}: {cause}"));
            }
            Err(Failure { line: None, cause }) => tell(format_args!("error: {name}: {cause}")),
        }
    }
    if files.len() > 1 && !args.json {
        let verified = files.len() - refused;
        let caveat = if has_plain { format!(" {NOT_CHECKED}") } else { String::new() };
        say(&format!("{verified} verified, {refused} refused.{caveat}"))?;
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

fn check(path: &Path, threads: Option<usize>) -> Result<Verified, Failure> {
    let result = if path == "-" {
        deepmate_api::verify_with(io::stdin().lock(), threads, &Limits::none())
    } else {
        let unreadable = |error| Failure { line: None, cause: format!("cannot open: {error}") };
        let file = BufReader::new(File::open(path).map_err(unreadable)?);
        deepmate_api::verify_with(file, threads, &Limits::none())
    };
    result.map_err(|refusal| Failure { line: refusal.line(), cause: refusal.cause().into() })
}

fn not_checked(verified: &Verified) -> Option<&'static str> {
    match verified.verdict {
        Verdict::NoMate => Some("Not checked: whether the other side mates."),
        _ if !verified.shortest() => Some(NOT_CHECKED),
        Verdict::Mated => None,
        _ if verified.keys.is_empty() => Some("Not checked: whether there is another key."),
        _ => (!verified.only_key())
            .then_some("Not checked: whether more than one of those moves mates."),
    }
}

fn in_full(verified: &Verified) -> String {
    let mut lines = vec![
        format!("Verified: {verified}."),
        format!("Position: {} ({} board)", verified.fen, verified.board),
    ];
    if !verified.moves.is_empty() {
        let moves = counted(verified.moves.len(), "legal half-move");
        lines.push(format!("History:  {moves} from {}", verified.start));
    }
    lines.push(String::from(match verified.rules {
        Rules::Game => {
            "Rules:    game; the defender can claim no draw by fifty moves or repetition"
        }
        _ => "Rules:    problem; the fifty-move counter and repetitions are ignored",
    }));
    let (mut checked, mut size) = (Vec::new(), Vec::new());
    if verified.verdict != Verdict::NoMate {
        checked
            .push("every move is legal, every defence is answered, every line ends in checkmate");
        size.push(counted(verified.positions, "position"));
        size.push(counted(verified.defences, "defence"));
        size.push(counted(verified.checkmates, "checkmate"));
    }
    if verified.at_least.is_none_or(|least| least > 1) || !verified.keys.is_empty() {
        checked
            .push("every attack that is ruled out has a defence, and the last moves are searched");
        size.push(counted(verified.refutations, "refutation"));
    }
    lines.extend(checked.iter().map(|what| format!("Checked:  {what}")));
    lines.extend((!size.is_empty()).then(|| format!("Size:     {}", size.join(", "))));
    lines.extend(not_checked(verified).map(String::from));
    lines.join("\n")
}

fn as_json(file: &str, result: &Result<Verified, Failure>) -> serde_json::Value {
    let mut object = match result {
        Ok(verified) => verified.json(),
        Err(Failure { line, cause }) => json!({ "line": line, "error": cause }),
    };
    (object["file"], object["verified"]) = (file.into(), result.is_ok().into());
    object
}
