//! What a position needs next, and which of its running tasks it no longer needs.

use std::collections::BTreeMap;

use deepmate_model::{Contradiction, Distance, Goal};

use super::{Inquiry, MOVER, OPPONENT, Shown};
use crate::{
    agenda::Want,
    closing::{Gathering, Trace},
    crew::{self, Crew},
    graph::VertexId,
    message::{Kind, Order, WorkerId},
    quest::{Outlook, Quest},
    settings::Settings,
};

/// A plan walks the whole open graph, so it waits for one result to this many of its tasks.
const TASKS_PER_RESULT: usize = 32;

impl Inquiry {
    /// Plans again if enough has changed, and returns the orders that amend or end running tasks.
    pub fn plan(
        &mut self,
        settings: &Settings,
        crew: &Crew,
        threads: usize,
    ) -> Vec<(WorkerId, Order)> {
        let is_starved = self.open.iter().any(|&quest| self.quests[quest].is_starved());
        let is_stale =
            self.news > 0 && (is_starved || self.news * TASKS_PER_RESULT >= self.plan_size);
        if self.is_over || self.failure.is_some() || !is_stale && !self.graph.is_shaken {
            return Vec::new();
        }
        let wants = loop {
            self.graph.is_shaken = false;
            match self.wants(settings, crew, threads) {
                // A split can tell something at once, such as a mate on the move.
                Ok(_) if self.graph.is_shaken => {}
                Ok(wants) => break wants,
                Err(contradiction) => {
                    self.failure = Some(contradiction.to_string());
                    return Vec::new();
                }
            }
        };
        (self.news, self.plan_size) = (0, wants.len());
        self.amend_leases(&wants)
    }

    fn amend_leases(&mut self, wants: &[Want]) -> Vec<(WorkerId, Order)> {
        let mut useful = BTreeMap::new();
        for want in wants.iter().filter(|want| self.leases.contains_key(&(want.vertex, want.kind)))
        {
            let (reach, rank) = useful.entry((want.vertex, want.kind)).or_insert((0, u8::MAX));
            (*reach, *rank) = (want.reach.max(*reach), want.rank.min(*rank));
        }
        let mut orders = Vec::new();
        for (place @ (_, kind), lease) in &mut self.leases {
            let Some(&(reach, rank)) = useful.get(place) else {
                orders.push((lease.worker, Order::Cancel(lease.id)));
                continue;
            };
            if reach < lease.reach && matches!(kind, Kind::Prove | Kind::Find) {
                lease.reach = reach;
                orders.push((lease.worker, Order::Narrow(lease.id, reach)));
            }
            if rank != lease.rank && *kind == Kind::Prove {
                lease.rank = rank;
                orders.push((lease.worker, Order::Rank(lease.id, rank)));
            }
        }
        orders
    }

    fn wants(
        &mut self,
        settings: &Settings,
        crew: &Crew,
        threads: usize,
    ) -> Result<Vec<Want>, Contradiction> {
        let winner = [MOVER, OPPONENT].into_iter().find(|&s| self.quests[s].has_mate(&self.graph));
        self.errands.clear();
        if let Some(side) = winner {
            self.update_line(side)?;
        }
        self.open = self.open_quests(winner)?;
        if self.open.is_empty() {
            self.close(winner);
        }
        let leases = &self.leases;
        let is_out = &|vertex, kind| leases.contains_key(&(vertex, kind));
        let part = threads as f64 / crew::threads(crew).max(1) as f64;
        let threads_of = &|id| {
            let worker = crew.get(&id).filter(|worker| !worker.is_draining);
            worker.map_or(0.0, |worker| worker.threads as f64 * part)
        };
        let outlook = Outlook { settings, threads, threads_of, growth: self.growth, is_out };
        let mut wants = self.errands.clone();
        self.errands.retain(|want| !is_out(want.vertex, want.kind));
        for &quest in &self.open {
            wants.extend(self.quests[quest].plan(&mut self.graph, outlook)?);
        }
        Ok(wants)
    }

    /// Makes a new line if there is a better mate, or if the mate has become exact.
    fn update_line(&mut self, side: usize) -> Result<(), Contradiction> {
        let root = self.quests[side].root;
        let interval = self.graph[root].interval;
        let is_news = self.shown.as_ref().is_none_or(|shown| {
            let is_better = interval.at_most < shown.interval.at_most;
            let is_now_exact = interval.is_exact() && !shown.interval.is_exact();
            // The proof that is under way must bear out the line that is shown.
            let is_too_late = self.is_stopped || self.problem.goal == Goal::Any;
            (is_better || is_now_exact) && !is_too_late
        });
        if is_news {
            match self.lines.trace(&mut self.graph, root)? {
                Trace::Whole(line) => self.shown = Some(Shown { side, interval, line }),
                Trace::BreaksOff(id) => self.ask(id, Kind::Line, self.graph[id].interval.at_most),
            }
        }
        Ok(())
    }

    fn open_quests(&mut self, winner: Option<usize>) -> Result<Vec<usize>, Contradiction> {
        let root = self.quests[MOVER].root;
        let wants_keys = self.problem.goal == Goal::AllKeys && winner == Some(MOVER);
        let candidates = match winner {
            _ if self.is_stopped => 0..0,
            None => MOVER..OPPONENT + 1,
            Some(_) if self.problem.goal == Goal::Any => 0..0,
            Some(_) if wants_keys && self.graph[root].interval.is_exact() => {
                if self.quests.len() == OPPONENT + 1 {
                    let best = self.graph[root].interval.at_most;
                    let within = self.problem.limit.map_or(best, |_| self.problem.horizon());
                    self.graph.expand(root)?;
                    let quests = self.graph[root].edges.iter().map(|e| Quest::new(e.1, within - 1));
                    self.quests.extend(quests);
                    for &(_, child) in &self.graph[root].edges.clone() {
                        let home = self.graph[root].effort.home;
                        self.graph[child].effort.home = self.graph[child].effort.home.or(home);
                    }
                }
                OPPONENT + 1..self.quests.len()
            }
            Some(side) => side..side + 1,
        };
        Ok(candidates.filter(|&quest| self.quests[quest].is_open(&self.graph)).collect())
    }

    /// With the search over, gathers the proof.
    fn close(&mut self, winner: Option<usize>) {
        let Some(root) = winner.map(|side| self.quests[side].root) else {
            self.is_over = true;
            return;
        };
        // A line may still shorten a mate that is not exact.
        if !self.errands.is_empty() && !self.graph[root].interval.is_exact() {
            return;
        }
        let gathering = self.gathering.get_or_insert_with(|| Gathering::new(&mut self.graph, root));
        for (id, within) in gathering.missing.clone() {
            self.ask(id, Kind::Proof, within);
        }
        self.is_over = self.errands.is_empty();
    }

    fn ask(&mut self, vertex: VertexId, kind: Kind, depth: Distance) {
        let home = self.graph[vertex].witness.or(self.graph[vertex].effort.home);
        self.errands.push(Want { estimate: 0, home, ..Want::new(vertex, kind, depth, u64::MAX) });
    }
}
