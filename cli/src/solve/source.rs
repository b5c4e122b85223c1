//! Where the positions come from: the command line, a file or stdin.

mod requests;

use std::{
    fs::File,
    io::{self, IsTerminal},
    iter,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use deepmate_api::{Options, Reader, Record};
use indicatif::{ProgressBar, ProgressBarIter};
use requests::{PATIENCE, Requests};

use crate::report::{BadInput, tell, warn_of_unused};

const MOST_PEEKED: usize = 256;
const MOST_SKIPS_TOLD: u64 = 20;
/// Files up to this size are read ahead in one piece, so their progress is counted in records.
const SMALL_FILE: u64 = 1 << 20;

type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

pub struct Source {
    /// `None` for a position from the command line.
    pub name: Option<String>,
    pub columns: Option<Vec<String>>,
    pub may_be_pgn: bool,
    /// The number of records, if there are no more of them than threads.
    pub few: Option<usize>,
    pub extent: Extent,
    /// All that has come is read, so the writer may be waiting for its answers.
    pub is_drained: Arc<AtomicBool>,
    records: Records,
}

/// How much there is to read.
#[derive(Clone, Default)]
pub enum Extent {
    #[default]
    Unknown,
    Small(PathBuf, Box<Options>),
    Records(u64),
    /// A hidden bar counts those that are read of so many.
    Bytes(ProgressBar, u64),
}

impl Extent {
    /// The share of the input that is behind us after `done` records.
    pub fn share(&mut self, done: u64) -> Option<f64> {
        if let Extent::Small(path, options) = self {
            let count = |mut reader: Reader| iter::from_fn(|| reader.next_record()).count() as u64;
            *self = Reader::open(path, options).map(count).map_or(Extent::Unknown, Extent::Records);
        }
        match self {
            Extent::Records(all) => Some(done as f64 / *all as f64),
            Extent::Bytes(read, size) => Some(read.position() as f64 / *size as f64),
            _ => None,
        }
    }
}

impl Source {
    /// With `is_dialogue`, a program may wait for the answer to each line that it sends.
    pub fn open(
        input: &[PathBuf],
        options: &Options,
        threads: usize,
        is_dialogue: bool,
    ) -> Result<Source> {
        // A FEN without its quotes comes as several arguments.
        let words: Vec<_> = input.iter().map(|word| word.to_string_lossy()).collect();
        let (path, text) = (&input[0], words.join(" "));
        let is_fen = Record::is_position(&text)
            || text.trim().is_empty()
            || text.contains(" w ")
            || text.contains(" b ");
        let (name, reader, extent) = if text == "-" {
            if io::stdin().is_terminal() {
                tell("Reading positions from the terminal; Ctrl-D ends.");
            }
            let mut requests = Requests::default();
            if is_dialogue && let Some(first) = requests.next_refused(options).context(stdin())? {
                return Ok(Source::after_refusal(first, requests, options.clone()));
            }
            ("stdin".into(), Reader::new(requests.rest(), options), Extent::Unknown)
        } else if is_fen && !path.exists() {
            let record = Ok(Record::of_position(&text, options));
            return Ok(Source { few: Some(1), ..Source::of(None, iter::once(record)) });
        } else if words.len() > 1 {
            bail!(BadInput(format!("give one file or one FEN, not {} arguments", words.len())));
        } else {
            let unusable =
                || BadInput(format!("{text:?} is not a FEN, and cannot be opened as a file"));
            match open_file(path, options).with_context(unusable)? {
                (pipe, Extent::Unknown) => (text, Reader::new(pipe, options), Extent::Unknown),
                (file, extent) => (text, Reader::of_whole(file, options), extent),
            }
        };
        let reader = reader.with_context(|| BadInput(name.clone()))?;
        match reader.title_lines() {
            [] => {}
            [line] => tell(format_args!("warning: {name}:{line}: no position: taken for a title")),
            [first, .., last] => tell(format_args!(
                "warning: {name}:{first}: no position up to line {last}: taken for a title"
            )),
        }
        let (columns, is_drained) = (reader.columns().map(<[_]>::to_vec), Arc::default());
        let may_be_pgn = reader.is_pgn();
        let records = with_warnings(reader, name.clone(), Arc::clone(&is_drained));
        let patience = matches!(extent, Extent::Unknown).then_some(PATIENCE);
        let (few, records) = peek(records, threads.min(MOST_PEEKED) + 1, patience)?;
        Ok(Source { name: Some(name), columns, may_be_pgn, few, extent, is_drained, records })
    }

    fn of(
        name: Option<String>,
        all: impl Iterator<Item = Result<Record>> + Send + 'static,
    ) -> Source {
        let (records, is_drained) = (Box::new(all), Arc::new(true.into()));
        let (columns, few, extent) = Default::default();
        Source { may_be_pgn: name.is_some(), name, columns, few, extent, is_drained, records }
    }

    /// The first line of stdin was refused: any more such lines follow, and then the records.
    fn after_refusal(first: Record, requests: Requests, options: Options) -> Source {
        let is_drained = Arc::new(AtomicBool::new(true));
        let (mut requests, flag) = (Some(requests), is_drained.clone());
        let mut next_part = move || -> Result<Option<Records>> {
            let Some(mut open) = requests.take() else { return Ok(None) };
            if let Some(record) = open.next_refused(&options)? {
                requests = Some(open);
                return Ok(Some(Box::new(iter::once(Ok(record)))));
            }
            let reader =
                (!open.is_over()).then(|| Reader::new(open.rest(), &options)).transpose()?;
            Ok(reader.map(|reader| with_warnings(reader, "stdin".into(), flag.clone())))
        };
        let parts = iter::from_fn(move || next_part().context(stdin()).transpose());
        let rest = parts.flat_map(|part| part.unwrap_or_else(|it| Box::new(iter::once(Err(it)))));
        Source { is_drained, ..Source::of(Some("stdin".into()), iter::once(Ok(first)).chain(rest)) }
    }

    pub fn put_back(&mut self, records: Vec<Record>) {
        let rest = std::mem::replace(&mut self.records, Box::new(iter::empty()));
        self.records = Box::new(records.into_iter().map(Ok).chain(rest));
    }

    /// Each record is followed by its duplex.
    pub fn with_duplex(self) -> Source {
        let both = |record: Result<Record>| {
            let duplex = record.as_ref().ok().cloned().map(Record::duplex);
            iter::once(record).chain(duplex.map(Ok))
        };
        let extent =
            if matches!(self.extent, Extent::Small(..)) { Extent::Unknown } else { self.extent };
        let records = Box::new(self.records.flat_map(both));
        Source { few: self.few.map(|few| 2 * few), records, extent, ..self }
    }

    /// Warns at its end if no record had moves.
    pub fn with_language(self) -> Source {
        let (mut rest, mut is_unused) = (self.records, true);
        let records = iter::from_fn(move || {
            let record = rest.next();
            is_unused &= !matches!(&record, Some(Ok(record)) if record.has_moves());
            let is_due = record.is_none() && std::mem::take(&mut is_unused);
            warn_of_unused(&[("--language", is_due)], "without moves to read");
            record
        });
        Source { records: Box::new(records), ..self }
    }

    pub fn is_single(&self) -> bool {
        self.few == Some(1)
    }
}

impl Iterator for Source {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        self.records.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.few)
    }
}

fn stdin() -> BadInput {
    BadInput("stdin".into())
}

fn open_file(path: &Path, options: &Options) -> io::Result<(ProgressBarIter<File>, Extent)> {
    let (file, read) = (File::open(path)?, ProgressBar::hidden());
    let metadata = file.metadata()?;
    let extent = match metadata.len() {
        _ if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        _ if !metadata.is_file() => Extent::Unknown,
        0..=SMALL_FILE => Extent::Small(path.into(), options.clone().into()),
        size => Extent::Bytes(read.clone(), size),
    };
    Ok((read.wrap_read(file), extent))
}

/// Tells of the lines that belong to no record, and so to no result.
fn with_warnings(mut reader: Reader, name: String, is_drained: Arc<AtomicBool>) -> Records {
    let mut count = 0;
    Box::new(iter::from_fn(move || {
        let record = reader.next_record();
        is_drained.store(reader.is_drained(), Relaxed);
        for (line, warning) in reader.take_warnings() {
            count += 1;
            if count <= MOST_SKIPS_TOLD {
                tell(format_args!("warning: {name}:{line}: {warning}"));
            }
        }
        if record.is_none() && count > MOST_SKIPS_TOLD {
            let more = std::mem::take(&mut count) - MOST_SKIPS_TOLD;
            tell(format_args!("warning: {name}: at least {more} more such lines were skipped"));
        }
        Some(record?.with_context(|| BadInput(name.clone())))
    }))
}

/// The number of records if it is under `enough`, and all of the records. A pipe whose writer
/// waits for an answer must not hold us up, so another thread does the reading.
fn peek(
    mut reader: Records,
    enough: usize,
    patience: Option<Duration>,
) -> Result<(Option<usize>, Records)> {
    let (sender, receiver) = mpsc::channel();
    let helper = thread::Builder::new().spawn(move || {
        reader.by_ref().take(enough).for_each(|record| _ = sender.send(record));
        reader
    })?;
    let (start, mut peeked) = (Instant::now(), Vec::new());
    let left = || patience.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
    let few = loop {
        match receiver.recv_timeout(left()) {
            Ok(record) => peeked.push(record),
            Err(RecvTimeoutError::Disconnected) => {
                break Some(peeked.len()).filter(|&count| count < enough);
            }
            Err(RecvTimeoutError::Timeout) => break None,
        }
    };
    let records = peeked.into_iter().chain(receiver);
    if few.is_some() {
        return Ok((few, Box::new(records)));
    }
    let rest =
        iter::once_with(|| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
    Ok((None, Box::new(records.chain(rest.flatten()))))
}
