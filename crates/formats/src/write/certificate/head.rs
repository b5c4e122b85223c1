//! The first lines of a proof file.

use deepmate_model::Problem;
use deepmate_proof::MAGIC;

pub fn head(problem: &Problem, version: u32, claim: &str) -> String {
    let (game, board) = (&problem.game, problem.game.position().board());
    let moves: String = game.moves().iter().map(|&m| format!(" {}", game.start().uci(m))).collect();
    format!(
        "{MAGIC} {version}\nboard {board}\nrules {}\nstart {}\nmoves{moves}\nclaim {claim}\n",
        problem.rules,
        game.start_fen(),
    )
}
