//! How long to think.

use std::time::Duration;

/// The moves that a clock with no next control is spread over.
const MOVES_AHEAD: u32 = 22;

/// The time for one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// No new iteration starts after this.
    pub(crate) enough: Duration,
    /// The search is broken off after this.
    pub(crate) most: Duration,
}

impl Time {
    pub const UNLIMITED: Time = Time::fixed(Duration::MAX);

    pub const fn fixed(time: Duration) -> Time {
        Time { enough: time, most: time }
    }

    /// A share of a game clock. `overhead` is what each move loses outside the engine.
    pub fn on_clock(
        left: Duration,
        increment: Duration,
        moves_to_go: Option<u32>,
        overhead: Duration,
    ) -> Time {
        let moves = moves_to_go.unwrap_or(MOVES_AHEAD).clamp(1, MOVES_AHEAD);
        // Without an increment to pay for it, the overhead of the moves to come is set aside too.
        let reserve = overhead * 2 + overhead.saturating_sub(increment) * moves / 8;
        let usable = left.saturating_sub(reserve);
        let share = usable / moves + increment * 2 / 3;
        let most = (share * 3).min(if moves == 1 { usable * 4 / 5 } else { usable / 3 });
        Time { enough: (share * 3 / 5).min(most), most }
    }

    /// The tighter of two limits.
    #[must_use]
    pub fn and(self, other: Time) -> Time {
        Time { enough: self.enough.min(other.enough), most: self.most.min(other.most) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clock_outlasts_a_game_of_the_longest_thoughts() {
        let overhead = Duration::from_millis(10);
        for (base, increment) in [(100, 10), (1000, 20), (1000, 5000), (60_000, 600)] {
            let (mut left, increment) =
                (Duration::from_millis(base), Duration::from_millis(increment));
            for _ in 0..300 {
                let time = Time::on_clock(left, increment, None, overhead);
                assert!(time.enough <= time.most && time.most + overhead < left, "{left:?}");
                left = left - time.most - overhead + increment;
            }
        }
    }
}
