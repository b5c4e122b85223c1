//! Where a proof or an export goes, and how it gets there whole or not at all.

use std::{
    fmt::Display,
    fs::{self, File},
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use deepmate_api::Problem;

use crate::{
    disk::{self, is_stream},
    report::BadInput,
};

/// A kind of file that is written beside an answer.
pub struct FileKind {
    pub flag: &'static str,
    pub label: &'static str,
    pub extension: &'static str,
    /// Stands near the start of every such file. No other file is replaced.
    pub mark: &'static str,
}

const HEAD_BYTES: u64 = 2048;

impl FileKind {
    /// Makes the directory if one is needed, and tries whether a file can be made.
    pub fn prepare(&self, path: &Path, is_single: bool) -> Result<()> {
        let problem = || BadInput(format!("cannot write {} {}", self.flag, path.display()));
        let directory = if is_directory(path, is_single) {
            let is_file = path.exists() && !path.is_dir();
            ensure!(!is_file, BadInput(format!("{}: many positions need a directory", problem())));
            fs::create_dir_all(path).with_context(problem)?;
            path
        } else if is_stream(path) {
            return Ok(());
        } else {
            self.check_replaceable(path).with_context(problem)?;
            path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."))
        };
        tempfile::tempfile_in(directory).map(drop).with_context(problem)
    }

    /// The file of one position.
    pub fn file(&self, path: &Path, problem: &Problem, is_single: bool) -> PathBuf {
        if !is_directory(path, is_single) {
            return path.into();
        }
        // The hash keeps apart the positions of different inputs that share a line number.
        let (line, hash) = (problem.line().unwrap_or(0), problem.fingerprint());
        path.join(format!("{line:06}-{hash:08x}.{}", self.extension))
    }

    pub fn write(&self, path: &Path, text: &dyn Display) -> Result<()> {
        self.replace(path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    fn replace(&self, path: &Path, text: &dyn Display) -> Result<()> {
        if is_stream(path) {
            let stream =
                |mut file: BufWriter<File>| write!(file, "{text}").and_then(|()| file.flush());
            return match File::create(path).map(BufWriter::new).and_then(stream) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
                result => Ok(result?),
            };
        }
        self.check_replaceable(path)?;
        disk::replace(path, |file| write!(file, "{text}"))?;
        Ok(())
    }

    fn check_replaceable(&self, path: &Path) -> Result<()> {
        let head = match head(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            head => head?,
        };
        let is_ours = head.is_empty() || head.contains(self.mark);
        ensure!(is_ours, "the file exists and {} did not write it: choose another name", self.flag);
        Ok(())
    }
}

/// The start of a file.
pub fn head(path: &Path) -> io::Result<String> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

pub fn is_directory(path: &Path, is_single: bool) -> bool {
    !is_single || path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}
