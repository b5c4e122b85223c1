//! The tree in the layout that problemists know from Popeye.

use deepmate_board::Position;
use deepmate_model::solution::Solution;

use super::rows::{Kind, phases};

/// The set play, the tries and then the keys, each block followed by an empty line. Defences that
/// parry no threat are left out unless `all_defences` is set.
pub fn tree(root: &Position, solution: &Solution, all_defences: bool) -> String {
    let mut text = String::new();
    for row in phases(root, solution).iter().flatten().filter(|row| all_defences || !row.is_idle) {
        match row.kind {
            Kind::Key | Kind::Try if !text.is_empty() => text.push('\n'),
            Kind::Refutation => text.push_str("    but\n"),
            _ => {}
        }
        let ((number, dots), width) = (row.number(), (4 * row.ply + 3).max(4));
        text += &format!("{number:width$}{dots}{}", row.long_notation());
        for word in [row.mark(), row.sequel].into_iter().filter(|word| !word.is_empty()) {
            text.extend([" ", word]);
        }
        text.push('\n');
    }
    if text.is_empty() { text } else { text + "\n" }
}
