//! The attacker's moves of a proof file that has passed the checker.

use deepmate_model::{Distance, Node, Strategy};

/// `None` if the text is no proof from this root.
pub fn strategy(root: &Node, proof: &str) -> Option<Strategy> {
    let is_step = |line: &&str| line.starts_with(|first: char| first.is_ascii_digit());
    let steps = Vec::from_iter(proof.lines().skip_while(|line| !is_step(line)).take_while(is_step));
    let mut strategy = Strategy::default();
    add(&mut strategy, root, &steps, 1)?;
    Some(strategy)
}

/// Adds a step and all below it, and returns the attacker's moves in its longest line.
fn add(strategy: &mut Strategy, node: &Node, steps: &[&str], number: usize) -> Option<Distance> {
    if let Some((_, distance)) = strategy.step(node) {
        return Some(distance);
    }
    let mut words = steps.get(number - 1)?.split_whitespace().skip(1);
    let attack = node.position.parse_move(words.next()?).ok();
    let (defender, mut longest) = (attack.map_or(node.clone(), |m| node.child(m)), 0);
    for word in words {
        let (defence, next) = word.split_once(':')?;
        let child = defender.child(defender.position.parse_move(defence).ok()?);
        let next = next.parse().ok().filter(|&next| next > number)?;
        longest = longest.max(add(strategy, &child, steps, next)?);
    }
    attack.into_iter().for_each(|m| strategy.insert(node.key(), m, longest + 1));
    Some(longest + 1)
}
