//! A bucket queue (Dial, 1969): the passes' keys are small, and seldom below the last one taken.

const END: u32 = u32::MAX;

/// The least key comes first, and of equal keys the oldest item.
pub(super) struct BucketQueue<T> {
    /// Each with the place of the next in its bucket.
    items: Vec<(T, u32)>,
    /// The first and the last place for each key.
    buckets: Vec<[u32; 2]>,
    /// The buckets before this one are empty.
    least: usize,
}

impl<T> Default for BucketQueue<T> {
    fn default() -> BucketQueue<T> {
        BucketQueue { items: Vec::new(), buckets: Vec::new(), least: usize::MAX }
    }
}

impl<T: Copy> BucketQueue<T> {
    pub fn clear(&mut self) {
        self.items.clear();
        self.buckets.clear();
        self.least = usize::MAX;
    }

    #[inline(always)]
    pub fn push(&mut self, key: u16, item: T) {
        let (key, place) = (usize::from(key), self.items.len() as u32);
        if key >= self.buckets.len() {
            self.buckets.resize(key + 1, [END; 2]);
        }
        self.items.push((item, END));
        let [first, last] = &mut self.buckets[key];
        if *first == END {
            *first = place;
        } else {
            self.items[*last as usize].1 = place;
        }
        (*last, self.least) = (place, self.least.min(key));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<(u16, T)> {
        while self.buckets.get(self.least)?[0] == END {
            self.least += 1;
        }
        let first = &mut self.buckets[self.least][0];
        let (item, next) = self.items[*first as usize];
        *first = next;
        Some((self.least as u16, item))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_hands_items_out_as_a_sorted_set_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut queue, mut set) = (BucketQueue::default(), BTreeSet::new());
        for item in 0..20_000 {
            if rng.bool() {
                let key = rng.u16(..40);
                queue.push(key, item);
                set.insert((key, item));
            } else {
                assert_eq!(queue.pop(), set.pop_first());
            }
        }
    }
}
