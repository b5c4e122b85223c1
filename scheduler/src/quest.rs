//! Closing the interval of one vertex, with the work shared between the prover and the finder.

use deepmate_model::{Contradiction, Distance, Interval};

use crate::{
    agenda::{Agenda, Want},
    find::{FinderWalk, Means},
    graph::{Graph, VertexId},
    message::{Kind, WorkerId},
    prove::{Growth, ProverWalk},
    settings::{LONGEST_TURN, Settings, knob},
};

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
    /// The depth that the prover is at, and its work when it reached that and the one before.
    milestones: (Distance, [u64; 2]),
    provers_share: f64,
}

/// What a walk needs to know of the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub settings: &'a Settings,
    pub threads: usize,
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
            milestones: (0, [0; 2]),
            provers_share: 1.0,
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
        let lane = if kind == Kind::Find { &mut self.finder } else { &mut self.prover };
        lane.charged = lane.charged.saturating_sub(estimate).saturating_add(work);
    }

    pub fn is_starved(&self) -> bool {
        self.prover.agenda.is_empty() || self.provers_share < 1.0 && self.finder.agenda.is_empty()
    }

    /// Makes new agendas, and returns every task that is of use, those that are out included.
    pub fn plan(
        &mut self,
        graph: &mut Graph,
        outlook: Outlook,
    ) -> Result<Vec<Want>, Contradiction> {
        let Outlook { settings, threads, growth, is_out } = outlook;
        let (root, root_only) = (self.root, settings.root_only);
        let at_most = graph[root].interval.at_most;
        let reach = self.horizon.min(at_most.saturating_sub(1));
        let grain = settings.grain(self.prover.charged, threads);
        let is_proving = &|vertex| is_out(vertex, Kind::Prove);
        let mut wants = ProverWalk { graph, root, grain, growth, root_only, is_out: is_proving }
            .wants(reach)?;
        let means = Means {
            threads,
            grain: settings.grain(self.finder.charged, threads).min(LONGEST_TURN),
            root_only,
        };
        let mut walk = FinderWalk::new(graph);
        let finds = walk.wants(root, reach, means)?;
        if self.finder.charged > 0 {
            self.proof_number = walk.proof_number(root, reach);
        }
        self.update_share(graph[root].interval, reach, finds.is_empty());
        let waiting = |wants: &[Want]| {
            wants.iter().filter(|want| !is_out(want.vertex, want.kind)).copied().collect()
        };
        (self.prover.agenda, self.finder.agenda) = (waiting(&wants), waiting(&finds));
        wants.extend(finds);
        Ok(wants)
    }

    /// As on one machine, the prover gets most when its pace says that it will soon be done.
    fn update_share(&mut self, known: Interval, reach: Distance, has_finder_given_up: bool) {
        let (depth, [_, last]) = self.milestones;
        if known.at_least > depth {
            self.milestones = (known.at_least, [last, self.prover.charged]);
        }
        let [before, last] = self.milestones.1.map(|work| work.max(1) as f64);
        let depths_left = i32::from(reach) + 1 - i32::from(known.at_least);
        let forecast = last * (last / before).clamp(1.2, 12.0).powi(depths_left);
        let is_near =
            forecast.max(self.prover.charged as f64) < self.charged() as f64 * knob("NEAR", 16.);
        self.provers_share = match (is_near, known.mate()) {
            _ if has_finder_given_up => 1.0f64,
            (true, Some(_)) => 0.9,
            (true, None) => 0.5,
            (false, _) => 0.1,
        }
        .max(knob("MINSHARE", 0.));
    }

    /// The next task. A search gets more than its share only if the worker `is_idle`.
    pub fn take(&mut self, worker: WorkerId, is_idle: bool) -> Option<Want> {
        let is_provers_turn =
            self.prover.charged as f64 <= self.charged() as f64 * self.provers_share;
        let (owed, other) = if is_provers_turn {
            (&mut self.prover, &mut self.finder)
        } else {
            (&mut self.finder, &mut self.prover)
        };
        owed.agenda.take(worker).or_else(|| if is_idle { other.agenda.take(worker) } else { None })
    }
}
