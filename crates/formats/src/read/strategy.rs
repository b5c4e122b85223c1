//! The attacker's moves of a proof file that has passed the checker.

use deepmate_model::{Distance, Node, Strategy};

/// `None` if the text is no proof from this root.
pub fn strategy(root: &Node, proof: &str) -> Option<Strategy> {
    let is_step = |line: &&str| line.starts_with(|first: char| first.is_ascii_digit());
    let steps = proof.lines().skip_while(|line| !is_step(line)).take_while(is_step).collect();
    let mut reader = Reader { steps, strategy: Strategy::default() };
    reader.read(root, 1)?;
    Some(reader.strategy)
}

struct Reader<'a> {
    steps: Vec<&'a str>,
    strategy: Strategy,
}

impl Reader<'_> {
    /// Adds a step and all below it, and returns the attacker's moves in its longest line.
    fn read(&mut self, node: &Node, number: usize) -> Option<Distance> {
        if let Some((_, distance)) = self.strategy.step(node) {
            return Some(distance);
        }
        let mut words = self.steps.get(number - 1)?.split_whitespace().skip(1);
        let attack = node.position.parse_move(words.next()?).ok();
        let (defender, mut longest) = (attack.map_or(node.clone(), |m| node.child(m)), 0);
        for word in words {
            let (defence, next) = word.split_once(':')?;
            let child = defender.child(defender.position.parse_move(defence).ok()?);
            longest = longest.max(self.read(&child, next.parse().ok().filter(|&it| it > number)?)?);
        }
        attack.into_iter().for_each(|m| self.strategy.insert(node.key(), m, longest + 1));
        Some(longest + 1)
    }
}
