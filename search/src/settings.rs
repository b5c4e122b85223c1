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
    size = 60,
    doubt = 100,
    attack_bias = 0,
    toll = 0,
    step = 0,
    summing = 70,
    margin = 128,
    defender_margin = 512,
    weariness = 50,
    defender_weariness = 0,
    passed_on = 0,
    patience = 1000,
    cycle = 1024,
    detour = 128,
    shared_depth = 6,
    exact_depth = 2,
    exact_extra = 0,
    quick_two = 1,
    longer_mate = 256,
    crowding = 512,
    near = 16,
    share_closing = 90,
    share_near = 50,
    share_far = 10,
    blind_depth = 250,
}
