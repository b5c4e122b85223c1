//! How urgent a task is.

/// The ranks that [`Priority::Due`] has on the wire.
pub(crate) const DUE_LEVELS: u8 = 4;

/// From this rank on, a task is spare.
pub const SPARE_RANK: u8 = 1 + DUE_LEVELS;

/// The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Priority {
    /// It starts a chain of round trips that other tasks will wait for.
    Urgent,
    /// It is needed; the higher the level, the later.
    Due(u8),
    /// It may not be needed, and only fills time that nothing else wants.
    Spare(u8),
}

impl Priority {
    /// The first levels are due, and the others spare.
    pub fn of_level(level: u8) -> Priority {
        level.checked_sub(DUE_LEVELS).map_or(Priority::Due(level), Priority::Spare)
    }

    pub fn is_spare(self) -> bool {
        matches!(self, Priority::Spare(_))
    }

    /// What a worker is told.
    pub fn rank(self) -> u8 {
        match self {
            Priority::Urgent => 0,
            Priority::Due(level) => 1 + level,
            Priority::Spare(level) => SPARE_RANK.saturating_add(level),
        }
    }
}
