//! Where endgame tables are kept.

use std::{env, ffi::OsStr, path::PathBuf, sync::Arc};

use deepmate_endgames::{Material, default_folder};
use deepmate_model::{Answer, Problem, Verdict};

/// Where endgame tables are kept. A search builds those of up to four men once it has spent about
/// what building them costs.
///
/// ```
/// use deepmate::{Solver, Tables};
///
/// assert!(Solver::builder().tables(Tables::None).build().is_ok());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tables {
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

impl Tables {
    /// As `--tables` and `DEEPMATE_TABLES` spell it: a folder, or `none`.
    ///
    /// ```
    /// assert_eq!(deepmate::Tables::named("none"), deepmate::Tables::None);
    /// ```
    pub fn named(name: impl AsRef<OsStr>) -> Tables {
        match name.as_ref() {
            name if name.is_empty() => Tables::Default,
            name if name == "none" => Tables::None,
            name => Tables::Folder(name.into()),
        }
    }

    /// What `DEEPMATE_TABLES` names, or else `fallback`.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert!(Solver::builder().tables(Tables::from_environment(Tables::Memory)).build().is_ok());
    /// ```
    pub fn from_environment(fallback: Tables) -> Tables {
        env::var_os("DEEPMATE_TABLES")
            .filter(|name| !name.is_empty())
            .map_or(fallback, Tables::named)
    }

    /// A user with no cache folder gets tables in memory.
    pub(crate) fn open(&self) -> Option<Arc<deepmate_endgames::Tables>> {
        let folder = match self {
            Tables::Default => {
                let cache = default_folder().map_or(Tables::Memory, Tables::Folder);
                return Tables::from_environment(cache).open();
            }
            Tables::Folder(folder) => Some(folder.clone()),
            Tables::Memory => None,
            Tables::None => return None,
        };
        Some(Arc::new(deepmate_endgames::Tables::new(folder)))
    }
}

/// The command that builds a table of five men, if that would settle an open answer.
pub(crate) fn advice(
    solver: &deepmate_search::Solver,
    problem: &Problem,
    answer: &Answer,
) -> Option<String> {
    let is_open =
        answer.verdict == Verdict::Unknown || answer.mate().is_some() && !answer.is_shortest();
    let material =
        Material::of(problem.game.position()).filter(|material| is_open && material.men() == 5)?;
    let is_missing = !solver.endgames()?.missing(material).is_empty();
    is_missing.then(|| {
        format!("`deepmate tables build {material}` makes a table that settles this ending")
    })
}
