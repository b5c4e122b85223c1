//! The tables that a search reads and writes, sized together.

use super::{
    busy::Busy, intervals::IntervalTable, killers::KillerTable, memory::HashError,
    no_mates::NoMateTable, proof_numbers::ProofNumberTable,
};

pub(crate) struct Tables {
    pub intervals: IntervalTable,
    pub proof_numbers: ProofNumberTable,
    pub no_mates: NoMateTable,
    pub killers: KillerTable,
    pub busy: Busy,
}

impl Tables {
    pub fn new(bytes: usize) -> Result<Tables, HashError> {
        Ok(Tables {
            intervals: IntervalTable::new(bytes / 5 * 3)?,
            proof_numbers: ProofNumberTable::new(bytes / 5 * 2)?,
            no_mates: NoMateTable::new()?,
            killers: KillerTable::new(),
            busy: Busy::new(),
        })
    }

    pub fn clear(&mut self) {
        self.intervals.clear();
        self.proof_numbers.clear();
        self.no_mates.clear();
        self.killers = KillerTable::new();
    }
}
