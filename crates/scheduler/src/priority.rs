//! How urgent a task is.

/// The levels of a task that is needed. One of a later level may not be, and only fills time that
/// nothing else wants.
pub(crate) const DUE_LEVELS: u8 = 4;

/// The least goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(pub u8);

impl Priority {
    /// It starts a chain of round trips that other tasks will wait for.
    pub const URGENT: Priority = Priority(0);
    /// The first that is spare.
    pub const SPARE: Priority = Priority::of_level(DUE_LEVELS);

    pub const fn of_level(level: u8) -> Priority {
        Priority(level.saturating_add(1))
    }

    pub fn is_spare(self) -> bool {
        self >= Priority::SPARE
    }
}
