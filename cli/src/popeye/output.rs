//! Standard output, and the copy of it that `Protocol` asks for.

use std::{
    fs::File,
    io::{self, BufWriter, Stdout, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};

use crate::{disk, report::BadInput};

pub struct Output<'a> {
    input: &'a Path,
    is_regression: bool,
    stdout: BufWriter<Stdout>,
    protocol: Option<BufWriter<File>>,
    /// Every protocol so far, the present one last.
    paths: Vec<PathBuf>,
}

impl Output<'_> {
    pub fn new(file: Option<&Path>, is_regression: bool) -> Output<'_> {
        let (input, stdout) = (file.unwrap_or(Path::new("-")), BufWriter::new(io::stdout()));
        Output { input, is_regression, stdout, protocol: None, paths: Vec::new() }
    }

    /// As in Popeye, the file is added to, and under `-regression` begun anew.
    pub fn copy_to(&mut self, path: &Path) -> Result<()> {
        if self.paths.last().is_some_and(|last| last == path) {
            return Ok(());
        }
        disk::check_apart(Some(self.input), &[("Protocol", Some(path))])?;
        let is_anew = self.is_regression && !self.paths.iter().any(|old| old == path);
        let file =
            File::options().create(true).write(true).append(!is_anew).truncate(is_anew).open(path);
        let unwritable = || BadInput(format!("cannot write the Protocol {}", path.display()));
        self.flush()?;
        self.protocol = Some(BufWriter::new(file.with_context(unwritable)?));
        self.paths.push(path.into());
        Ok(())
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.protocol.iter_mut().try_for_each(|file| file.write_all(bytes))?;
        self.stdout.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.protocol.iter_mut().try_for_each(Write::flush)?;
        self.stdout.flush()
    }
}
