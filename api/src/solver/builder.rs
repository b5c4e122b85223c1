//! A solver's threads and memory.

use std::{sync::Arc, thread};

use deepmate_endgames::Location as Tables;
use deepmate_search::{HashError, MAX_THREADS};
use derive_setters::Setters;

use super::{Solver, search::Search};
use crate::{
    error::{Error, ErrorKind, Result},
    memory::{self, LIMIT_MB},
};

/// What a search thread may touch of its stack and heap.
const THREAD_KB: usize = 512;
/// The memory of threads beyond this many comes out of the hash, and may take half of it.
const FREE_THREADS: usize = 32;

/// The threads, memory and endgame tables of a [`Solver`].
///
/// ```
/// # use deepmate_api as deepmate;
/// let solver = deepmate::Solver::builder().threads(2).hash_mb(64).build()?;
/// assert_eq!(solver.threads(), 2);
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Setters)]
#[must_use]
pub struct SolverBuilder {
    /// From 1 to 1024. The default is all cores.
    #[setters(into)]
    threads: Option<usize>,
    /// Memory for the search's tables, which easy problems never touch. The default is 256, or
    /// half of a cgroup's memory limit if that is less. More than fits that limit is refused.
    hash_mb: usize,
    /// Where endgame tables are kept.
    tables: Tables,
}

impl Default for SolverBuilder {
    fn default() -> SolverBuilder {
        SolverBuilder { threads: None, hash_mb: Self::default_hash_mb(), tables: Tables::Default }
    }
}

impl SolverBuilder {
    /// Reserves the memory.
    pub fn build(self) -> Result<Solver> {
        if let Some(threads) = self.threads.filter(|threads| !(1..=MAX_THREADS).contains(threads)) {
            let cause = format!("threads is {threads}, but must be from 1 to {MAX_THREADS}");
            return Err(Error::bad_input(cause));
        }
        let (threads, tables) = (self.thread_count(), self.tables.open());
        let capacity = Capacity { threads, hash_mb: self.hash_mb, tables };
        let search = capacity.search(1)?;
        SolverBuilder::check_hash_mb(self.hash_mb)?;
        Ok(Solver { search, capacity })
    }

    /// The threads that the solver will have. Each beyond 32 takes memory out of the hash.
    pub fn thread_count(&self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        let affordable = (self.hash_mb / 2).saturating_mul(1024) / THREAD_KB;
        self.threads.unwrap_or_else(cores).min(FREE_THREADS + affordable)
    }

    /// What [`SolverBuilder::hash_mb`] is by default.
    pub fn default_hash_mb() -> usize {
        memory::default_within(*LIMIT_MB)
    }

    /// What a worker with so many threads takes by default: 512 MB for each, up to half of the free
    /// memory. Where the system does not say what is free, it is 256 MB in all.
    pub fn worker_hash_mb(threads: usize) -> usize {
        memory::worker_within(threads, memory::free_mb()).min(deepmate_search::MAX_HASH_MB)
    }

    /// The same size, unless it does not fit the memory limit of this process's cgroup.
    pub fn check_hash_mb(hash_mb: usize) -> Result<usize> {
        memory::check_within(hash_mb, *LIMIT_MB).map_err(|it| Error::new(ErrorKind::Resources, it))
    }
}

/// What searches are made of.
pub(crate) struct Capacity {
    pub threads: usize,
    pub hash_mb: usize,
    pub tables: Option<Arc<deepmate_endgames::Tables>>,
}

impl Capacity {
    /// A search for this many callers at once, which share the threads out.
    pub fn search(&self, callers: usize) -> Result<Search> {
        let (threads, for_threads) =
            (self.threads / callers, self.threads.saturating_sub(FREE_THREADS) * THREAD_KB / 1024);
        let hash_mb = self.hash_mb - for_threads;
        let mates = deepmate_search::Solver::with_endgames(hash_mb, threads, self.tables.clone());
        let mates = mates.map_err(|error| match error {
            HashError::OutOfRange(_) => Error::bad_input(error),
            HashError::Refused(_) => Error::new(ErrorKind::Resources, error),
        })?;
        Ok(Search { mates, threads, share_mb: (hash_mb / callers).max(1) })
    }
}
