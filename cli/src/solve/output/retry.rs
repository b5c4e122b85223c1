//! Stored results that are solved again. The new ones take their places in a copy of the file,
//! which then takes the file's, so that it is whole and in order at every moment.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufReader, Read, Seek},
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use deepmate_api::{
    Limits, Problem,
    results::{Attainment, Fit, Layout, Piece},
};

use crate::{disk, render::Rendered, tally::Marks};

/// Their records wait in memory.
pub const MOST_RETRIES: usize = 100_000;
const SAVE_PAUSE: Duration = Duration::from_secs(60);
/// A search that used this much of a limit was ended by it.
const USED_UP: f64 = 0.98;

pub struct Retry {
    /// Among the bytes of the file.
    pub place: Range<u64>,
    pub marks: Marks,
    pub attained: Attainment,
    pub fit: Fit,
}

/// Whether a result is open, and the limits now let its search go further than it went.
pub fn is_worthwhile(attained: &Attainment, problem: &Problem, limits: &Limits) -> bool {
    let is_more = |spent: f64, limit: Option<f64>| limit.is_none_or(|most| spent < USED_UP * most);
    let (time, nodes) = limits.allowance(problem);
    !problem.is_skipped()
        && attained.is_open(problem.goal())
        && is_more(attained.time.as_secs_f64(), time.map(|time| time.as_secs_f64()))
        && is_more(attained.nodes as f64, nodes.map(|nodes| nodes as f64))
}

pub struct Retries {
    pub waiting: VecDeque<Retry>,
    /// A result stays that may not be what the flags now ask for.
    pub has_stale: bool,
    unsaved: Vec<(Range<u64>, Vec<u8>)>,
    last_save: Instant,
}

impl Default for Retries {
    fn default() -> Retries {
        let (waiting, unsaved) = Default::default();
        Retries { waiting, has_stale: false, unsaved, last_save: Instant::now() }
    }
}

impl Retries {
    /// Takes the new result for `old`, unless that still holds and says more. Returns the marks of
    /// the one that stays.
    pub fn replace(&mut self, old: Retry, new: &Rendered, layout: &Layout) -> Marks {
        let is_better = match Piece::read(layout.format, &mut new.bytes.as_slice()) {
            _ if old.fit == Fit::Stale => true,
            Ok(Piece::Whole(stored, _)) => !old.attained.is_ahead_of(&Attainment::of(&stored)),
            _ => false,
        };
        if is_better && new.error.is_none() {
            self.unsaved.push((old.place, new.bytes.clone()));
            return new.marks;
        }
        self.has_stale |= old.fit != Fit::Whole;
        old.marks
    }

    pub fn is_save_due(&self) -> bool {
        self.waiting.is_empty() || self.last_save.elapsed() > SAVE_PAUSE
    }

    /// Returns the file that has taken the place of `old`, locked and at its end.
    pub fn save(&mut self, mut old: &File, path: &Path) -> io::Result<Option<File>> {
        if self.unsaved.is_empty() {
            return Ok(None);
        }
        old.rewind()?;
        let (mut reader, mut copied, mut written) = (BufReader::new(old), 0, 0);
        let new = disk::replace(path, |writer| {
            for (place, bytes) in &self.unsaved {
                written += io::copy(&mut reader.by_ref().take(place.start - copied), writer)?;
                reader.seek_relative((place.end - place.start) as i64)?;
                writer.write_all(bytes)?;
                (copied, written) = (place.end, written + bytes.len() as u64);
            }
            io::copy(&mut reader, writer).map(drop)
        })?;
        for Retry { place, .. } in &mut self.waiting {
            *place = place.start - copied + written..place.end - copied + written;
        }
        self.unsaved.clear();
        self.last_save = Instant::now();
        Ok(Some(new))
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, io::Write};

    use super::*;

    #[test]
    fn the_places_that_wait_move_with_each_save() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results");
        fs::write(&path, "a BB c DD e").unwrap();
        let mut retries = Retries::default();
        let retry = |place| Retry {
            place,
            marks: Marks::default(),
            attained: Attainment::default(),
            fit: Fit::Whole,
        };
        retries.waiting.extend([2..4, 7..9].map(retry));
        let mut file = File::open(&path).unwrap();
        for new in ["bbbbb", "d"] {
            let old = retries.waiting.pop_front().unwrap();
            retries.unsaved.push((old.place, new.into()));
            file = retries.save(&file, &path).unwrap().unwrap();
        }
        file.write_all(b" f").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "a bbbbb c d e f");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
