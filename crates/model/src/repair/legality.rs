//! Diagrams that no game can reach, as far as that shows without a retro-analysis.

use deepmate_board::{
    Bitboard, Board, Color, File, Piece, Position, Rank, Role, Square, pawn_attacks, reach,
};

/// Whether an 8x8 diagram has more men or more pawn captures than a game allows, a bishop that
/// cannot have got to its square, or no last move. A diagram that passes may still be illegal.
pub fn is_plainly_illegal(position: &Position) -> bool {
    let has_fault = |color: Color| {
        let lost = 16_usize.saturating_sub(position.men_of(!color).count());
        let pawns = men(position, color, Role::Pawn);
        pawns.count() + promoted(position, color) > 8
            || pawn_captures(pawns, color).is_none_or(|captures| captures > lost)
            || (men(position, color, Role::Bishop) & !homes(color))
                .into_iter()
                .any(|bishop| is_walled_in(position, color, bishop))
    };
    Color::ALL.into_iter().any(has_fault) || !has_last_move(position)
}

fn men(position: &Position, color: Color, role: Role) -> Bitboard {
    position.men_of(color) & position.by_role(role)
}

/// Of the bishops.
fn homes(color: Color) -> Bitboard {
    Bitboard::from_iter([File::C, File::F].map(|file| Square::from_coords(file, color.backrank())))
}

/// Whether pawns that have never moved close both diagonals of a square on their back rank.
fn is_walled_in(position: &Position, color: Color, square: Square) -> bool {
    let exits = pawn_attacks(color, square.into());
    square.rank() == color.backrank() && exits.is_subset(men(position, color, Role::Pawn))
}

fn promoted(position: &Position, color: Color) -> usize {
    let extra = |role, usual| men(position, color, role).count().saturating_sub(usual);
    let extra_bishops = |home: Square| {
        let shade = if home.is_light() { Bitboard::LIGHT_SQUARES } else { Bitboard::DARK_SQUARES };
        let bishops = men(position, color, Role::Bishop) & shade;
        let was_taken = is_walled_in(position, color, home) && !bishops.contains(home);
        bishops.count().saturating_sub(usize::from(!was_taken))
    };
    let bishops: usize = homes(color).into_iter().map(extra_bishops).sum();
    extra(Role::Queen, 1) + extra(Role::Rook, 2) + extra(Role::Knight, 2) + bishops
}

/// The fewest captures that bring the pawns to their squares, each from a file of its own.
fn pawn_captures(pawns: Bitboard, color: Color) -> Option<usize> {
    // By the set of files that the pawns so far have come from.
    let mut fewest = [None; 256];
    fewest[0] = Some(0);
    for pawn in pawns {
        let (steps, mut next) =
            (pawn.rank().distance(color.relative_rank(Rank::Second)), [None; 256]);
        for (used, captures) in (0..256).filter_map(|used| Some((used, fewest[used]?))) {
            for file in File::ALL.into_iter().filter(|&file| used >> file as usize & 1 == 0) {
                let (more, place) = (file.distance(pawn.file()), used | 1 << file as usize);
                if more <= steps && next[place].is_none_or(|old| captures + more < old) {
                    next[place] = Some(captures + more);
                }
            }
        }
        fewest = next;
    }
    fewest.into_iter().flatten().min().map(|captures| captures as usize)
}

/// Whether the waiting side can take back a move. Castling and en passant are not tried.
fn has_last_move(position: &Position) -> bool {
    let (mover, occupied) = (!position.turn(), position.occupied());
    let was_played = |from: Square, to: Square, man: Piece, promotion, taken: Option<Role>| {
        let others =
            occupied.without(to).into_iter().filter_map(|it| Some((it, position.piece_at(it)?)));
        let taken = taken.map(|role| (to, role.of(!mover)));
        let men = Vec::from_iter(others.chain([(from, man)]).chain(taken));
        Position::from_men(&men, mover, Board::Standard).is_ok_and(|before| {
            let mut moves = before.legal_moves().into_iter();
            moves.any(|m| (m.from(), m.to(), m.promotion()) == (from, to, promotion))
        })
    };
    let taken = [None, Some(Role::Knight), Some(Role::Bishop), Some(Role::Rook), Some(Role::Pawn)];
    position.them().into_iter().any(|to| {
        let role = position.role_of(to);
        let origins = reach(Role::Queen, to, occupied) | reach(Role::Knight, to, occupied);
        (origins & !occupied).into_iter().any(|from| {
            taken.into_iter().any(|taken| {
                was_played(from, to, role.of(mover), None, taken)
                    || to.rank() == (!mover).backrank()
                        && was_played(from, to, mover.pawn(), Some(role), taken)
            })
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_plain_fault_is_seen_and_its_nearest_legal_twin_passes() {
        for (illegal, legal) in [
            // Nine pawns.
            ("4k3/8/8/8/8/P7/PPPPPPPP/4K3", "4k3/8/8/8/8/P7/1PPPPPPP/4K3"),
            // A promoted bishop beside eight pawns.
            ("7k/8/8/8/B1B5/4P3/PPPP1PPP/4K3", "7k/8/8/8/B1B5/8/PPPP1PPP/4K3"),
            // The bishop of f1 never left home.
            ("7k/8/8/8/B7/8/PPPPPPPP/4K3", "7k/8/8/8/B7/4P3/PPPP1PPP/4K3"),
            ("4k3/8/8/8/8/8/1P6/B3K3", "4k3/8/8/8/8/1P6/8/B3K3"),
            // No third pawn can reach a3.
            ("4k3/8/8/8/8/P7/PP6/4K3", "4k3/8/8/8/P7/8/PP6/4K3"),
            // A capture, and no man is missing.
            ("rnbqkb1r/pppppppp/5n2/8/8/P7/P7/4K3", "rnbqk2r/pppppppp/5n2/8/8/P7/P7/4K3"),
            // Two knights give check.
            ("4k3/8/8/8/8/3n1n2/8/4K3", "4k3/8/8/8/8/3n4/8/4K3"),
            // Black has no last move.
            ("k1K5/p7/8/8/8/8/8/8", "k1K5/8/p7/8/8/8/8/8"),
        ] {
            let position = |placement| Position::from_fen(placement, Board::Standard).unwrap();
            assert!(is_plainly_illegal(&position(illegal)), "{illegal}");
            assert!(!is_plainly_illegal(&position(legal)), "{legal}");
        }
    }
}
