//! What a move wins or loses when both sides go on capturing on its square.

use deepmate_board::{
    Bitboard, Color, Move, Position, Role,
    attacks::{bishop_attacks, king_attacks, knight_attacks, pawn_attacks, rook_attacks},
};

#[inline(always)]
pub(super) fn worth(role: Role) -> i32 {
    [0, 100, 320, 330, 500, 950, 0][role as usize]
}

/// The worth of the man on the move's square.
#[inline(always)]
pub(super) fn booty(position: &Position, m: Move) -> i32 {
    if position.them().contains(m.to()) { worth(position.role_of(m.to())) } else { 0 }
}

/// Whether the exchange gains at least `threshold`. Pins are not seen.
#[inline(always)]
pub(super) fn gains(position: &Position, m: Move, threshold: i32) -> bool {
    if !m.is_normal() {
        return true;
    }
    let to = m.to();
    let mut balance = booty(position, m) - threshold;
    if balance < 0 {
        return false;
    }
    balance -= worth(position.role_of(m.from()));
    if balance >= 0 {
        return true;
    }
    let pawns = |color: Color| {
        pawn_attacks(!color, to) & position.by_role(Role::Pawn) & position.men_of(color)
    };
    let leapers = pawns(Color::White)
        | pawns(Color::Black)
        | knight_attacks(to) & position.by_role(Role::Knight)
        | king_attacks(to) & position.by_role(Role::King);
    let mut occupied: Bitboard = position.occupied().without(m.from()).without(to);
    let mut side = !position.turn();
    loop {
        let sliders = bishop_attacks(to, occupied) & position.diagonal()
            | rook_attacks(to, occupied) & position.straight();
        let attackers = (leapers | sliders) & occupied;
        let own = attackers & position.men_of(side);
        let cheapest = |role| Some((role, (own & position.by_role(role)).first()?));
        let Some((role, from)) = Role::ALL.into_iter().find_map(cheapest) else { break };
        if role == Role::King && attackers != own {
            break;
        }
        occupied ^= from;
        side = !side;
        balance = -balance - 1 - worth(role);
        if balance >= 0 {
            break;
        }
    }
    side != position.turn()
}
