//! The tables of the evaluation, each entry with a value for the middlegame and for the endgame.

use std::{fmt, sync::LazyLock};

/// Declares the tables, in the order that they are stored in, each with its length.
macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $length:expr,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Term { $($(#[$doc])* $name,)* }

        const TERMS: &[(Term, usize)] = &[$((Term::$name, $length),)*];
    };
}

tables! {
    /// From the pawn to the queen.
    Material: 5,
    /// From the pawn to the king; for each, from its own first rank and from the edge inwards.
    Squares: 6 * 32,
    /// From the knight to the queen; for each, by the number of squares that it can go to.
    Mobility: 4 * 16,
    /// From the knight to the queen, like the next five: for each pawn of its own side.
    WithPawns: 4,
    /// For each square near the other king that it attacks.
    KingAttack: 4,
    SafeCheck: 4,
    UnsafeCheck: 4,
    /// For each step from its own king.
    FromKing: 4,
    Pinned: 4,
    /// By the weight of the whole attack on the other king: without a queen, then with one.
    Danger: 2 * 16,
    /// By the rank of the nearest pawn on the king's file, then on a file beside it; 0 for none.
    Shelter: 2 * 8,
    /// The same for the other side's pawns: free ones, then blocked ones.
    Storm: 2 * 8,
    /// By rank, like the next seven.
    Passed: 8,
    PassedAndBlocked: 8,
    /// It can make a step safely.
    PassedAndFree: 8,
    /// Nothing guards or blocks its whole way.
    PassedAndClear: 8,
    /// For each step of its own king to it, then of the other.
    PassedOwnKing: 8,
    PassedOtherKing: 8,
    Guarded: 8,
    Abreast: 8,
    /// In a pawn ending, the other king is too far.
    Unstoppable: 1,
    Isolated: 1,
    Backward: 1,
    /// Isolated or backward, with no pawn before it.
    Exposed: 1,
    Doubled: 1,
    BishopPair: 1,
    /// For each pawn of its own on a bishop's colour, then for each blocked one.
    BadBishop: 2,
    /// A knight and a bishop that a pawn guards and none can drive away.
    Outpost: 2,
    MinorBehindPawn: 1,
    /// A rook on a file with no pawn of its own, and with none at all.
    OpenFile: 2,
    /// By a pawn, a minor piece and a rook; for each, on a pawn up to a queen.
    Threat: 3 * 5,
    /// On an unguarded pawn, and on an unguarded piece.
    Hanging: 2,
    /// A safe step of a pawn would attack a piece.
    PawnStepThreat: 1,
    /// For each square that both sides attack and no pawn of the other guards.
    Contested: 1,
    Tempo: 1,
}

const STARTS: [usize; TERMS.len() + 1] = {
    let mut starts = [0; TERMS.len() + 1];
    let mut index = 0;
    while index < TERMS.len() {
        starts[index + 1] = starts[index] + TERMS[index].1;
        index += 1;
    }
    starts
};

impl Term {
    #[inline(always)]
    pub fn at(self, index: usize) -> usize {
        STARTS[self as usize] + index
    }
}

/// In centipawns. Its text is the format of `learned.txt`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Weights(pub [[i32; 2]; Weights::COUNT]);

impl Weights {
    pub const COUNT: usize = STARTS[TERMS.len()];

    /// The tables that self-play made.
    pub fn learned() -> Weights {
        static LEARNED: LazyLock<Weights> = LazyLock::new(|| {
            Weights::parse(include_str!("learned.txt")).expect("the trainer wrote every entry")
        });
        LEARNED.clone()
    }

    /// The tables that learning starts from: the textbook's material, the centre and free pawns.
    pub fn starting() -> Weights {
        let mut weights = [[0; 2]; Weights::COUNT];
        for (role, value) in [100, 320, 330, 500, 950].into_iter().enumerate() {
            weights[Term::Material.at(role)] = [value, value + value / 10];
        }
        for square in 0..32 {
            let (rank, inwards) = (square as i32 / 4, square as i32 % 4);
            let central = inwards + rank.min(7 - rank) - 3;
            let by_role = [
                [(rank - 1) * inwards, (rank - 1) * 3],
                [8 * central, 6 * central],
                [3 * central, 3 * central],
                [2 * inwards, 0],
                [0, 4 * central],
                [-20 * rank - 20 * (inwards - 1).max(0), 10 * central],
            ];
            for (role, value) in by_role.into_iter().enumerate() {
                weights[Term::Squares.at(32 * role + square)] = value;
            }
        }
        for (role, (value, usual)) in [(4, 4), (4, 6), (2, 6), (2, 6)].into_iter().enumerate() {
            for squares in 0..16 {
                weights[Term::Mobility.at(16 * role + squares)] =
                    [value * (squares as i32 - usual); 2];
            }
        }
        for rank in 1..7 {
            weights[Term::Passed.at(rank as usize)] = [rank * rank, 2 * rank * rank];
        }
        Weights(weights)
    }

    pub fn parse(text: &str) -> Option<Weights> {
        let pair = |word: &str| {
            let (middlegame, endgame) = word.split_once(',')?;
            Some([middlegame.parse().ok()?, endgame.parse().ok()?])
        };
        let rows = text.lines().filter(|line| !line.starts_with('#'));
        let pairs: Option<Vec<_>> = rows.flat_map(str::split_whitespace).map(pair).collect();
        pairs?.try_into().ok().map(Weights)
    }
}

impl fmt::Display for Weights {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# Written by `train_play learn`: middlegame,endgame in centipawns.")?;
        for &(term, length) in TERMS {
            writeln!(f, "# {term:?}")?;
            for row in self.0[term.at(0)..term.at(length)].chunks(8) {
                for [middlegame, endgame] in row {
                    write!(f, "{:>10}", format!("{middlegame},{endgame}"))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}
