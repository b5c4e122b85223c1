//! Where tables are kept.

use std::{env, ffi::OsStr, path::PathBuf, sync::Arc};

use crate::{folder::default_folder, tables::Tables};

/// Where endgame tables are kept. A search builds those of up to four men once it has spent about
/// what building them costs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// What `DEEPMATE_TABLES` names, and else in the user's cache folder.
    #[default]
    Default,
    /// In this folder.
    Folder(PathBuf),
    /// In memory, for as long as the solver lives.
    Memory,
    /// No tables are used.
    None,
}

impl Location {
    /// As `--tables` and `DEEPMATE_TABLES` spell it: a folder, or `none`.
    pub fn named(name: impl AsRef<OsStr>) -> Location {
        match name.as_ref() {
            name if name.is_empty() => Location::Default,
            name if name == "none" => Location::None,
            name => Location::Folder(name.into()),
        }
    }

    /// What `DEEPMATE_TABLES` names, or else `fallback`.
    pub fn from_environment(fallback: Location) -> Location {
        let name = env::var_os("DEEPMATE_TABLES").filter(|name| !name.is_empty());
        name.map_or(fallback, Location::named)
    }

    /// The tables themselves. A user with no cache folder gets them in memory.
    pub fn open(&self) -> Option<Arc<Tables>> {
        let folder = match self {
            Location::Default => {
                let cache = default_folder().map_or(Location::Memory, Location::Folder);
                return Location::from_environment(cache).open();
            }
            Location::Folder(folder) => Some(folder.clone()),
            Location::Memory => None,
            Location::None => return None,
        };
        Some(Arc::new(Tables::new(folder)))
    }
}
