//! The judge of claims: a minimax that has no table and carries the whole history.

use deepmate_board::{Color, Game, Rules};
use deepmate_proof::Claim;

use crate::problem;

/// A claim that there is no mate at all is judged this far.
const FURTHEST: u32 = 8;

fn forces_mate(game: &mut Game, rules: Rules, attacker: Color, left: u32, is_root: bool) -> bool {
    let position = *game.position();
    let attacks = position.turn() == attacker;
    if position.is_checkmate() {
        return !attacks;
    }
    let claims = rules == Rules::Game && (position.counter() >= 100 || game.occurrences() >= 3);
    if left == 0 || game.ending(rules).is_some() || claims && !(is_root && attacks) {
        return false;
    }
    let mut moves = position.legal_moves().to_vec();
    if attacks && left == 1 {
        return moves.iter().any(|&m| position.play(m).is_checkmate());
    } else if attacks {
        moves.sort_by_cached_key(|&m| position.play(m).legal_moves().len());
    }
    let mates_after = |m| {
        game.push(m);
        let mates = forces_mate(game, rules, attacker, left - u32::from(attacks), false);
        game.pop();
        mates
    };
    let mut moves = moves.into_iter();
    if attacks { moves.any(mates_after) } else { moves.all(mates_after) }
}

pub fn is_true(claim: &Claim) -> bool {
    let (board, rules) = (claim.board.parse().unwrap(), claim.rules.parse().unwrap());
    let mut game = problem(&claim.start, board, rules, &claim.moves.join(" ")).game;
    let (root, attacker) = (*game.position(), game.position().turn() ^ claim.mated);
    assert_eq!(attacker.is_white(), claim.white_mates);
    let ruled_out = claim.at_least.map_or(FURTHEST, |moves| moves.saturating_sub(1));
    let has_other_key = claim.keys.as_ref().is_some_and(|keys| {
        let mut others =
            root.legal_moves().into_iter().filter(|&m| !keys.moves.contains(&root.uci(m)));
        others.any(|m| {
            let mut game = game.clone();
            game.push(m);
            forces_mate(&mut game, rules, attacker, keys.within - 1, false)
        })
    });
    let mut mates = |within| forces_mate(&mut game, rules, attacker, within, true);
    claim.within.is_none_or(&mut mates) && (ruled_out == 0 || !mates(ruled_out)) && !has_other_key
}
