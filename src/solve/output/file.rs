//! Opening `--output` so that no result is lost.

use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use deepmate_formats::results::{Layout, Piece};

use super::retry::{self, MOST_RETRIES, Retries, Retry};
use crate::{
    BadInput,
    api::resume::Fit,
    disk,
    report::tell,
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
    retries: &mut Retries,
) -> Result<(File, bool)> {
    let (args, name) = (&settings.args, path.display());
    let mut file = disk::open_locked(path)?;
    if !file.metadata()?.is_file() {
        return Ok((file, true));
    }
    let kept = match &settings.layout {
        _ if args.overwrite || file.metadata()?.len() == 0 => 0,
        Some(layout) if args.resume => skip_solved(&file, layout, settings, source, tally, retries)
            .with_context(|| format!("cannot resume {name}, which is left as it was"))?,
        _ => bail!(BadInput(format!("{name} exists: add --resume to go on, or --overwrite"))),
    };
    let shortened = file.set_len(kept).and_then(|()| file.seek(SeekFrom::Start(kept)));
    shortened.with_context(|| format!("cannot write to {name}"))?;
    Ok((file, kept == 0))
}

/// Matches each whole result with its record, and returns the length of all that is whole.
/// The records that are to be solved again stay in `source`.
fn skip_solved(
    file: &File,
    layout: &Layout,
    settings: &Settings,
    source: &mut Source,
    tally: &mut Tally,
    retries: &mut Retries,
) -> Result<u64> {
    let mut file = BufReader::new(file);
    let (header, mut start) = (layout.header(), Vec::new());
    file.by_ref().take(header.len() as u64).read_to_end(&mut start)?;
    if !header.starts_with(&start) {
        bail!(BadInput("its columns are not those of this input's results".into()));
    } else if start.len() < header.len() {
        return Ok(0);
    }
    let (mut kept, mut unsolved, mut postponed) = (header.len() as u64, Vec::new(), 0);
    for number in 1u64.. {
        let foreign =
            || BadInput(format!("its record {number} is not a deepmate result in this format"));
        let (stored, length) = match layout.read_stored(&mut file)? {
            Piece::Whole(stored, length) => (stored, length),
            Piece::Foreign => bail!(foreign()),
            Piece::Torn(bytes) if bytes.is_empty() => break,
            Piece::Torn(bytes) => {
                let record = source.next().transpose()?.with_context(foreign)?;
                let men = settings.case(record.clone()).ok().map(|case| case.placement());
                if !layout.may_start(&bytes, men.as_deref()) {
                    bail!(foreign());
                }
                unsolved.push(record);
                break;
            }
        };
        let surplus = || BadInput("it has more results than the input has positions".into());
        let record = source.next().transpose()?.with_context(surplus)?;
        let case = settings.case(record.clone());
        let mismatch = format!("its result {number} is not for line {} of the input", record.line);
        let fit = match &case {
            Ok(case) => settings.fit(case, &stored),
            Err(_) if stored.get("fen").is_none() => Fit::Whole,
            Err(bad) => bail!(BadInput(format!("{mismatch}, which is bad: {}", bad.cause))),
        };
        ensure!(fit != Fit::Foreign, BadInput(mismatch));
        let marks = Marks::new(stored.verdict(), stored.get("stated"), stored.get("audit"))
            .with_soundness(stored.get("soundness"));
        let marks = case.as_ref().map_or(marks, |case| marks.with_omissions(case));
        let (is_searched, progress) = (case.is_ok_and(|case| !case.is_skipped), stored.progress());
        let is_due = fit != Fit::Whole || is_searched && retry::is_worthwhile(&progress, settings);
        if is_due && unsolved.len() < MOST_RETRIES {
            retries.waiting.push_back(Retry { place: kept..kept + length, marks, progress, fit });
            unsolved.push(record);
        } else {
            postponed += u64::from(is_due);
            retries.has_stale |= fit != Fit::Whole;
            tally.add(marks);
        }
        kept += length;
    }
    if postponed > 0 {
        tell(format_args!(
            "warning: one run solves {MOST_RETRIES} results again: resume again for {postponed} more"
        ));
    }
    source.put_back(unsolved);
    Ok(kept)
}
