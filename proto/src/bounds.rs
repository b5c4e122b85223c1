//! Table entries as they travel: one by one, or in runs of keys that share all the rest.

use deepmate_board::{Key, Move};
use deepmate_model::{Bound, Interval, NEVER};

use crate::{
    BadMessage, Result,
    basics::{key_from, records, word},
    pb,
};

const BOUND_BYTES: usize = 23;
const KEY_BYTES: usize = 16;
/// A shorter run does not pay for its heading.
const SHORTEST_RUN: usize = 4;

pub fn bounds_to(bounds: &[Bound]) -> pb::Bounds {
    let (mut packed, mut runs) = (Vec::new(), Vec::new());
    for alike in bounds.chunk_by(|a, b| Bound { key: b.key, ..*a } == *b) {
        let Bound { interval, best, work, .. } = alike[0];
        if best.is_some() || interval.mate().is_some() || alike.len() < SHORTEST_RUN {
            alike.iter().for_each(|bound| pack(bound, &mut packed));
        } else {
            let keys: Vec<_> = alike.iter().map(|bound| bound.key.0.to_le_bytes()).collect();
            runs.push(pb::BoundRun {
                at_least: interval.at_least.into(),
                work: work.into(),
                keys: keys.into_flattened().into(),
            });
        }
    }
    pb::Bounds { packed: packed.into(), runs }
}

pub fn bounds_from(message: &pb::Bounds) -> Result<Vec<Bound>> {
    let mut bounds = Vec::new();
    for bytes in records::<BOUND_BYTES>(&message.packed)? {
        let interval = Interval { at_least: word(bytes, 16), at_most: word(bytes, 18) };
        let interval = interval.merge(Interval::UNKNOWN).map_err(BadMessage::new)?;
        let (key, best) = (key_from(&bytes[..KEY_BYTES])?, Move::from_bits(word(bytes, 20)));
        bounds.push(Bound { key, interval, best, work: bytes[22] });
    }
    for run in &message.runs {
        let at_least = run.at_least.try_into().map_err(BadMessage::new)?;
        let (interval, work) =
            (Interval { at_least, at_most: NEVER }, run.work.try_into().map_err(BadMessage::new)?);
        let bound = |&key| Bound { key: Key(u128::from_le_bytes(key)), interval, best: None, work };
        bounds.extend(records::<KEY_BYTES>(&run.keys)?.iter().map(bound));
    }
    Ok(bounds)
}

fn pack(&Bound { key, interval, best, work }: &Bound, packed: &mut Vec<u8>) {
    packed.extend_from_slice(&key.0.to_le_bytes());
    for word in [interval.at_least, interval.at_most, best.map_or(0, Move::to_bits)] {
        packed.extend_from_slice(&word.to_le_bytes());
    }
    packed.push(work);
}

#[cfg(test)]
mod tests {
    use deepmate_board::Square;
    use prost::Message;

    use super::*;

    #[test]
    fn runs_hold_the_same_entries_in_fewer_bytes() {
        let bound = |n: u16| {
            let (interval, best) = match n / 100 {
                0 => (Interval::NO_MATE, None),
                1 if n < 105 => {
                    (Interval::mate_within(4), Some(Move::normal(Square::A1, Square::A8)))
                }
                depth => (Interval::no_mate_within(depth), None),
            };
            Bound {
                key: Key(u128::MAX / 999 * u128::from(n)),
                interval,
                best,
                work: (n / 151) as u8,
            }
        };
        let bounds: Vec<_> = (0..1000).map(bound).collect();
        let mut runs = bounds_to(&bounds);
        let mut read = bounds_from(&runs).unwrap();
        read.sort_by_key(|bound| bound.key);
        assert_eq!(read, bounds);
        assert!(runs.encoded_len() < 16_500, "{}", runs.encoded_len());
        runs.runs[0].keys.truncate(17);
        assert!(bounds_from(&runs).is_err());
    }
}
