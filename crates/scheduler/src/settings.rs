//! The scheduler's limits and measures. Work is counted in the prover's nodes.

use std::time::Duration;

use deepmate_model::Interval;

/// A proof with more attacker's moves than this is not gathered.
pub const MOST_PROOF_STEPS: usize = 2_000_000;

/// A position's graph stops growing at this size, and its tasks grow instead.
pub(crate) const MOST_VERTICES: usize = 4_000_000;

/// A larger task is handed out again and again, so that no job waits more than about a second for
/// its turn and a lost worker takes little with it.
pub(crate) const LONGEST_TURN: u64 = 30_000_000;

/// The grain is this part of what each thread has done so far.
const GRAINS_PER_THREAD: u64 = 4;

/// A coordinator hands out a few thousand tasks a second with ease. So beyond this many threads...
const THREADS_AT_SMALLEST_GRAIN: usize = 16;
/// ...each one adds this to the least grain...
const GRAIN_PER_THREAD: u64 = 20_000;
/// ...up to this part of all the work so far, since the first splits must come soon.
const GRAINS_AT_THE_START: u64 = 32;

/// Near the end, the prover's grain is this part of what each thread has left...
const GRAINS_LEFT_PER_THREAD: u64 = 8;
/// ...but shrinks no more than this many times, since the forecast errs low.
const MOST_SHRINKING: u64 = 16;

/// The prover's open leaves do not show the defences that will turn out to be mated. With no mate
/// known those may be most of the work, so what the leaves foresee counts this many times.
const UNFORESEEN: f64 = 5.0;

/// A plan under new terms walks all of the prover's open leaves. This many keep a thread busy...
const LEAVES_PER_THREAD: usize = 8;
/// ...and this many in all are walked in no time.
const FEW_LEAVES: usize = 8192;
/// No task is handed out during a plan, so the next one waits about three times as long as it took.
const PAUSE_PER_LEAF: Duration = Duration::from_micros(3);

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long a worker or a task may go unheard of.
    pub lease: Duration,
    /// The work above which a subtree of a young search is split.
    pub smallest_grain: u64,
    /// The most that the coordinator sends of shared table entries, to all workers together.
    pub share_mb_per_second: u32,
    /// One "no mate" result in this many is searched again by another worker; none for 0.
    pub recheck_one_in: u32,
    /// Leave the selective searches out, to measure the prover alone.
    pub prover_only: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            lease: Duration::from_secs(10),
            smallest_grain: 300_000,
            share_mb_per_second: 800,
            recheck_one_in: 100,
            prover_only: false,
        }
    }
}

impl Settings {
    /// The budget of the first try at a direct mate.
    pub(crate) fn first_try(&self) -> u64 {
        self.smallest_grain / 4
    }

    /// The budget of a task on a whole problem: about two seconds.
    pub(crate) fn turn(&self) -> u64 {
        self.smallest_grain.saturating_mul(100)
    }

    /// Tasks grow with the search, so that its graph stays small and its tail stays short.
    fn grain(&self, spent: u64, threads: usize) -> u64 {
        let share = spent / (threads.max(1) as u64 * GRAINS_PER_THREAD);
        share.max(self.least_grain(spent, threads))
    }

    fn least_grain(&self, spent: u64, threads: usize) -> u64 {
        let manageable =
            threads.saturating_sub(THREADS_AT_SMALLEST_GRAIN) as u64 * GRAIN_PER_THREAD;
        manageable.min(spent / GRAINS_AT_THE_START).max(self.smallest_grain)
    }

    /// Tasks shrink again as the work runs out, so that none holds up the end.
    pub(crate) fn provers_grain(&self, spent: u64, left: u64, threads: usize) -> u64 {
        let grain = self.grain(spent, threads);
        let share = left / (threads.max(1) as u64 * GRAINS_LEFT_PER_THREAD);
        share.clamp(self.least_grain(spent, threads).max(grain / MOST_SHRINKING), grain)
    }
}

/// All the work that the prover needs, from what it has had and what its open leaves foresee.
pub(crate) fn provers_forecast(spent: u64, left: f64, known: Interval) -> f64 {
    spent as f64 + left * if known.mate().is_some() { 1.0 } else { UNFORESEEN }
}

/// The forecast cost above which a leaf is split. It rises fast once there are leaves enough.
pub(crate) fn splitting_cost(grain: u64, leaves: usize, threads: usize) -> u64 {
    let excess = leaves as f64 / (threads * LEAVES_PER_THREAD).max(FEW_LEAVES) as f64;
    (grain as f64 * excess.max(1.0).powi(2)) as u64
}

/// How long after a plan of this many tasks the next may come. The prover's are updated meanwhile.
pub(crate) fn pause_after_plan(tasks: usize) -> Duration {
    PAUSE_PER_LEAF * tasks.saturating_sub(FEW_LEAVES) as u32
}

#[cfg(test)]
mod tests {
    use deepmate_model::effort::Effort;

    use super::*;

    #[test]
    fn a_prover_that_seems_near_its_end_leaves_the_finder_half_until_there_is_a_mate() {
        let share = |known| {
            let (forecast, has_finder, has_graph) =
                (provers_forecast(8_000, 15e3, known), true, true);
            Effort { target: 7, known, spent: 12_000, forecast, has_finder, has_graph }
                .provers_share()
        };
        assert_eq!([Interval::no_mate_within(6), Interval::mate_within(8)].map(share), [50, 96]);
    }

    #[test]
    fn the_provers_grain_shrinks_with_the_work_left_but_not_without_end() {
        let settings = Settings { smallest_grain: 10, ..Settings::default() };
        let grains = [u64::MAX, 8_000, 0].map(|left| settings.provers_grain(12_800, left, 2));
        assert_eq!(grains, [1600, 500, 100]);
        assert_eq!(settings.provers_grain(0, 0, 2), 10);
    }

    #[test]
    fn a_large_cluster_starts_with_small_tasks_and_then_keeps_them_large() {
        let settings = Settings::default();
        let grains = [0, 32_000_000, 3_200_000_000].map(|spent| settings.grain(spent, 1016));
        assert_eq!(grains, [300_000, 1_000_000, 20_000_000]);
        assert_eq!(settings.provers_grain(3_200_000_000, 0, 1016), 20_000_000);
        assert_eq!(
            [16, 64].map(|threads| settings.provers_grain(32_000_000, 0, threads)),
            [300_000, 960_000]
        );
    }

    #[test]
    fn a_leaf_among_many_must_cost_more_to_be_split() {
        let costs = [(8192, 1), (16_384, 1), (16_384, 2048), (49_152, 2048)]
            .map(|(leaves, threads)| splitting_cost(100, leaves, threads));
        assert_eq!(costs, [100, 400, 100, 900]);
    }
}
