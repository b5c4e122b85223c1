//! Where results go, in input order: stdout or a file, with messages and a summary on stderr.

mod resume;
mod retry;

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use deepmate_api::{Cluster, Limits, Reader, core_time, counted};
use retry::Retries;

use super::{
    args::Args,
    source::{Extent, Source},
};
use crate::{
    render::{Rendered, Style},
    report::{tell, tell_at},
    status::{StatusLine, bar},
    tally::Tally,
};

const LOG_PAUSE: Duration = Duration::from_secs(10);
const MOST_REPEATS: u32 = 5;
const MOST_WARNINGS: usize = 100;
const MOST_ERRORS: u64 = 20;

pub struct Output {
    pub style: Arc<Style>,
    pub limits: Limits,
    pub status: StatusLine,
    /// The cluster whose core time is shown.
    pub paid_cluster: Option<Cluster>,
    /// `None` for a position from the command line.
    input: Option<String>,
    is_strict: bool,
    writer: BufWriter<Box<dyn Write + Send>>,
    file: Option<(File, PathBuf)>,
    is_terminal: bool,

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
}

impl Output {
    /// With `--resume`, this takes the records that already have a result out of `source`.
    pub fn open(args: &Args, style: Style, source: &mut Source) -> Result<Output> {
        let mut output = Output {
            style: style.into(),
            limits: args.limits(source),
            status: StatusLine::new(),
            paid_cluster: None,
            input: source.name.clone(),
            is_strict: args.strict,
            writer: BufWriter::with_capacity(1 << 16, Box::new(io::stdout())),
            is_terminal: args.output.is_none() && io::stdout().is_terminal(),
            file: None,
            resumed: 0,
            tally: Tally::default(),
            retries: Retries::default(),
            extent: source.extent.clone(),
            warned: HashMap::new(),
            unshown_warnings: 0,
            errors: 0,
            is_incomplete: false,
            has_gap: false,
        };
        let kept =
            args.output.as_ref().map_or(Ok(0), |path| output.open_file(path, args, source))?;
        // The time of reading earlier results is no part of the speed.
        (output.resumed, output.status) = (output.tally.positions, StatusLine::new());
        if let Some(layout) = output.style.layout.as_ref().filter(|_| kept == 0) {
            output.write(&layout.header())?;
        }
        Ok(output)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        if self.is_terminal {
            self.status.clear();
        }
        self.writer.write_all(bytes).with_context(|| self.failure())?;
        if self.is_terminal { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        let name = self.file.as_ref().map_or("stdout".into(), |(_, path)| path.to_string_lossy());
        format!("cannot write to {name}")
    }

    /// Whether an interrupted position is left out of the results, for `--resume` to solve.
    fn may_resume(&self) -> bool {
        self.file.is_some() && self.input.is_some() && self.style.layout.is_some()
    }

    /// Takes the next result.
    pub fn accept(&mut self, done: &Rendered) -> Result<()> {
        self.is_incomplete |= done.cut_short.is_some() && !self.style.exports.is_single;
        if let Some(summary) = done.cut_short.as_ref().filter(|_| self.may_resume()) {
            self.say("interrupted", done.line, summary);
            (self.has_gap, self.is_incomplete) = (true, true);
        }
        if self.has_gap {
            return Ok(());
        }
        let is_text_on_stdout = self.style.layout.is_none() && self.file.is_none();
        let is_on_screen = is_text_on_stdout && self.is_terminal && !self.style.exports.is_single;
        if let Some(cause) = done.error.as_ref().filter(|_| !is_on_screen) {
            self.errors += 1;
            if self.errors <= MOST_ERRORS {
                self.say("error", done.line, cause);
            }
        }
        for failure in &done.failures {
            self.say("error", done.line, failure);
            self.tally.has_failure = true;
        }
        self.warn(done.line, &done.warnings);
        for note in done.notes.iter().filter(|_| !is_text_on_stdout) {
            self.say("note", done.line, note);
        }
        if let Some((old, layout)) =
            self.retries.waiting.pop_front().zip(self.style.layout.as_ref())
        {
            self.tally.add(self.retries.replace(old, done, layout));
            return if self.retries.is_save_due() { self.save_retries() } else { Ok(()) };
        }
        self.tally.add(done.marks);
        self.write(&done.bytes)
    }

    fn save_retries(&mut self) -> Result<()> {
        let Some((file, path)) = &mut self.file else { return Ok(()) };
        let failure =
            || format!("cannot replace {}, whose earlier results are kept", path.display());
        if let Some(new) = self.retries.save(file, path).with_context(failure)? {
            *self.writer.get_mut() = Box::new(new.try_clone()?);
            *file = new;
        }
        Ok(())
    }

    pub fn warn(&mut self, line: Option<u64>, warnings: &[String]) {
        for warning in warnings {
            let has_room = self.warned.len() < MOST_WARNINGS;
            match has_room.then(|| self.warned.entry(warning.clone()).or_default()) {
                Some(1..) if warning == Reader::MAY_BE_SOLUTION => {}
                Some(count) if *count < MOST_REPEATS => {
                    *count += 1;
                    self.say("warning", line, warning);
                }
                _ => self.unshown_warnings += 1,
            }
        }
    }

    fn say(&mut self, kind: &str, line: Option<u64>, text: &str) {
        self.status.clear();
        tell_at(kind, self.input.as_deref(), line, text);
    }

    fn used(&self) -> Option<String> {
        self.paid_cluster.as_ref().map(|cluster| core_time(cluster.used().as_secs_f64()))
    }

    /// For the status line: `, 4.5 core-minutes`.
    pub fn cost(&self) -> String {
        self.used().map(|used| format!(", {used}")).unwrap_or_default()
    }

    /// To be called often while a batch runs.
    pub fn tick(&mut self) -> Result<()> {
        let (done, elapsed) = (self.tally.positions, self.status.elapsed());
        let cost = self.cost();
        self.status.show(LOG_PAUSE, || {
            bar(self.extent.share(done), done, done - self.resumed, elapsed) + &cost
        });
        if self.retries.is_save_due() {
            self.save_retries()?;
        }
        self.flush()
    }

    pub fn finish(&mut self) -> Result<ExitCode> {
        self.status.clear();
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
        if let more @ 1.. = self.unshown_warnings {
            tell(format_args!("warning: {more} more like these; a result file has them all"));
        }
        if self.retries.has_stale {
            let advice = "resume again, with more --time if the new ones said less";
            tell(format_args!("error: some results are still those of earlier flags: {advice}"));
            self.tally.has_failure = true;
        }
        if !self.style.exports.is_single {
            let mut all = counted(self.tally.positions, "position");
            all.extend((self.resumed > 0).then(|| format!(" ({} from before)", self.resumed)));
            let colon = if self.tally.positions == 0 { "" } else { ": " };
            let seconds = self.status.elapsed().as_secs_f64();
            tell(format_args!("{all} in {seconds:.2} s{colon}{}", self.tally));
        }
        self.used().inspect(|used| tell(format_args!("The workers have used {used}.")));
        if self.is_incomplete && self.may_resume() {
            bail!("interrupted: run the same command with --resume to go on");
        } else if self.is_incomplete {
            bail!("interrupted before the end of the input");
        }
        let is_bad_input = self.tally.has_bad_input() && !self.tally.has_failure;
        Ok(if is_bad_input { 2.into() } else { self.tally.status(self.is_strict) })
    }
}
