//! What a solver and a cluster can both be asked.

use std::{iter::Map, task::Poll, time::Duration};

use crate::{
    answer::{Answer, Progress},
    batch::Batch,
    error::Result,
    limits::Limits,
    pipeline::Stream,
    problem::{Problem, Record},
    tree::Tree,
};

/// How far [`Answers`] reads ahead.
const MOST_OPEN: usize = 4096;

/// Is called on the caller's thread about 20 times a second.
pub(crate) type Watcher<'a> = &'a mut dyn FnMut(&Progress);

/// A [`Solver`](crate::Solver) or a `Cluster`. Both take every kind of problem, and give the same
/// verdicts. Reaching a limit is no error: the answer holds what is proven so far.
///
/// ```
/// # use deepmate_api::*;
/// fn key(engine: &dyn Engine, fen: &str) -> Result<String> {
///     let answer = engine.answer(&Problem::new(fen)?, &Limits::none(), &mut |_| {})?;
///     Ok(answer.san[0].clone())
/// }
/// assert_eq!(key(&Solver::new()?, "kbK5/pp6/1P6/8/8/8/8/R7 w - -")?, "Ra6");
/// # Result::<()>::Ok(())
/// ```
pub trait Engine: Send + Sync {
    /// Answers a problem, and checks what came with it: a stated mate, a solution, a near draw.
    fn answer(&self, problem: &Problem, limits: &Limits, progress: Watcher) -> Result<Answer>;

    /// Starts on the problems of a batch, and returns at once. The limits hold for each.
    fn start(&self, batch: &Batch, limits: &Limits) -> Result<()>;

    /// The text of a proof file for the answer's mate, which has passed [`verify`](crate::verify).
    fn proof_of(&self, answer: &Answer, limits: &Limits, progress: Watcher) -> Result<String>;

    /// The composer's test, for an answer whose goal was [`AllKeys`](crate::Goal::AllKeys).
    fn tree_of(&self, answer: &Answer, limits: &Limits, progress: Watcher) -> Result<Tree>;
}

type Problems<I> = Map<I, fn(<I as Iterator>::Item) -> Result<Problem>>;

/// The answers to many problems, in their order. An error in the input takes its answer's place.
///
/// The input is read on the caller's thread, at most a few thousand problems ahead. Once cancelled,
/// it reads no more, and gives each problem that it has read the best answer so far. Dropping it
/// stops its searches.
#[must_use]
pub struct Answers<I: Iterator>(Stream<Problems<I>, Record, Result<Answer>>);

impl<I: Iterator> Answers<I> {
    /// Starts an engine on the problems. The limits hold for each.
    pub fn new(engine: &dyn Engine, problems: I, limits: &Limits) -> Result<Answers<I>>
    where
        I::Item: Into<Result<Problem>>,
    {
        let stream = Stream::new(problems.map(Into::into as fn(_) -> _), MOST_OPEN, limits);
        engine.start(&Batch(stream.pipeline.clone()), limits).map(|()| Answers(stream))
    }

    /// Like `next`, but `Pending` if the answer has not come within about `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<Answer>>> {
        self.0.poll(patience)
    }
}

impl<I: Iterator> Iterator for Answers<I> {
    type Item = Result<Answer>;

    fn next(&mut self) -> Option<Result<Answer>> {
        self.0.wait()
    }
}
