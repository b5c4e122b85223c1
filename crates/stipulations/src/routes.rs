//! How many moves a man needs on an empty board to reach a square, or to guard a king's flights.

use std::sync::OnceLock;

use deepmate_board::{
    Bitboard, Color, Piece, Rank, Role, Square, attacks, pawn_attacks, pawn_pushes,
};

use crate::kernels::ring;

pub const NEVER: u8 = 100;
/// A pawn with this many men to capture may capture at each move.
pub const MANY_CAPTURES: u8 = 3;
const KINDS: usize = 5 + 2 * (MANY_CAPTURES as usize + 1);

#[derive(Clone, Copy)]
pub struct Man {
    pub piece: Piece,
    pub square: Square,
    /// How often a pawn may change its file.
    pub captures: u8,
}

/// A way to guard squares next to a king.
#[derive(Clone, Copy)]
pub struct Post {
    pub moves: u8,
    pub guards: u8,
    /// The square next to the king that a checking man stands on, if it does.
    pub stands_on: u8,
}

/// The posts that no other beats in both moves and squares, the nearest first.
pub struct Posts {
    /// What the man guards without moving.
    pub staying: u8,
    pub moving: Vec<Post>,
    /// Those that a move reaches with check.
    pub checking: Vec<Post>,
}

pub struct Routes {
    man: Man,
    /// The moves to each square, for each role that the man may have there.
    by_role: Vec<(Role, [u8; 64])>,
    pub in_any_role: [u8; 64],
    /// The same as `by_role`, for every role, if the last move is to be a capture.
    pub capturing: Vec<(Role, [u8; 64])>,
    posts: [OnceLock<Posts>; 64],
}

static ROUTES: [OnceLock<Box<Routes>>; KINDS * 64] = [const { OnceLock::new() }; KINDS * 64];

impl Routes {
    #[inline(always)]
    pub fn of(man: Man) -> &'static Routes {
        let kind = match man.piece.role {
            Role::Pawn => 5 + 2 * usize::from(man.captures) + man.piece.color as usize,
            role => role as usize - Role::Knight as usize,
        };
        ROUTES[kind * 64 + man.square as usize].get_or_init(|| Routes::new(man))
    }

    #[cold]
    fn new(man: Man) -> Box<Routes> {
        let Man { piece, square, .. } = man;
        let by_role = if piece.role == Role::Pawn {
            let steps = pawn_steps(man);
            let last_rank = Bitboard::from_rank(piece.color.relative_rank(Rank::Eighth));
            let promoted = |role: Role| (role, spread(role.of(piece.color), steps, last_rank));
            let mut as_pawn = steps;
            last_rank.into_iter().for_each(|square| as_pawn[square as usize] = NEVER);
            // A queen gets wherever a rook or a bishop does, and guards as much.
            vec![(Role::Pawn, as_pawn), promoted(Role::Queen), promoted(Role::Knight)]
        } else {
            vec![(piece.role, spread(piece, [0; 64], square.into()))]
        };
        let nearest = |to: usize| by_role.iter().map(|(_, moves)| moves[to]).fold(NEVER, u8::min);
        let in_any_role = std::array::from_fn(nearest);
        let capturing = capturing(man, &by_role);
        Box::new(Routes {
            man,
            by_role,
            in_any_role,
            capturing,
            posts: [const { OnceLock::new() }; 64],
        })
    }

    /// The moves to a square, for a man that must be there in one of the roles that have a bit.
    #[inline(always)]
    pub fn in_one_of(&self, roles: u8, square: Square) -> u8 {
        let is_pawn = self.man.piece.role == Role::Pawn;
        let sliders = 1 << Role::Bishop as u8 | 1 << Role::Rook as u8 | 1 << Role::Queen as u8;
        let bits = |role| if is_pawn && role == Role::Queen { sliders } else { 1 << role as u8 };
        let allowed = self.by_role.iter().filter(|(role, _)| roles & bits(*role) != 0);
        allowed.map(|(_, moves)| moves[square as usize]).fold(NEVER, u8::min)
    }

    #[inline(always)]
    pub fn posts(&self, king: Square) -> &Posts {
        self.posts[king as usize].get_or_init(|| self.find_posts(king))
    }

    #[cold]
    fn find_posts(&self, king: Square) -> Posts {
        let Man { piece, square: home, .. } = self.man;
        let mut posts = Posts { staying: 0, moving: Vec::new(), checking: Vec::new() };
        for &(role, distances) in &self.by_role {
            for square in !Bitboard::from(king) {
                let attacked = attacks::attacks(square, role.of(piece.color), Bitboard::EMPTY);
                let (moves, guards) = (distances[square as usize], ring::byte(king, attacked));
                if moves == NEVER || role == Role::King && attacked.contains(king) {
                    continue;
                } else if moves == 0 {
                    posts.staying = guards;
                } else if guards != 0 {
                    keep_best(&mut posts.moving, Post { moves, guards, stands_on: 0 });
                }
                // To check from where it is, a piece must leave and come back.
                if attacked.contains(king) && (square != home || role != Role::Pawn) {
                    let moves = if moves == 0 { 2 } else { moves };
                    let stands_on = ring::byte(king, square.into());
                    keep_best(&mut posts.checking, Post { moves, guards, stands_on });
                }
            }
        }
        posts.moving.retain(|post| post.guards & !posts.staying != 0);
        posts.moving.sort_by_key(|post| post.moves);
        posts.checking.sort_by_key(|post| post.moves);
        posts
    }
}

fn capturing(
    Man { piece, square, .. }: Man,
    by_role: &[(Role, [u8; 64])],
) -> Vec<(Role, [u8; 64])> {
    let (role, mut own) = by_role[0];
    let [_, (_, queen), (_, knight)] = *by_role else {
        // He must leave his square and come back.
        own[square as usize] = 2;
        return vec![(role, own)];
    };
    let as_pawn = Square::ALL.map(|to| {
        let behind = pawn_attacks(!piece.color, to.into()).into_iter();
        let moves = behind.map(|from| own[from as usize] + 1).fold(NEVER, u8::min);
        moves.max(own[to as usize])
    });
    let sliders = [Role::Bishop, Role::Rook, Role::Queen].map(|role| (role, queen));
    [(Role::Pawn, as_pawn), (Role::Knight, knight)].into_iter().chain(sliders).collect()
}

fn keep_best(posts: &mut Vec<Post>, new: Post) {
    let beats = |a: &Post, b: &Post| {
        a.moves <= b.moves && b.guards & !a.guards == 0 && a.stands_on & !b.stands_on == 0
    };
    if !posts.iter().any(|old| beats(old, &new)) {
        posts.retain(|old| !beats(&new, old));
        posts.push(new);
    }
}

/// The moves to each square for a piece that is on any of `starts` after the moves given there.
pub fn spread(piece: Piece, before: [u8; 64], starts: Bitboard) -> [u8; 64] {
    let mut distances = [NEVER; 64];
    let (mut seen, mut front) = (Bitboard::EMPTY, Bitboard::EMPTY);
    for moves in 0..16 {
        front.extend(starts.into_iter().filter(|&start| before[start as usize] == moves));
        let mut next = Bitboard::EMPTY;
        for square in front & !seen {
            distances[square as usize] = moves;
            next |= attacks::attacks(square, piece, Bitboard::EMPTY);
        }
        (seen, front) = (seen | front, next);
    }
    distances
}

fn pawn_steps(Man { piece, square, captures }: Man) -> [u8; 64] {
    let color: Color = piece.color;
    let mut distances = [NEVER; 64];
    // Where the pawn may be, by the captures that it has made.
    let mut fronts = [Bitboard::EMPTY; 8];
    fronts[0] = square.into();
    let most = if captures == MANY_CAPTURES { 7 } else { usize::from(captures) };
    for moves in 0..8 {
        for to in fronts.into_iter().flatten() {
            distances[to as usize] = distances[to as usize].min(moves);
        }
        for made in (0..=most).rev() {
            let at_home = fronts[made] & color.relative_rank(Rank::Second);
            fronts[made] = pawn_pushes(color, fronts[made] | pawn_pushes(color, at_home));
            if made > 0 {
                fronts[made] |= pawn_attacks(color, fronts[made - 1]);
            }
        }
    }
    distances
}
