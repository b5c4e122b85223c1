//! The numbers that steer the search, so that the lab can tune them and switch techniques off.
//! None of them can change a verdict.

use crate::guide::network::Network;

macro_rules! settings {
    ($($(#[$doc:meta])* $name:ident = $default:expr,)*) => {
        /// Costs are in 256ths of a bit, and weights in hundredths.
        #[derive(Clone)]
        pub struct Settings {
            /// `None` guesses from mobility alone.
            pub network: Option<&'static Network>,
            $($(#[$doc])* pub(crate) $name: i32,)*
        }

        impl Default for Settings {
            fn default() -> Settings {
                Settings { network: Network::built_in(), $($name: $default,)* }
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
    size = 35,
    doubt = 35,
    attack_bias = 0,
    toll = 4,
    step = 8,
    summing = 100,
    margin = 56,
    defender_margin = 200,
    weariness = 0,
    defender_weariness = 0,
    passed_on = 0,
    patience = 5000,
    cycle = 1024,
    detour = 48,
    shared_depth = 6,
    exact_depth = 2,
    exact_extra = 0,
    quick_two = 0,
    longer_mate = 256,
    crowding = 512,
 replies = 0, size_d = 35, doubt_d = 85, replies_d = 0,
 plan_odds = 1024, plan_size = 384, planned = 256, defence_plan = 300, unplan = 1, longer_defence = 0,

    iid = 0,
    p_known = 20,
    p_guided = 99,
    p_odds = 10,
    p_size = 0,
    p_hint = 30,
    p_reply = 10,
    p_killer = 10,
    p_mob = 10,
    p_flights = 8,
    p_hangs = 15,
    p_capture = 6,
    p_next = 5,
    p_check = 0,
    p_promo = 20,
    two_mode = 12,
    skip_check = 0,
    near = 16,
    share_closing = 90,
    share_near = 50,
    share_far = 10,
    blind_depth = 250,
}
