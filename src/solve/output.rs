//! Where results go, in input order: stdout or a file, with messages and a summary on stderr.

mod file;
mod retry;

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use deepmate_formats::{input::MAY_BE_SOLUTION, results::one_line};
use retry::Retries;

use super::{
    case::Settings,
    progress::{Progress, bar},
    render::Done,
    source::{Extent, Source},
    tally::Tally,
};
use crate::report::tell;

const FLUSH_PAUSE: Duration = Duration::from_millis(5);
const LOG_PAUSE: Duration = Duration::from_secs(10);
const MOST_REPEATS: u32 = 5;
const MOST_WARNINGS: usize = 100;
const MOST_ERRORS: u64 = 20;

pub struct Output {
    pub progress: Progress,
    writer: BufWriter<Box<dyn Write + Send>>,
    file: Option<(File, String)>,
    is_terminal: bool,
    last_flush: Instant,
    tally: Tally,
    resumed: u64,
    retries: Retries,
    extent: Extent,
    warned: HashMap<String, u32>,
    unshown_warnings: u64,
    errors: u64,
    /// Ctrl-C left positions unsolved.
    pub is_incomplete: bool,
    /// A result was left out, so none after it may be written.
    has_gap: bool,
    has_failure: bool,
}

impl Output {
    /// With `--resume`, this takes the records that already have a result out of `source`.
    pub fn open(settings: &Settings, source: &mut Source) -> Result<Output> {
        let mut tally = Tally::default();
        let mut retries = Retries::new(settings.args.output.clone().unwrap_or_default());
        let (file, is_new) = match &settings.args.output {
            Some(path) => {
                let (file, is_new) = file::open(path, settings, source, &mut tally, &mut retries)?;
                (Some((file, path.display().to_string())), is_new)
            }
            None => (None, true),
        };
        let writer: Box<dyn Write + Send> = match &file {
            Some((file, _)) => Box::new(file.try_clone()?),
            None => Box::new(io::stdout()),
        };
        let mut output = Output {
            progress: Progress::new(),
            writer: BufWriter::with_capacity(1 << 16, writer),
            is_terminal: file.is_none() && io::stdout().is_terminal(),
            file,
            last_flush: Instant::now(),
            resumed: tally.positions,
            tally,
            retries,
            extent: source.extent.clone(),
            warned: HashMap::new(),
            unshown_warnings: 0,
            errors: 0,
            is_incomplete: false,
            has_gap: false,
            has_failure: false,
        };
        if let Some(layout) = settings.layout.as_ref().filter(|_| is_new) {
            output.write(&layout.header())?;
        }
        Ok(output)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.is_terminal {
            self.progress.clear();
        }
        self.writer.write_all(bytes).with_context(|| self.failure())?;
        if self.is_terminal || self.last_flush.elapsed() > FLUSH_PAUSE {
            self.flush()
        } else {
            Ok(())
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.last_flush = Instant::now();
        self.writer.flush().with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("cannot write to {}", self.file.as_ref().map_or("stdout", |(_, name)| name))
    }

    /// Takes the next result.
    pub fn accept(&mut self, done: &Done, settings: &Settings) -> Result<()> {
        self.is_incomplete |= done.is_cut_short && !settings.is_single;
        if done.is_cut_short && settings.may_resume() {
            self.say("interrupted", done.line, &done.headline, settings);
            (self.has_gap, self.is_incomplete) = (true, true);
        }
        if self.has_gap {
            return Ok(());
        }
        let is_text_on_stdout = settings.layout.is_none() && self.file.is_none();
        let is_on_screen = is_text_on_stdout && self.is_terminal && !settings.is_single;
        if let Some(cause) = done.error.as_ref().filter(|_| !is_on_screen) {
            self.errors += 1;
            if self.errors <= MOST_ERRORS {
                self.say("error", done.line, cause, settings);
            }
        }
        for failure in &done.failures {
            self.say("error", done.line, failure, settings);
            self.has_failure = true;
        }
        if !settings.is_single {
            self.warn(done.line, &done.warnings, settings);
        }
        for note in done.notes.iter().filter(|_| !is_text_on_stdout) {
            self.say("note", done.line, note, settings);
        }
        if let Some((old, layout)) = self.retries.waiting.pop_front().zip(settings.layout.as_ref())
        {
            self.tally.add(self.retries.replace(old, done, layout));
            return if self.retries.is_save_due() { self.save_retries() } else { Ok(()) };
        }
        self.tally.add(done.marks);
        self.write(&done.bytes)
    }

    fn save_retries(&mut self) -> Result<()> {
        let Some((file, name)) = &mut self.file else { return Ok(()) };
        let failure = || format!("cannot replace {name}, whose earlier results are kept");
        if let Some(new) = self.retries.save(file).with_context(failure)? {
            *self.writer.get_mut() = Box::new(new.try_clone()?);
            *file = new;
        }
        Ok(())
    }

    pub fn warn(&mut self, line: u64, warnings: &[String], settings: &Settings) {
        for warning in warnings {
            let has_room = self.warned.len() < MOST_WARNINGS;
            match has_room.then(|| self.warned.entry(warning.clone()).or_default()) {
                Some(1..) if warning == MAY_BE_SOLUTION => {}
                Some(count) if *count < MOST_REPEATS => {
                    *count += 1;
                    self.say("warning", line, warning, settings);
                }
                _ => self.unshown_warnings += 1,
            }
        }
    }

    fn say(&mut self, kind: &str, line: u64, text: &str, settings: &Settings) {
        self.progress.clear();
        tell(message(kind, line, text, settings));
    }

    /// To be called often while a batch runs.
    pub fn tick(&mut self) -> Result<()> {
        let (done, elapsed) = (self.tally.positions, self.progress.elapsed());
        self.progress
            .show(LOG_PAUSE, || bar(self.extent.share(done), done, done - self.resumed, elapsed));
        if self.retries.is_save_due() {
            self.save_retries()?;
        }
        self.flush()
    }

    pub fn finish(&mut self, settings: &Settings) -> Result<ExitCode> {
        self.progress.clear();
        self.flush()?;
        self.save_retries()?;
        for old in self.retries.waiting.drain(..) {
            self.tally.add(old.marks);
            self.resumed += 1;
        }
        if let Some((file, _)) = &self.file
            && file.metadata()?.is_file()
        {
            file.sync_all().with_context(|| self.failure())?;
        }
        if self.errors > MOST_ERRORS {
            let more = self.errors - MOST_ERRORS;
            tell(format_args!("error: {more} more bad records; the results name them all"));
        }
        if self.unshown_warnings > 0 {
            tell(format_args!(
                "warning: {} more like these; a result file has them all",
                self.unshown_warnings
            ));
        }
        if self.retries.has_stale {
            tell(
                "error: some results are still those of earlier flags: resume again, with more --time if the new ones said less",
            );
            self.has_failure = true;
        }
        if !settings.is_single {
            let (all, seconds) = (self.tally.positions, self.progress.elapsed().as_secs_f64());
            let (plural, colon) =
                (if all == 1 { "" } else { "s" }, if all == 0 { "" } else { ": " });
            let earlier = Some(self.resumed)
                .filter(|&count| count > 0)
                .map(|count| format!(" ({count} from before)"));
            tell(format_args!(
                "{all} position{plural}{} in {seconds:.2} s{colon}{}",
                earlier.unwrap_or_default(),
                self.tally
            ));
        }
        if self.is_incomplete && settings.may_resume() {
            bail!("interrupted: run the same command with --resume to go on");
        } else if self.is_incomplete {
            bail!("interrupted before the end of the input");
        }
        Ok(ExitCode::from(match settings.args.strict {
            _ if self.has_failure => 1,
            _ if self.tally.has_bad_input() => 2,
            true if self.tally.has_faulty_puzzle() => 3,
            _ => 0,
        }))
    }
}

/// `error: problems.epd:7: Black has no king`.
pub fn message(kind: &str, line: u64, text: &str, settings: &Settings) -> String {
    match &settings.file_name {
        Some(name) => format!("{kind}: {name}:{line}: {}", one_line(text)),
        None => format!("{kind}: {}", one_line(text)),
    }
}
