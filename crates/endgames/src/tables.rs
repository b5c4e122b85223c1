//! All the tables of a process: it finds, probes and builds them.

use std::{
    mem,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use deepmate_board::{Color, Position};

use crate::{
    en_passant::exact_code,
    entry::Entry,
    file::{BLOCK_BYTES, Fault, TableFile},
    folder, generator,
    material::{LISTS, MOST_MEN, Material, fits_a_table},
    progress::{BuildError, BuildProgress, Callback, Meter},
    table::{Allowance, Table},
    value::{Code, DRAW, Value},
};

/// How much of the five-man tables stays in memory, unpacked. All smaller ones have under 256 MB.
const CACHE_BYTES: usize = 1 << 30;
const WAITING_POLL: Duration = Duration::from_millis(1);

pub struct Tables {
    folder: Option<PathBuf>,
    slots: Box<[Slot]>,
    allowance: Allowance,
    /// Held by the one caller that builds.
    builder: Mutex<()>,
    notes: Mutex<Vec<String>>,
    cannot_save: AtomicBool,
    /// Spares a run that needs no table the walk over all slots after each problem.
    has_any: AtomicBool,
}

#[derive(Default)]
struct Slot {
    first: OnceLock<Box<Version>>,
    /// Whether a probe has looked for the file.
    looked: AtomicBool,
    /// Whether a note has said that the file is unusable.
    noted: AtomicBool,
}

/// A damaged table is followed by its replacement, not freed, since probes take no lock.
struct Version {
    table: Table,
    next: OnceLock<Box<Version>>,
}

impl Slot {
    #[inline(always)]
    fn intact(&self) -> Option<&Table> {
        let mut version = self.first.get()?;
        while version.table.file.is_damaged() {
            version = version.next.get()?;
        }
        Some(&version.table)
    }

    fn append(&self, table: Table) {
        let (mut link, mut version) =
            (&self.first, Box::new(Version { table, next: OnceLock::new() }));
        while let Err(refused) = link.set(version) {
            (link, version) = (&link.wait().next, refused);
        }
    }
}

impl Tables {
    /// Keeps tables in a folder, or in memory alone. This touches no file.
    pub fn new(folder: Option<PathBuf>) -> Tables {
        Tables {
            folder,
            slots: (0..LISTS).map(|_| Slot::default()).collect(),
            allowance: Arc::new((CACHE_BYTES / BLOCK_BYTES).into()),
            builder: Mutex::default(),
            notes: Mutex::default(),
            cannot_save: false.into(),
            has_any: false.into(),
        }
    }

    /// Sets how much of the five-man tables may stay in memory. Beyond it, each probe reads the file.
    #[must_use]
    pub fn with_cache(self, bytes: usize) -> Tables {
        self.allowance.store(bytes / BLOCK_BYTES, Ordering::Relaxed);
        self
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The exact value, or `None` if the position has castling rights or no intact table.
    #[inline]
    pub fn probe(&self, position: &Position) -> Option<Value> {
        let may_castle = position.may_castle(Color::White) || position.may_castle(Color::Black);
        if !fits_a_table(position) || may_castle {
            return None;
        }
        exact_code(position, |position| self.stored(position)).map(Value::from_code)
    }

    fn stored(&self, position: &Position) -> Option<Code> {
        let entry = Entry::of(position);
        let slot = &self.slots[entry.material.number()];
        let table = match slot.intact() {
            Some(table) => table,
            None if entry.material == Material::KINGS => return Some(DRAW),
            // Another thread may have opened the file since the first look.
            None if slot.looked.load(Ordering::Acquire) => slot.intact()?,
            None => self.find(entry.material)?,
        };
        table.code(&entry)
    }

    /// An intact table. Unless one was open before, this looks for the file again.
    #[cold]
    pub(crate) fn find(&self, material: Material) -> Option<&Table> {
        let slot = &self.slots[material.number()];
        if slot.first.get().is_none() {
            match self.folder().and_then(|folder| folder::open(folder, material)) {
                Some(Ok(file)) => {
                    slot.first.get_or_init(|| {
                        Box::new(Version { table: self.table(file), next: OnceLock::new() })
                    });
                }
                Some(Err(fault)) => self.note_fault(material, &fault),
                None => {}
            }
            slot.looked.store(true, Ordering::Release);
        }
        slot.intact()
    }

    fn table(&self, file: TableFile) -> Table {
        self.has_any.store(true, Ordering::Relaxed);
        let is_large = file.layout.material.men() == MOST_MEN;
        Table::new(Arc::new(file), is_large.then(|| self.allowance.clone()))
    }

    /// Which of a table and its sub-tables are still to build, in build order. It looks again for
    /// files that probes have missed, so it is not for the hot path.
    pub fn missing(&self, material: Material) -> Vec<Material> {
        let mut tables = material.with_descendants();
        tables.retain(|&material| self.find(material).is_none());
        tables
    }

    /// Reads the files of a table and its sub-tables through, so that damage counts as missing now
    /// and not when a probe meets it.
    pub fn verify(&self, material: Material) {
        for table in material.with_descendants().into_iter().filter_map(|each| self.find(each)) {
            table.file.verify();
        }
    }

    /// Builds all that is [missing](Tables::missing). Any thread may call `progress`, and one does
    /// about every millisecond. When it breaks, the finished tables are kept.
    /// Of several callers one builds a table at a time, while the others wait and poll.
    pub fn build(
        &self,
        material: Material,
        threads: usize,
        progress: &(dyn Fn(BuildProgress) -> ControlFlow<()> + Sync),
    ) -> Result<(), BuildError> {
        let cost = |tables: &[Material]| -> f64 {
            tables.iter().map(|table| table.build_cost().as_secs_f64()).sum()
        };
        let (mut pool, mut built, mut share) = (None, Vec::new(), 0.0);
        // Each round asks again: another process may have built a table, or a file proved damaged.
        while let missing @ [next, ..] = &self.missing(material)[..] {
            let end = share + (1.0 - share) * cost(&[*next]) / cost(missing);
            let _builder =
                self.wait_to_build(progress, BuildProgress { material: *next, share })?;
            if self.find(*next).is_none() {
                if built.contains(next) {
                    return Err(BuildError::Unreadable(*next));
                }
                // WebAssembly has no threads, and there rayon works on the caller's.
                if pool.is_none() && !cfg!(target_family = "wasm") {
                    pool =
                        Some(rayon::ThreadPoolBuilder::new().num_threads(threads.max(1)).build()?);
                }
                let meter = Meter::new(progress, *next, share..end);
                let build = || self.build_one(*next, &meter);
                match pool.as_ref().map_or_else(build, |pool| pool.install(build)) {
                    Ok(()) => built.push(*next),
                    Err(BuildError::Unreadable(sub_table)) if sub_table != *next => continue,
                    Err(error) => return Err(error),
                }
            }
            share = end;
        }
        Ok(())
    }

    fn wait_to_build(
        &self,
        callback: Callback,
        progress: BuildProgress,
    ) -> Result<MutexGuard<'_, ()>, BuildError> {
        while callback(progress).is_continue() {
            match self.builder.try_lock() {
                Ok(guard) => return Ok(guard),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => thread::sleep(WAITING_POLL),
            }
        }
        Err(BuildError::Stopped)
    }

    fn build_one(&self, material: Material, meter: &Meter) -> Result<(), BuildError> {
        let slot = &self.slots[material.number()];
        if slot.first.get().is_some() {
            self.note_fault(material, &Fault::Damaged);
        }
        let file_of = |sub_table: Material| match self.find(sub_table) {
            Some(table) => Ok(table.file.clone()),
            None => Err(BuildError::Unreadable(sub_table)),
        };
        let sub_tables: Vec<_> =
            material.successors().into_iter().map(file_of).collect::<Result<_, _>>()?;
        let bytes = generator::generate(material, &sub_tables, meter)?;
        let file = match self.save(material, &bytes, meter)? {
            Some(file) => file,
            None => {
                TableFile::new(material, bytes).map_err(|_| BuildError::Unreadable(material))?
            }
        };
        slot.append(self.table(file));
        Ok(())
    }

    fn save(
        &self,
        material: Material,
        bytes: &[u8],
        meter: &Meter,
    ) -> Result<Option<TableFile>, BuildError> {
        let Some(folder) = self.folder() else { return Ok(None) };
        let saved = folder::save(folder, material, bytes, meter)?;
        if let Err(error) = &saved
            && !self.cannot_save.swap(true, Ordering::Relaxed)
        {
            let folder = folder.display();
            self.note(format!("cannot save endgame tables in {folder} ({error}): using memory"));
        }
        Ok(saved.ok().and_then(|file| TableFile::open(material, file).ok()))
    }

    /// Whether the folder has refused a table, which then is in memory alone.
    pub fn has_failed_to_save(&self) -> bool {
        self.cannot_save.load(Ordering::Relaxed)
    }

    fn note_fault(&self, material: Material, fault: &Fault) {
        if let Some(folder) = self.folder()
            && !self.slots[material.number()].noted.swap(true, Ordering::Relaxed)
        {
            let path = folder::path(folder, material);
            self.note(format!("{} {fault}: it is ignored until it is built again", path.display()));
        }
    }

    fn note(&self, note: String) {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner).push(note);
    }

    /// What the user should hear of, each thing once: an unusable file, or a folder that takes none.
    pub fn take_notes(&self) -> Vec<String> {
        let slots = if self.has_any.load(Ordering::Relaxed) { &self.slots[..] } else { &[] };
        for version in slots.iter().filter_map(|slot| slot.first.get()) {
            if version.table.file.is_damaged() {
                self.note_fault(version.table.file.layout.material, &Fault::Damaged);
            }
        }
        mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
