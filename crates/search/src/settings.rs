//! The numbers that steer the search, so that the lab can tune them and switch techniques off.
//! None of them can change a verdict.

use fastrand::Rng;

use crate::{
    cost::{exp, log, scaled},
    guide::{
        network::Network,
        weights::{Purpose, Weights},
    },
};

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident = $default:expr,)*) => {
        /// Costs are in 256ths of a bit, and weights in hundredths.
        #[derive(Clone)]
        pub struct Settings {
            /// For each [`Purpose`].
            pub(crate) networks: [Option<Weights>; 2],
            $($(#[$doc])* pub(crate) $name: i32,)*
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings {
                    networks: [Purpose::Mates, Purpose::Refutations].map(Weights::built_in),
                    $($name: $default,)* }
            }
        }

        impl Settings {
            pub fn by_name(&mut self, name: &str) -> Option<&mut i32> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

impl Settings {
    /// With `None`, mates are guessed from mobility alone, and defences are taken as they come.
    pub fn weights(&mut self, purpose: Purpose) -> &mut Option<Weights> {
        &mut self.networks[purpose as usize]
    }

    #[inline(always)]
    pub(crate) fn network(&self, purpose: Purpose) -> Option<Network<'_>> {
        self.networks[purpose as usize].as_ref()?.network()
    }

    /// For a run that should not repeat another. At the full spread, each weight is drawn between
    /// two percentages of itself.
    pub(crate) fn drawn(mut self, rng: &mut Rng) -> Settings {
        let s = &mut self;
        let spread = s.spread;
        for (weight, least, most) in [
            (&mut s.graph_doubt, 25, 120),
            (&mut s.graph_defence_doubt, 50, 130),
            (&mut s.graph_size, 40, 200),
            (&mut s.graph_easier, 70, 800),
            (&mut s.graph_summing, 50, 300),
            (&mut s.graph_novelty, 30, 200),
            (&mut s.graph_excess, 30, 250),
            (&mut s.graph_overrun, 50, 170),
            (&mut s.graph_imported, 40, 130),
            (&mut s.graph_reach, 50, 200),
            (&mut s.doubt, 20, 130),
            (&mut s.defence_doubt, 40, 140),
            (&mut s.size, 30, 250),
            (&mut s.toll, 20, 400),
            (&mut s.defence_margin, 60, 800),
            (&mut s.summing, 50, 130),
            (&mut s.plans, 60, 250),
        ] {
            let bits = rng.i32(log(least as f32 / 100.0)..=log(most as f32 / 100.0));
            *weight = (*weight as f32 * exp(scaled(bits, spread))) as i32;
        }
        self
    }
}

settings! {
    /// The weight in a first cost of the guessed proof size.
    size = 28,
    /// The weight of the doubt that there is a mate, after an attack.
    doubt = 41,
    /// The same after a defence, where it also picks the refutation.
    defence_doubt = 82,
    /// The doubt that counts in full, after an attack and after a defence.
    trusted_doubt = 1400,
    trusted_defence_doubt = 500,
    /// The weight of the doubt beyond that. On a new problem the network is often wrong when it is sure.
    further_doubt = 38,
    /// The weight of an attack's rarity, which stays on all that is below it.
    toll = 5,
    /// The cost of every attack, which keeps a forced line from being followed for ever.
    step = 5,
    /// The weight of all defences but the dearest: 100 sums proof numbers, 0 takes their maximum.
    summing = 106,
    /// How far past the runner-up the attacker stays with a move.
    margin = 48,
    /// How far below the runner-up the defender stays with a move.
    defence_margin = 260,
    /// How far a repetition lifts a cost above its window. The cost outlasts the path that repeated,
    /// so a large lift hides the move from other paths that need it.
    repetition = 64,
    /// Up to this depth the finder asks the prover; with the defender on move, up to one less.
    exact_depth = 3,
    /// Whether a first cost is raised to what the position has cost on another path.
    transpositions = 1,
    /// The weight of moves that worked in look-alike positions.
    plans = 85,
    /// How many checks in a row a quick look for a threat or a mate tries; 0 for no quick look.
    quick_checks = 2,
    /// The cost of a move that another thread is following.
    crowding = 256,
    /// Fewer attacks than this at the prover's root are sooner tried than ranked.
    few_attacks = 2,
    /// A check at the prover's root that has more doubt than this waits among the quiet moves.
    check_doubt = 2500,
    /// From this depth on, the prover ranks quiet defences too.
    ranked_depth = 4,
    /// What it takes off a defence's rank that it worked before; with 0 the kernels forget too.
    killers = 128,
    /// How many defences may sift the attacks of a mate in 2.
    sieves = 3,
    /// The weight in a defence's rank of how often its setup has refuted an attack.
    history = 45,
    /// The finder's nodes at a position of a proof, for each million that its attacks are likely to cost.
    scouting = 1500,
    /// The graph search's part of the time that it shares with the finder, on very long mates.
    graph_share = 90,
    /// The most threads that grow one graph.
    graph_threads = 16,
    /// Each of them favours the dearest defence, after a random cost up to the first is added to each.
    /// The other defences get the second as a regret.
    graph_scatter = 1000,
    graph_focus = 100,
    /// The weights in an attack's first cost of the guessed proof size, and of the doubt.
    graph_size = 28,
    graph_doubt = 48,
    /// The same in a defence's.
    graph_defence_size = 24,
    graph_defence_doubt = 110,
    /// The weight of all defences but the dearest.
    graph_summing = 22,
    /// The weight in a defence's regret of what it costs less than the dearest.
    graph_easier = 12,
    /// The weight in a position's regret of what it costs more than was guessed.
    graph_overrun = 52,
    /// The cost of shortening a mate by a new attack, or by a known one for each move that it is too slow.
    graph_novelty = 300,
    graph_excess = 50,
    /// The cost of shortening a mate that the table gave.
    graph_imported = 1200,
    /// The regret of a defence, for each move that it is mated sooner than the longest.
    graph_shorter = 200,
    /// How far the weights `graph_summing`, `graph_easier` and `graph_excess` go up and down in turns.
    graph_swing = 70,
    /// A round expands this many new positions for each hundred old ones that it visits.
    graph_growth = 26,
    /// The attacks that get an edge of their own at first.
    graph_edges = 4,
    /// A position whose mate must be this short to be of use is left to the prover.
    graph_exact_depth = 3,
    /// The weight, on all that is below an attack, of what it was guessed to cost more than the best.
    graph_toll = 11,
    /// What it takes off an attack's first cost that it checks.
    graph_check = 60,
    /// How far the graph looks, in hundredths of the limit. The way to a position is often shortened later.
    graph_reach = 200,
    /// No longer mate is taken from the table.
    graph_longest_import = deepmate_model::MAX_MATE as i32,
    /// The growth, in hundredths, after which all open edges are costed again; 0 while the guide stays as it is.
    graph_recost = 0,
    /// In thousands of the prover's nodes: the work after which the guide begins to learn, and the prover.
    learning_start = 4000,
    trials_start = (deepmate_model::effort::TRIALS_START / 1000) as i32,
    /// In hundred thousandths; with 0 the networks stay as they are.
    learning_rate = 150,
    /// How far the weights of a restart, or of a further finder, are drawn from these.
    spread = 60,
    /// While the best mate is well beyond the limit, this part of the new graphs keeps away from it.
    strict = 60,
    /// The restarts' shares for variations and side lines, beside about 50 for the problem itself.
    variations = 10,
    side_lines = 8,
    /// At first, a trial of the prover's defences is followed by so many times its nodes without one at that depth.
    trial_pause = 25,
    /// Another seed gives other restarts.
    seed = 0,
}
