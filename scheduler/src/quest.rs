//! Closing the interval of one vertex, with the work shared between the prover and the finder.

use deepmate_model::{
    Contradiction, Distance, Interval,
    effort::{FORTRESS_DEPTH, provers_share},
};

use crate::{
    agenda::{Agenda, Want},
    crew::Appetite,
    find::{FinderWalk, LATE_RANK, Means},
    graph::{Graph, VertexId},
    message::{Kind, WorkerId},
    prove::{Growth, ProverWalk, SPARE_RANK},
    settings::{LONGEST_TURN, Settings},
};

/// A survey is repeated, larger, when the other searches have had this many times its work.
const SURVEY_SHARE: u64 = 16;

#[derive(Default)]
struct Lane {
    agenda: Agenda,
    /// The work done, and the estimates of the tasks that are out.
    charged: u64,
}

pub(crate) struct Quest {
    pub root: VertexId,
    /// No longer mate matters.
    horizon: Distance,
    prover: Lane,
    finder: Lane,
    pub proof_number: u64,
    provers_share: f64,
    /// The prover's, by the last plan.
    work_left: f64,
    survey: Option<Want>,
    surveyed: u64,
}

/// What a walk needs to know of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub settings: &'a Settings,
    pub threads: usize,
    /// A worker's threads, as far as they fall to this position; 0 if it takes no tasks.
    pub threads_of: &'a dyn Fn(WorkerId) -> f64,
    pub growth: Growth,
    pub is_out: &'a dyn Fn(VertexId, Kind) -> bool,
}

impl Quest {
    pub fn new(root: VertexId, horizon: Distance) -> Quest {
        let (prover, finder) = Default::default();
        Quest {
            root,
            horizon,
            prover,
            finder,
            proof_number: u64::MAX / 2,
            provers_share: 1.0,
            work_left: 0.0,
            survey: None,
            surveyed: 0,
        }
    }

    pub fn is_open(&self, graph: &Graph) -> bool {
        let known = graph[self.root].interval;
        !known.is_exact() && known.at_least <= self.horizon
    }

    pub fn has_mate(&self, graph: &Graph) -> bool {
        graph[self.root].interval.at_most <= self.horizon
    }

    pub fn charged(&self) -> u64 {
        self.prover.charged.saturating_add(self.finder.charged)
    }

    /// Replaces an estimate by what the task took.
    pub fn charge(&mut self, kind: Kind, estimate: u64, work: u64) {
        let charged = match kind {
            Kind::Find => &mut self.finder.charged,
            Kind::Survey => &mut self.surveyed,
            _ => &mut self.prover.charged,
        };
        *charged = charged.saturating_sub(estimate).saturating_add(work);
    }

    pub fn is_starved(&self) -> bool {
        !self.prover.agenda.has_any(SPARE_RANK)
            || self.provers_share < 1.0 && !self.finder.agenda.has_any(LATE_RANK)
    }

    /// Makes new agendas, and returns every task that is of use, those that are out included.
    pub fn plan(
        &mut self,
        graph: &mut Graph,
        outlook: Outlook,
    ) -> Result<Vec<Want>, Contradiction> {
        let Outlook { settings, threads, threads_of, growth, is_out } = outlook;
        let (root, root_only) = (self.root, settings.root_only);
        let at_most = graph[root].interval.at_most;
        let reach = self.horizon.min(at_most.saturating_sub(1));
        let grain = settings.provers_grain(self.prover.charged, self.work_left as u64, threads);
        let is_proving = &|vertex| is_out(vertex, Kind::Prove);
        for (vertex, thief) in self.prover.agenda.take_stolen() {
            graph[vertex].effort.home = Some(thief);
        }
        let mut wants = ProverWalk { graph, root, grain, growth, root_only, is_out: is_proving }
            .wants(reach)?;
        self.work_left = growth.work_left(&wants);
        let means = Means {
            threads,
            threads_of,
            grain: settings.grain(self.finder.charged, threads).min(LONGEST_TURN),
            root_only,
        };
        let mut walk = FinderWalk::new(graph);
        let finds = if settings.prover_only { Vec::new() } else { walk.wants(root, reach, means)? };
        if self.finder.charged > 0 {
            self.proof_number = walk.proof_number(root, reach);
        }
        let forecast = self.prover.charged as f64 + self.work_left;
        let share = provers_share(forecast, self.charged(), graph[root].interval);
        self.provers_share = if finds.is_empty() { 1.0 } else { share as f64 / 100.0 };
        let waiting = |wants: &[Want]| {
            wants.iter().filter(|want| !is_out(want.vertex, want.kind)).copied().collect()
        };
        (self.prover.agenda, self.finder.agenda) = (waiting(&wants), waiting(&finds));
        let survey = self.survey(graph[root].interval, reach, outlook);
        self.survey = survey.filter(|_| !is_out(root, Kind::Survey));
        wants.extend(finds.into_iter().chain(survey));
        Ok(wants)
    }

    /// The next task. A search gets more than its share only if the worker is idle.
    pub fn take(&mut self, worker: WorkerId, appetite: Appetite) -> Option<Want> {
        let is_idle = appetite == Appetite::Idle;
        let is_provers_turn =
            self.prover.charged as f64 <= self.charged() as f64 * self.provers_share;
        let (proving, finding) = (&mut self.prover.agenda, &mut self.finder.agenda);
        if appetite == Appetite::Spare {
            return is_provers_turn.then(|| proving.take(worker, u8::MAX)).flatten();
        }
        let due = self.survey.take().or_else(|| match is_provers_turn {
            true => proving.take(worker, SPARE_RANK),
            false => finding.take_warm(worker, if is_idle { u8::MAX } else { LATE_RANK }),
        });
        if due.is_some() || !is_idle {
            return due;
        }
        proving.take(worker, u8::MAX).or_else(|| finding.take_warm(worker, u8::MAX))
    }

    /// Only a search of the whole root can show that there is no mate at any depth, as in a
    /// fortress. It cannot be split, so it gets a small share and stops at a modest size.
    fn survey(&self, known: Interval, reach: Distance, outlook: Outlook) -> Option<Want> {
        let budget = self.surveyed.saturating_mul(3).max(2 * outlook.settings.smallest_grain);
        let is_due = self.surveyed == 0 || budget <= self.charged() / SURVEY_SHARE;
        let is_wanted = known.mate().is_none() && reach > FORTRESS_DEPTH;
        let is_out = (outlook.is_out)(self.root, Kind::Survey);
        (is_wanted && (is_out || is_due && budget <= 8 * LONGEST_TURN))
            .then(|| Want::new(self.root, Kind::Survey, reach, budget))
    }
}
