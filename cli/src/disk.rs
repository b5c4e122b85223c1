//! Writing files so that no other run, no other flag and no kill can spoil them.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use tempfile::{Builder, TempPath};

use crate::report::{BadInput, tell};

const MOST_LINKS: usize = 40;

/// Opens or makes a file, and keeps other runs out of it. A pipe or a device is only opened.
pub fn open_locked(path: &Path) -> Result<File> {
    let name = path.display();
    loop {
        // On Windows a handle that only appends can neither lock nor shorten.
        let mut options = File::options();
        let file =
            options.read(!is_stream(path)).write(true).create(true).truncate(false).open(path);
        let file = file.with_context(|| format!("cannot write to {name}"))?;
        if !file.metadata()?.is_file() {
            return Ok(file);
        }
        match file.try_lock() {
            // Its last holder may have replaced it since it was opened.
            Ok(()) if Handle::from_file(file.try_clone()?)? != Handle::from_path(path)? => continue,
            Ok(()) => remove_drafts(path),
            Err(TryLockError::WouldBlock) => bail!("another process is writing to {name}"),
            // A file system that has no locks is no reason to refuse.
            Err(TryLockError::Error(cause)) => {
                tell(format_args!("warning: cannot lock {name} against a second run: {cause}"));
            }
        }
        return Ok(file);
    }
}

/// Puts a new file in the place of the old one, whole or not at all, and returns it locked.
pub fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<File> {
    // A symbolic link stays a link.
    let path = resolved(path);
    let (folder, prefix) = (path.parent().ok_or(io::ErrorKind::IsADirectory)?, draft_prefix(&path));
    let mut names = Builder::new();
    let names = names.prefix(&prefix);
    let (file, name) = match unnamed::create(folder) {
        Ok(file) => (file, None),
        Err(_) => {
            let (file, name) = names.make_in(folder, |name| File::create_new(name))?.into_parts();
            (file, Some(name))
        }
    };
    // Any trouble with locks was told when the old file was opened.
    let _ = file.try_lock();
    if let Ok(old) = fs::metadata(&path) {
        file.set_permissions(old.permissions())?;
    }
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    write(&mut writer)?;
    let file = writer.into_inner()?;
    file.sync_all()?;
    let name: TempPath = match name {
        Some(name) => name,
        None => names.make_in(folder, |name| unnamed::link(&file, name))?.into_temp_path(),
    };
    // tempfile's `persist` cannot replace an open file on Windows.
    fs::rename(&name, &path).map(|()| file)
}

/// A file that gets its name only when it is whole, so that a kill leaves nothing behind.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::*;

    const OPEN_FILES: &str = "/proc/self/fd";

    pub fn create(folder: &Path) -> io::Result<File> {
        fs::metadata(OPEN_FILES)?;
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from(0o666))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let open = format!("{OPEN_FILES}/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, open, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::*;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Short, whatever the length of the file's own name.
fn draft_prefix(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    format!(".deepmate-{:08x}-", crc32fast::hash(name))
}

/// Removes what a killed run has left of a file that is now locked.
fn remove_drafts(path: &Path) {
    let path = resolved(path);
    let (prefix, entries) = (draft_prefix(&path), path.parent().map(fs::read_dir));
    for entry in entries.into_iter().flatten().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// A pipe or a device is written to, never replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir())
}

/// The one name of a file that need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or(path.into());
    for _ in 0..MOST_LINKS {
        let Some((folder, target)) = path.parent().zip(fs::read_link(&path).ok()) else { break };
        path = folder.join(target);
    }
    let folder = path.parent().and_then(|folder| fs::canonicalize(folder).ok());
    folder.zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name))
}

fn is_same(one: &Path, other: &Path) -> bool {
    resolved(one) == resolved(other) || same_file::is_same_file(one, other).unwrap_or(false)
}

/// Refuses to write to the input, which is `-` for stdin, or twice to one file. Each target comes
/// with its flag.
pub fn check_apart(input: Option<&Path>, targets: &[(&str, Option<&Path>)]) -> Result<()> {
    let files = targets.iter().filter_map(|&(flag, path)| Some((flag, path?)));
    let files: Vec<_> = files.filter(|(_, path)| !is_stream(path)).collect();
    for (index, &(flag, path)) in files.iter().enumerate() {
        let refusal = |use_: &str| {
            BadInput(format!("{} is {use_}: give {flag} another name", path.display()))
        };
        let is_open_as = |handle: io::Result<Handle>| {
            handle.is_ok_and(|handle| Handle::from_path(path).is_ok_and(|file| file == handle))
        };
        let is_input = input.is_some_and(|input| match input == "-" {
            true => is_open_as(Handle::stdin()),
            false => !is_stream(input) && is_same(input, path),
        });
        ensure!(!is_input, refusal("the input"));
        // With --output, nothing else goes to stdout.
        let has_output = files.iter().any(|&(flag, _)| flag == "--output");
        ensure!(has_output || !is_open_as(Handle::stdout()), refusal("where the output goes"));
        for &(other_flag, other) in files[..index].iter().filter(|(_, other)| !other.is_dir()) {
            ensure!(!is_same(other, path), refusal(&format!("named twice, also by {other_flag}")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_run_removes_a_draft_of_its_own_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let [path, other] = ["search", "other"].map(|name| folder.path().join(name));
        let drafts = [&path, &other].map(|path| folder.path().join(draft_prefix(path) + "abcdef"));
        drafts.iter().for_each(|draft| fs::write(draft, "half").unwrap());
        open_locked(&path).unwrap();
        assert_eq!(drafts.map(|draft| draft.exists()), [false, true]);
    }
}
