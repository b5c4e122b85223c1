//! Drawing by weight.

use fastrand::Rng;

/// `None` if nothing has weight.
pub fn pick<T: Copy>(rng: &mut Rng, weighted: &[(T, f32)]) -> Option<T> {
    sample(rng, weighted, 1).pop()
}

/// Systematic sampling: the draws lie evenly apart, so one pass makes them all, in order.
pub(crate) fn sample<T: Copy>(rng: &mut Rng, weighted: &[(T, f32)], count: usize) -> Vec<T> {
    let gap = weighted.iter().map(|&(_, weight)| f64::from(weight)).sum::<f64>() / count as f64;
    let (mut drawn, mut left) = (Vec::new(), rng.f64() * gap);
    for &(item, weight) in weighted {
        left -= f64::from(weight);
        while left < 0.0 && drawn.len() < count {
            drawn.push(item);
            left += gap;
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_is_drawn_by_its_weight() {
        let mut rng = Rng::with_seed(1);
        assert_eq!(
            sample(&mut rng, &[('a', 1.0), ('b', 0.0), ('c', 3.0)], 4),
            ['a', 'c', 'c', 'c']
        );
        assert_eq!(sample(&mut rng, &[('a', 1.0)], 0), []);
        assert_eq!(pick(&mut rng, &[('a', 0.0)]), None);
    }
}
