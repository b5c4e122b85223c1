//! Problems that an engine takes one after another, and the way of their answers.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use crate::{
    answer::Answer,
    error::Result,
    pipeline::{Delivery, Lanes, Pipeline},
    problem::Record,
};

/// Problems that are read, solved and put into their final form on an engine's own threads, and
/// delivered in order. It is the quickest way through a large file, and its input may block.
/// Dropping it stops its searches.
///
/// ```
/// # use deepmate_api::*;
/// # use std::{ops::ControlFlow, time::Duration};
/// let mut reader = Reader::new("8/5P1k/5K2/8/8/8/8/8 w - -".as_bytes(), &Options::new())?;
/// let records = std::iter::from_fn(move || reader.next_record()?.ok());
/// let batch = Batch::new(records, |answer| {
///     let text = answer.map_or_else(|error| error.to_string(), |answer| answer.to_json());
///     move || ControlFlow::Continue(println!("{text}"))
/// });
/// Solver::new()?.start(&batch, &Limits::none())?;
/// assert!(batch.wait(Duration::MAX));
/// # Result::<()>::Ok(())
/// ```
pub struct Batch(pub(crate) Arc<Pipeline<Record, Result<Answer>>>);

impl Batch {
    /// `finish` gets each answer, or the error in its place, on the thread that has it. What it
    /// returns is called in the order of the records, and ends the batch if it breaks.
    pub fn new<Deliver: FnOnce() -> ControlFlow<()> + Send + 'static>(
        records: impl Iterator<Item = Record> + Send + 'static,
        finish: impl Fn(Result<Answer>) -> Deliver + Send + Sync + 'static,
    ) -> Batch {
        let most_at_once = records.size_hint().1.unwrap_or(usize::MAX);
        let delivery = move |answer| Box::new(finish(answer)) as Delivery;
        Batch(Pipeline::new(records, most_at_once, delivery).into())
    }

    /// Waits up to `patience`, and returns whether the batch has ended.
    pub fn wait(&self, patience: Duration) -> bool {
        self.0.wait(patience)
    }

    /// Whether every record that was read has been delivered.
    pub fn is_idle(&self) -> bool {
        self.0.is_idle()
    }
}

/// Gives a lane's answer, which weighs by its moves.
pub(crate) fn give(lanes: &Lanes<Record, Result<Answer>>, number: usize, answer: Result<Answer>) {
    let analysis = answer.as_ref().ok().and_then(|answer| answer.found.analysis.as_ref());
    let weight = 1 + analysis.map_or(0, |analysis| analysis.size() / 16);
    lanes.give(number, answer, weight);
}
