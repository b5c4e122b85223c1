//! Opening `--output` so that no result is lost.

use std::{
    fs::File,
    io::{BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};
use deepmate_api::{
    Error, Format, Problem,
    results::{Attainment, Fit, Layout, Piece},
};

use super::{
    Output,
    retry::{self, MOST_RETRIES, Retry},
};
use crate::{
    disk,
    report::{BadInput, tell},
    solve::{args::Args, source::Source},
    tally::Marks,
};

impl Output {
    /// Makes the file the one that results are appended to. Returns the length of what it keeps.
    pub(super) fn open_file(
        &mut self,
        path: &Path,
        args: &Args,
        source: &mut Source,
    ) -> Result<u64> {
        let (mut file, name, mut kept) = (disk::open_locked(path)?, path.display(), 0);
        if file.metadata()?.is_file() {
            kept = match &self.style.clone().layout {
                _ if args.overwrite || file.metadata()?.len() == 0 => 0,
                Some(layout) if args.resume => self
                    .skip_solved(&file, layout, source)
                    .with_context(|| format!("cannot resume {name}, which is left as it was"))?,
                _ => {
                    bail!(BadInput(format!("{name} exists: add --resume to go on, or --overwrite")))
                }
            };
            let shortened = file.set_len(kept).and_then(|()| file.seek(SeekFrom::Start(kept)));
            shortened.with_context(|| format!("cannot write to {name}"))?;
        }
        *self.writer.get_mut() = Box::new(file.try_clone()?);
        self.file = Some((file, path.into()));
        Ok(kept)
    }

    /// Matches each whole result with its record, and returns the length of all that is whole.
    /// The records that are to be solved again stay in `source`.
    fn skip_solved(&mut self, file: &File, layout: &Layout, source: &mut Source) -> Result<u64> {
        let Output { tally, retries, style, limits, .. } = self;
        let (mut file, is_json) = (BufReader::new(file), layout.format == Format::Json);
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
            let (stored, length) = match Piece::read(layout.format, &mut file)? {
                Piece::Whole(stored, length) => (stored, length),
                Piece::Foreign => bail!(foreign()),
                Piece::Torn(bytes) if bytes.is_empty() => break,
                Piece::Torn(bytes) => {
                    let record = source.next().transpose()?.with_context(foreign)?;
                    if !layout.may_start(&bytes, record.clone().problem().ok().as_ref()) {
                        bail!(foreign());
                    }
                    unsolved.push(record);
                    break;
                }
            };
            let surplus = || BadInput("it has more results than the input has positions".into());
            let record = source.next().transpose()?.with_context(surplus)?;
            let problem = record.clone().problem();
            let line = problem.as_ref().map_or_else(Error::line, Problem::line).unwrap_or(0);
            let mismatch = format!("its result {number} is not for line {line} of the input");
            let are_there = |it| style.exports.are_there(it, &stored, is_json);
            let fit = match &problem {
                Ok(problem) if are_there(problem) => problem.fit(&stored),
                Ok(problem) => problem.fit(&stored).min(Fit::Lacking),
                Err(_) if stored.get("fen").is_none() => Fit::Whole,
                Err(bad) => bail!(BadInput(format!("{mismatch}, which is bad: {}", bad.cause()))),
            };
            ensure!(fit != Fit::Foreign, BadInput(mismatch));
            let [stated, audit, soundness] =
                ["stated", "audit", "soundness"].map(|name| stored.get(name));
            let marks =
                Marks::new(stored.verdict(), stated, audit, soundness, problem.as_ref().ok());
            let attained = Attainment::of(&stored);
            let is_due = fit != Fit::Whole
                || problem.is_ok_and(|problem| retry::is_worthwhile(&attained, &problem, limits));
            if is_due && unsolved.len() < MOST_RETRIES {
                let place = kept..kept + length;
                retries.waiting.push_back(Retry { place, marks, attained, fit });
                unsolved.push(record);
            } else {
                postponed += u64::from(is_due);
                retries.has_stale |= fit != Fit::Whole;
                tally.add(marks);
            }
            kept += length;
        }
        if postponed > 0 {
            let advice = format!("resume again for {postponed} more");
            tell(format_args!("warning: one run solves {MOST_RETRIES} results again: {advice}"));
        }
        source.put_back(unsolved);
        Ok(kept)
    }
}
