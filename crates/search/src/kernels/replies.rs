//! The moves that worked last time, which the prover tries first.

use deepmate_board::{Move, Square};
use deepmate_model::Distance;

const DEPTHS: usize = 16;
const REPLIES: usize = 1024;

pub(crate) struct Replies {
    is_on: bool,
    pub last_attack: Move,
    /// The last defence that refuted most of the quiet attacks.
    pub sieve: Option<Move>,
    attacks: [Option<Move>; DEPTHS],
    defences: [Option<Move>; DEPTHS],
    /// The defence to each attack, with one, two and more moves left.
    replies: [[Option<Move>; REPLIES]; 3],
}

impl Replies {
    #[inline(always)]
    pub fn new(is_on: bool) -> Replies {
        Replies {
            is_on,
            last_attack: Move::normal(Square::A1, Square::A1),
            sieve: None,
            attacks: [None; DEPTHS],
            defences: [None; DEPTHS],
            replies: [[None; REPLIES]; 3],
        }
    }

    #[inline(always)]
    fn reply_slot(attack: Move) -> usize {
        (attack.to() as usize * 16) ^ (attack.from() as usize * 11 % 16)
    }

    #[inline(always)]
    pub fn remember_attack(&mut self, depth: Distance, m: Move) {
        self.attacks[usize::from(depth) % DEPTHS] = Some(m);
    }

    /// Takes the attacks of a line that ends in mate as the ones that worked last.
    pub fn expect(&mut self, line: &[Move]) {
        for (&m, depth) in line.iter().rev().step_by(2).zip(1..) {
            self.remember_attack(depth, m);
        }
    }

    #[inline(always)]
    pub fn remember_defence(&mut self, depth: Distance, attack: Move, m: Move) {
        if !self.is_on {
            return;
        }
        self.defences[usize::from(depth) % DEPTHS] = Some(m);
        self.replies[usize::from(depth.min(3)) - 1][Replies::reply_slot(attack)] = Some(m);
    }

    #[inline(always)]
    pub fn defences(&self, depth: Distance, attack: Move) -> [Option<Move>; 2] {
        [
            self.replies[usize::from(depth.min(3)) - 1][Replies::reply_slot(attack)],
            self.defences[usize::from(depth) % DEPTHS],
        ]
    }

    #[inline(always)]
    pub fn attack(&self, depth: Distance) -> Option<Move> {
        self.attacks[usize::from(depth) % DEPTHS]
    }

    /// Puts first the move that mated last at this depth: often the threat. Returns whether it is there.
    #[inline(always)]
    pub fn attack_first(&self, depth: Distance, moves: &mut [Move]) -> bool {
        let wanted = self.attack(depth);
        let index = wanted.and_then(|wanted| moves.iter().position(|&m| m == wanted));
        index.inspect(|&index| moves.swap(0, index)).is_some()
    }
}
