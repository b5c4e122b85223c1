//! The tables that a search reads and writes, sized together.

use super::{
    busy::Busy, costs::CostTable, history::HistoryTable, intervals::IntervalTable,
    killers::KillerTable, memory::HashError, no_mates::NoMateTable,
    proof_numbers::ProofNumberTable,
};

/// For each of the tables that are asked about every move: a larger one loses as much to the
/// processor's cache as it gains.
const MOST_SMALL_BYTES: usize = 4 << 20;

pub(crate) struct Tables {
    pub intervals: IntervalTable,
    pub proof_numbers: ProofNumberTable,
    pub no_mates: NoMateTable,
    pub killers: KillerTable,
    pub history: HistoryTable,
    pub costs: CostTable,
    pub busy: Busy,
}

impl Tables {
    pub fn new(bytes: usize) -> Result<Tables, HashError> {
        let small = (bytes / 32).min(MOST_SMALL_BYTES);
        let bytes = bytes - 2 * small;
        Ok(Tables {
            intervals: IntervalTable::new(bytes / 4 * 3)?,
            proof_numbers: ProofNumberTable::new(bytes / 4)?,
            no_mates: NoMateTable::new(small)?,
            killers: KillerTable::new(),
            history: HistoryTable::new(),
            costs: CostTable::new(small)?,
            busy: Busy::new(),
        })
    }

    pub fn clear(&mut self) {
        self.intervals.clear();
        self.proof_numbers.clear();
        self.no_mates.clear();
        self.costs.clear();
        self.killers = KillerTable::new();
        self.history = HistoryTable::new();
    }
}
