//! A checkpoint's search on a cluster: it goes up with the job, and comes back with the answer.

use std::cmp::Reverse;

use deepmate_formats::read;
use deepmate_model::{self as model, SOLVER_VERSION, Verdict};
use deepmate_proto::{
    answer::answer_to,
    bounds::{bounds_from, bounds_to},
    pb,
    reports::{strategy_from, strategy_to},
};

use super::{Checkpoint, earlier};
use crate::{
    answer::{Answer, Progress},
    cluster::Cluster,
    error::{Error, ErrorKind, Result},
    limits::Limits,
    threads::on_own_stack,
};

/// These two fit into one request.
const MOST_PROOF_BYTES: usize = 8 << 20;
const MOST_BOUNDS: usize = 300_000;

impl Checkpoint<'_> {
    /// Like [`Checkpoint::solve`], but the cluster searches, and `save` is called only at the end.
    pub fn solve_on(
        mut self,
        cluster: &Cluster,
        limits: &Limits,
        mut save: impl FnMut(&[u8]),
        mut progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let start = on_own_stack(|| self.message())??;
        let progress = |now: &Progress| {
            self.pace.set_load(now.pace.load());
            self.pace.update(now.nodes, now.elapsed, now.best.as_ref().map(|it| it.found.interval));
            progress(now);
        };
        let mut answer = cluster.solve_from(Some(start), &self.problem, limits, progress)?;
        if let Err(error) = on_own_stack(|| self.fetch(cluster, &answer)).flatten() {
            answer.warnings.push(format!("the checkpoint has only a part of the search: {error}"));
        }
        self.pace.update(answer.nodes, answer.elapsed, Some(answer.found.interval));
        save(&on_own_stack(|| self.bytes(Some(&answer.found), answer.elapsed))?);
        Ok(answer)
    }

    /// A coordinator takes no mate without its proof.
    fn message(&self) -> Result<pb::Checkpoint> {
        let (asked, is_mated) = (self.problem.asked(), self.contents.is_mated);
        let proof = self.contents.proof.clone().filter(|it| it.packed.len() <= MOST_PROOF_BYTES);
        let strategy =
            strategy_from(&proof.clone().unwrap_or_default()).map_err(Error::bad_input)?;
        let line = earlier::longest_line(&asked.root(asked.mover() ^ is_mated), &strategy);
        let at_least = self.contents.at_least.try_into().map_err(Error::bad_input)?;
        let known = earlier::answer(asked, is_mated, at_least, line.unwrap_or_default());
        let known = known.map(|known| model::Answer {
            analysis: self.test.clone().filter(|_| known.begins_backward_test(asked)),
            ..known
        });
        let mut bounds = Vec::from_iter(self.bounds.values().copied());
        bounds.sort_unstable_by_key(|bound| (Reverse(bound.work), bound.interval.at_least));
        bounds.truncate(MOST_BOUNDS);
        Ok(pb::Checkpoint {
            solver_version: SOLVER_VERSION,
            answer: known.map(|known| answer_to(asked, &known)),
            proof,
            bounds: Some(bounds_to(&bounds)),
        })
    }

    /// Takes in the answer, its mate's proof and the entries that the workers have shared.
    fn fetch(&mut self, cluster: &Cluster, answer: &Answer) -> Result<()> {
        let is_shorter = answer.mate.is_some_and(|mate| mate < self.mate);
        // This keeps the solver from looking for the proof.
        self.mate = 0;
        self.take_answer(&answer.found);
        let (asked, is_mated) = (self.problem.asked(), answer.verdict == Verdict::Mated);
        let is_news = is_shorter && is_mated == self.contents.is_mated;
        if let Some((job, index)) = answer.place.filter(|_| is_news) {
            let root = asked.root(answer.found.attacker(asked));
            // A proof may be too large for the coordinator.
            let strategy = cluster.proof(job, index).ok().and_then(|it| read::strategy(&root, &it));
            self.contents.proof = strategy.as_ref().map(strategy_to).or(self.contents.proof.take());
        }
        let bounds = bounds_from(&cluster.shared_bounds()?).map_err(Error::bad_input)?;
        self.add(bounds).map_err(|cause| Error::new(ErrorKind::Cluster, cause))
    }
}
