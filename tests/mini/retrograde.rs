//! 3x3 chess solved backwards from its mates. It shares nothing with the product, not even moves.

use std::collections::{HashMap, VecDeque};

const EMPTY: u8 = b'.';

/// FEN letters by square, from a1 to c3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State {
    squares: [u8; 9],
    white_moves: bool,
}

impl State {
    pub fn parse(fen: &str) -> State {
        let (men, rest) = fen.split_once(' ').unwrap();
        let men = men.replace('1', ".").replace('2', "..").replace('3', "...");
        let squares: Vec<u8> = men.rsplit('/').flat_map(str::bytes).collect();
        State { squares: squares.try_into().unwrap(), white_moves: rest.starts_with('w') }
    }

    pub fn fen(&self) -> String {
        let ranks: Vec<_> = self.squares.rchunks(3).map(String::from_utf8_lossy).collect();
        let men = ranks.join("/").replace("...", "3").replace("..", "2").replace('.', "1");
        format!("{men} {} - -", if self.white_moves { 'w' } else { 'b' })
    }

    /// Every legal position with exactly these men.
    pub fn all(men: &str) -> Vec<State> {
        let mut boards = vec![[EMPTY; 9]];
        for man in men.bytes() {
            let may_stand = |square: usize| !matches!((man, square / 3), (b'P', 2) | (b'p', 0));
            let with_man = |board: [u8; 9]| {
                (0..9).filter(move |&at| board[at] == EMPTY && may_stand(at)).map(move |at| {
                    let mut board = board;
                    board[at] = man;
                    board
                })
            };
            boards = boards.into_iter().flat_map(with_man).collect();
        }
        boards.sort_unstable();
        boards.dedup();
        let both = |squares| [true, false].map(|white_moves| State { squares, white_moves });
        boards
            .into_iter()
            .flat_map(both)
            .filter(|state| !state.is_check(!state.white_moves))
            .collect()
    }

    fn is_of(&self, square: usize, white: bool) -> bool {
        self.squares[square] != EMPTY && self.squares[square].is_ascii_uppercase() == white
    }

    /// Whether the man on `from` may go to `to`, were that allowed by its own men and its king.
    fn reaches(&self, from: usize, to: usize) -> bool {
        let man = self.squares[from];
        let up = (to / 3) as i32 - (from / 3) as i32;
        let (ranks, files) = (up.unsigned_abs() as usize, (to % 3).abs_diff(from % 3));
        let is_near = ranks.max(files) == 1;
        let is_open = is_near || self.squares[(from + to) / 2] == EMPTY;
        match man.to_ascii_uppercase() {
            b'K' => is_near,
            b'N' => ranks * files == 2,
            b'B' => ranks == files && is_open,
            b'R' => ranks * files == 0 && is_open,
            b'Q' => ranks * files != 2 && is_open,
            _ => {
                up == if man == b'P' { 1 } else { -1 }
                    && files == usize::from(self.squares[to] != EMPTY)
            }
        }
    }

    pub fn is_check(&self, white: bool) -> bool {
        let king = self.squares.iter().position(|&man| man == if white { b'K' } else { b'k' });
        (0..9).any(|from| self.is_of(from, !white) && self.reaches(from, king.unwrap()))
    }

    pub fn successors(&self) -> Vec<State> {
        let (white, mut all) = (self.white_moves, Vec::new());
        for from in (0..9).filter(|&from| self.is_of(from, white)) {
            for to in (0..9).filter(|&to| !self.is_of(to, white) && self.reaches(from, to)) {
                let arrivals = match (self.squares[from], to / 3) {
                    (b'P', 2) => b"QRBN",
                    (b'p', 0) => b"qrbn",
                    _ => &self.squares[from..=from],
                };
                for &man in arrivals {
                    let mut next = State { white_moves: !white, ..*self };
                    (next.squares[from], next.squares[to]) = (EMPTY, man);
                    if !next.is_check(white) {
                        all.push(next);
                    }
                }
            }
        }
        all
    }
}

/// The plies to mate with best play, for `starts` and all that they lead to. The mover wins when
/// they are odd and loses when they are even; a draw has none.
pub fn solve(starts: &[State]) -> HashMap<State, usize> {
    let mut parents: HashMap<State, Vec<State>> = HashMap::new();
    let mut escapes: HashMap<State, usize> = HashMap::new();
    let (mut plies, mut decided) = (HashMap::new(), VecDeque::new());
    let mut unseen = starts.to_vec();
    while let Some(state) = unseen.pop() {
        if escapes.contains_key(&state) {
            continue;
        }
        let successors = state.successors();
        escapes.insert(state, successors.len());
        if successors.is_empty() && state.is_check(state.white_moves) {
            plies.insert(state, 0);
            decided.push_back(state);
        }
        for next in successors {
            parents.entry(next).or_default().push(state);
            unseen.push(next);
        }
    }
    while let Some(state) = decided.pop_front() {
        let distance: usize = plies[&state];
        for parent in parents.remove(&state).unwrap_or_default() {
            let left = escapes.get_mut(&parent).unwrap();
            *left -= 1;
            if (distance.is_multiple_of(2) || *left == 0) && !plies.contains_key(&parent) {
                plies.insert(parent, distance + 1);
                decided.push_back(parent);
            }
        }
    }
    plies
}
