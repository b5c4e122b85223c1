//! The folder of table files, which processes may share.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    file::{Fault, TableFile},
    material::Material,
    progress::{BuildError, Meter},
};

const EXTENSION: &str = ".dtm";
const TEMPORARY_PREFIX: &str = ".deepmate-table-";
/// A temporary file that nobody has written to for so long is a killed process's.
const ABANDONED: Duration = Duration::from_secs(3600);
/// What is written between two polls.
const WRITE_BYTES: usize = 1 << 20;

/// `deepmate/tables` in the user's cache folder.
pub fn default_folder() -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("deepmate").join("tables"))
}

pub(crate) fn path(folder: &Path, material: Material) -> PathBuf {
    folder.join(format!("{material}{EXTENSION}"))
}

/// `None` if there is no such file.
pub(crate) fn open(folder: &Path, material: Material) -> Option<Result<TableFile, Fault>> {
    let path = path(folder, material);
    let is_table = material != Material::KINGS && path.is_file();
    is_table.then(|| TableFile::open(material, File::open(path)?))
}

/// Writes under another name first, so that no process ever opens half a table.
/// The inner error is the disk's.
pub(crate) fn save(
    folder: &Path,
    material: Material,
    bytes: &[u8],
    meter: &Meter,
) -> Result<io::Result<File>, BuildError> {
    let mut builder = tempfile::Builder::new();
    // The umask decides who else may read it, as for any other file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = fs::create_dir_all(folder).and_then(|()| {
        remove_abandoned(folder);
        builder.prefix(TEMPORARY_PREFIX).tempfile_in(folder)
    });
    for part in bytes.chunks(WRITE_BYTES) {
        meter.poll()?;
        file = file.and_then(|mut file| file.as_file_mut().write_all(part).map(|()| file));
    }
    Ok(file.and_then(|file| Ok(file.persist(path(folder, material))?)))
}

fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && age().is_some_and(|age| age > ABANDONED)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub struct Listed {
    pub material: Material,
    pub bytes: u64,
    /// What is wrong with the header or the index, to follow the file's name in a sentence.
    pub fault: Option<String>,
}

/// The tables in a folder, in build order. A folder that does not exist has none.
pub fn list(folder: &Path) -> io::Result<Vec<Listed>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let describe = |found: PathBuf| {
        let material = found.file_name()?.to_str()?.strip_suffix(EXTENSION)?.parse().ok()?;
        (found == path(folder, material)).then_some(())?;
        let fault = open(folder, material)?.err().map(|fault| fault.to_string());
        Some(Listed { material, bytes: found.metadata().ok()?.len(), fault })
    };
    let mut tables: Vec<_> = entries.iter().filter_map(|entry| describe(entry.path())).collect();
    tables.sort_unstable_by_key(|table| table.material.build_order());
    Ok(tables)
}

/// Deletes a material's file, and says whether there was one.
pub fn remove(folder: &Path, material: Material) -> io::Result<bool> {
    let path = path(folder, material);
    if path.is_file() { fs::remove_file(path).map(|()| true) } else { Ok(false) }
}
