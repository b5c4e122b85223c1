//! Where the positions come from: the command line, a file or stdin.

mod requests;

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    iter,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use deepmate_formats::{
    input::{self, Encoding, InputError, Reader, Record},
    results::Format,
};
use requests::Requests;

use super::Args;
use crate::{BadInput, report::tell};

/// How long a pipe may take to show whether it has a position for every thread.
const PATIENCE: Duration = Duration::from_millis(200);
const MOST_PEEKED: usize = 256;
const MOST_SKIPS_TOLD: u64 = 20;
/// Files up to this size are read ahead in one piece, so their progress is counted in records.
const SMALL_FILE: u64 = 1 << 20;

type Records = Box<dyn Iterator<Item = Result<Record, InputError>> + Send>;

pub struct Source {
    /// `None` for a position from the command line.
    pub name: Option<String>,
    pub columns: Option<Vec<String>>,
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
    Small(PathBuf, Encoding),
    Records(u64),
    Bytes {
        read: Arc<AtomicU64>,
        size: u64,
    },
}

impl Extent {
    /// The share of the input that is behind us after `done` records.
    pub fn share(&mut self, done: u64) -> Option<f64> {
        if let Extent::Small(path, encoding) = self {
            let reader =
                File::open(path).ok().and_then(|file| Reader::of_file(file, *encoding).ok());
            *self = reader.map_or(Extent::Unknown, |reader| Extent::Records(reader.count() as u64));
        }
        match self {
            Extent::Records(all) => Some(done as f64 / *all as f64),
            Extent::Bytes { read, size } => Some(read.load(Relaxed) as f64 / *size as f64),
            _ => None,
        }
    }
}

struct Counted(File, Arc<AtomicU64>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

impl Source {
    pub fn open(args: &Args) -> Result<Source> {
        // A FEN without its quotes comes as several arguments.
        let words: Vec<_> = args.input.iter().map(|word| word.to_string_lossy()).collect();
        let (path, text) = (&args.input[0], words.join(" "));
        if text == "-" {
            if io::stdin().is_terminal() {
                tell("Reading positions from the terminal; Ctrl-D ends.");
            }
            return match args.style()? {
                Some(Format::Json) if args.output.is_none() => Source::of_requests(args),
                _ => Source::read("stdin".into(), io::stdin(), Extent::Unknown, args),
            };
        }
        let is_fen = input::is_position(&text)
            || text.trim().is_empty()
            || text.contains(" w ")
            || text.contains(" b ");
        if is_fen && !path.exists() {
            let records = Box::new(iter::once(Ok(input::read_argument(text.trim()))));
            return Ok(Source {
                name: None,
                columns: None,
                few: Some(1),
                extent: Extent::Unknown,
                is_drained: Arc::default(),
                records,
            });
        }
        if words.len() > 1 {
            bail!(BadInput(format!("give one file or one FEN, not {} arguments", words.len())));
        }
        let (file, extent) = open_file(path, args.encoding).with_context(|| {
            BadInput(format!("{text:?} is not a FEN, and cannot be opened as a file"))
        })?;
        Source::read(text, file, extent, args)
    }

    fn of_requests(args: &Args) -> Result<Source> {
        let (name, mut requests) = (String::from("stdin"), Requests::new(args.encoding));
        let Some(first) = requests.next_refused().with_context(|| BadInput(name.clone()))? else {
            return Source::read(name, requests.rest(), Extent::Unknown, args);
        };
        let is_drained = Arc::new(AtomicBool::new(true));
        let records =
            Box::new(iter::once(Ok(first)).chain(requests.into_records(is_drained.clone())));
        let (name, extent) = (Some(name), Extent::Unknown);
        Ok(Source { name, columns: None, few: None, extent, is_drained, records })
    }

    fn read(
        name: String,
        bytes: impl Read + Send + 'static,
        extent: Extent,
        args: &Args,
    ) -> Result<Source> {
        let is_pipe = matches!(extent, Extent::Unknown);
        let reader = if is_pipe {
            Reader::new(bytes, args.encoding)
        } else {
            Reader::of_file(bytes, args.encoding)
        };
        let reader = reader.with_context(|| BadInput(name.clone()))?;
        match reader.title_lines() {
            [] => {}
            [line] => tell(format_args!("warning: {name}:{line}: no position: taken for a title")),
            [first, .., last] => tell(format_args!(
                "warning: {name}:{first}: no position up to line {last}: taken for a title"
            )),
        }
        let columns = reader.columns().map(<[_]>::to_vec);
        let is_drained = Arc::default();
        let records = with_warnings(reader, name.clone(), Arc::clone(&is_drained));
        let enough = args.threads().min(MOST_PEEKED) + 1;
        let (few, records) = peek(records, enough, is_pipe.then_some(PATIENCE))?;
        Ok(Source { name: Some(name), columns, few, extent, is_drained, records })
    }

    pub fn put_back(&mut self, records: Vec<Record>) {
        let rest = std::mem::replace(&mut self.records, Box::new(iter::empty()));
        self.records = Box::new(records.into_iter().map(Ok).chain(rest));
    }

    /// Each record is followed by its duplex.
    pub fn with_duplex(self) -> Source {
        let both = |record: Result<Record, InputError>| {
            let duplex = record.as_ref().ok().map(Record::duplex);
            iter::once(record).chain(duplex.map(Ok))
        };
        let extent =
            if matches!(self.extent, Extent::Small(..)) { Extent::Unknown } else { self.extent };
        Source {
            few: self.few.map(|few| 2 * few),
            records: Box::new(self.records.flat_map(both)),
            extent,
            ..self
        }
    }

    pub fn is_single(&self) -> bool {
        self.few == Some(1)
    }
}

impl Iterator for Source {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        Some(self.records.next()?.with_context(|| BadInput(self.name.clone().unwrap_or_default())))
    }
}

fn open_file(path: &Path, encoding: Encoding) -> io::Result<(Counted, Extent)> {
    let (file, read) = (File::open(path)?, Arc::default());
    let metadata = file.metadata()?;
    let extent = match metadata.len() {
        _ if metadata.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        _ if !metadata.is_file() => Extent::Unknown,
        0..=SMALL_FILE => Extent::Small(path.into(), encoding),
        size => Extent::Bytes { read: Arc::clone(&read), size },
    };
    Ok((Counted(file, read), extent))
}

/// Tells of the lines that belong to no record, and so to no result.
fn with_warnings(mut reader: Reader, name: String, is_drained: Arc<AtomicBool>) -> Records {
    let mut count = 0;
    Box::new(iter::from_fn(move || {
        let record = reader.next();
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
        record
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
    let few = loop {
        match receiver
            .recv_timeout(patience.unwrap_or(Duration::MAX).saturating_sub(start.elapsed()))
        {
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
