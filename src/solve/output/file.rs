//! Opening `--output` so that no result is lost.

use std::{
    fs::{File, TryLockError},
    io::{BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, bail};
use deepmate_formats::results::{Layout, Piece};

use crate::{
    BadInput,
    solve::{
        case::Settings,
        source::Source,
        tally::{Marks, Tally},
    },
};

/// The file, ready to be appended to, and whether it is empty.
pub fn open(
    path: &Path,
    settings: &Settings,
    source: &mut Source,
    tally: &mut Tally,
) -> Result<(File, bool)> {
    let (args, name) = (&settings.args, path.display());
    if same_file::is_same_file(path, &args.input[0]).unwrap_or(false) {
        bail!(BadInput(format!("{name} is the input: give --output another name")));
    }
    let file = File::options().read(args.resume).append(true).create(true).open(path);
    let file = file.with_context(|| format!("cannot write to {name}"))?;
    if !file.metadata()?.is_file() {
        return Ok((file, true));
    }
    // A file system that has no locks is no reason to refuse.
    if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        bail!("another process is writing to {name}");
    }
    let kept = match &settings.layout {
        _ if args.overwrite || file.metadata()?.len() == 0 => 0,
        Some(layout) if args.resume => skip_solved(&file, layout, settings, source, tally)
            .with_context(|| format!("cannot resume {name}, which is left as it was"))?,
        _ => bail!(BadInput(format!("{name} exists: add --resume to go on, or --overwrite"))),
    };
    // On Windows a handle that only appends cannot shorten.
    let shortened = File::options().write(true).open(path).and_then(|file| file.set_len(kept));
    shortened.with_context(|| format!("cannot write to {name}"))?;
    Ok((file, kept == 0))
}

/// Matches each whole result with its record, and returns the length of all that is whole.
fn skip_solved(
    file: &File,
    layout: &Layout,
    settings: &Settings,
    source: &mut Source,
    tally: &mut Tally,
) -> Result<u64> {
    let mut file = BufReader::new(file);
    let (header, mut start) = (layout.header(), Vec::new());
    file.by_ref().take(header.len() as u64).read_to_end(&mut start)?;
    if !header.starts_with(&start) {
        bail!(BadInput("its columns are not those of this input's results".into()));
    } else if start.len() < header.len() {
        return Ok(0);
    }
    let epd_of = |record| settings.read(record).ok().map(|case| case.problem.game.position().epd());
    let mut kept = header.len() as u64;
    loop {
        let number = tally.positions + 1;
        let foreign =
            || BadInput(format!("its record {number} is not a deepmate result in this format"));
        match layout.read_stored(&mut file)? {
            Piece::Foreign => bail!(foreign()),
            Piece::Torn(bytes) if bytes.is_empty() => return Ok(kept),
            Piece::Torn(bytes) => {
                let record = source.next().transpose()?.with_context(foreign)?;
                if !layout.may_start(&bytes, epd_of(record.clone()).as_deref()) {
                    bail!(foreign());
                }
                source.put_back(record);
                return Ok(kept);
            }
            Piece::Whole(stored, length) => {
                let surplus =
                    || BadInput("it has more results than the input has positions".into());
                let record = source.next().transpose()?.with_context(surplus)?;
                let line = record.line;
                let stored_epd =
                    stored.fen.map(|fen| fen.split(' ').take(4).collect::<Vec<_>>().join(" "));
                if stored_epd != epd_of(record) {
                    bail!(BadInput(format!(
                        "its result {number} is not for line {line} of the input"
                    )));
                }
                tally.add(Marks::new(
                    &stored.verdict,
                    stored.stated.as_deref(),
                    stored.audit.as_deref(),
                ));
                kept += length;
            }
        }
    }
}
