//! The numbers that steer the search, so that the lab can tune them and switch techniques off.
//! None of them can change a verdict.

use crate::guide::network::{GraphNetwork, Network};

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident = $default:expr,)*) => {
        /// Costs are in 256ths of a bit, and weights in hundredths.
        #[derive(Clone)]
        pub struct Settings {
            /// `None` guesses from mobility alone.
            pub network: Option<&'static Network>,
            pub graph_network: Option<&'static GraphNetwork>,
            $($(#[$doc])* pub(crate) $name: i32,)*
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings { network: Network::built_in(), graph_network: Network::for_graphs(), $($name: $default,)* }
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

settings! {
    /// The weight in a first cost of the guessed proof size.
    size = 31,
    /// The weight of the doubt that there is a mate, after an attack.
    doubt = 31,
    /// The same after a defence, where it also picks the refutation.
    defence_doubt = 75,
    /// The weight of an attack's rarity, which stays on all that is below it.
    toll = 3,
    /// The cost of every attack, which keeps a forced line from being followed for ever.
    step = 5,
    /// The weight of all defences but the dearest: 100 sums proof numbers, 0 takes their maximum.
    summing = 115,
    /// How far past the runner-up the attacker stays with a move.
    margin = 56,
    /// How far below the runner-up the defender stays with a move.
    defence_margin = 200,
    /// Up to this depth the finder asks the prover.
    exact_depth = 2,
    /// The weight of moves that worked in look-alike positions.
    plans = 100,
    /// How many checks in a row a quick look for a threat or a mate tries; 0 for no quick look.
    quick_checks = 2,
    /// The cost of a move that another thread is following.
    crowding = 256,
    /// From this depth on, the network helps to order the prover's defences.
    guided_depth = 5,
    /// From this depth on, the prover tries first the defence that leaves the attacker least.
    ordered_depth = 3,
    /// Whether the prover tries first the defences that worked before.
    killers = 1,
    /// How many defences may sift the attacks of a mate in 2.
    sieves = 3,
    g_reach = 100,
    g_short = 256,
    g_shortness = 100,
    g_excess = 16,
    g_step = 0,
    g_sharp = 100,
    g_sum = 20,
    g_checks = 2,
    g_closed = 1280,
    g_doubt = 31,
    g_ddoubt = 31,
    g_killer = 0,
    g_edges = 6,
    g_look = 2,
    g_size = 50,
    g_mobility = 60,
    g_eps = 0,
    g_beta = 40,
    g_allow = 0,
    g_spare = 64,
    g_round = 100,
    g_grow = 25,
    g_whole = 30,
  g_movers = 0,
 g_sumlog = 0,
 g_mat = 0,
 g_promo = 0,
 g_hang = 0,
 g_share = 50,
}
