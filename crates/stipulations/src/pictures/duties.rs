//! The winner's half of a picture: which of his men guards each flight, blocks each pawn, and pins.

use std::collections::HashMap;

use arrayvec::ArrayVec;
use deepmate_board::{
    Bitboard, Color, Position, Role, Square,
    attacks::{attacks, between, king_attacks},
    pawn_pushes,
};
use deepmate_model::stipulation::Aim;

use super::{
    cages::{Cage, bit, pinning_squares},
    goals::{Ends, Goal, Goals},
    men::{MOST_MEN, Men, Place, WINNER},
};
use crate::{
    budget::Meter,
    kernels::ring,
    mating_net::{Family, Side},
    routes::Routes,
};

const MOST_ASSIGNMENTS: usize = 1 << 21;
/// Looking at so many posts takes as long as a node of the search.
const POSTS_PER_NODE: usize = 4;

/// All that a cage asks of the winner but its captures. Many cages ask the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Demand {
    king: Square,
    flights: Bitboard,
    blocks: Bitboard,
    /// The first square of each line on which a man is pinned.
    pins: Bitboard,
    /// Whether there is anything for a pawn to capture.
    has_prey: bool,
}

/// A bit for each pin, then for each block, and then the byte of the flights.
type Duties = u64;

/// A way to meet a demand: a goal for each man.
pub type Assignment = [Goal; MOST_MEN];

/// Where a man can go, and what he does there.
#[derive(Clone, Copy)]
struct Post {
    place: Place,
    moves: u8,
    duties: Duties,
}

/// The assignments that the winner's moves are enough for.
pub struct Assignments {
    color: Color,
    men: Vec<Place>,
    moves: u8,
    side: Side,
    /// Where each man can go, without captures by pawns and with them.
    reach: [Vec<Vec<Post>>; 2],
    /// The sets of flights that can be guarded around each square, if nothing else is asked.
    guards: [Option<Family>; 64],
    known: HashMap<Demand, Vec<Assignment>>,
    count: usize,
}

impl Assignments {
    pub fn new(root: &Position, men: &Men, moves: u8) -> Assignments {
        let (color, side) = (men.color(WINNER), men.side(WINNER));
        let reach = |prey| {
            side.iter().map(|it| reach(Routes::of(it.man(color, prey)), it.role(), moves)).collect()
        };
        Assignments {
            color,
            men: side.into(),
            moves,
            side: Side::of(root, color, moves),
            reach: [reach(0), reach(men.prey())],
            guards: [None; 64],
            known: HashMap::new(),
            count: 0,
        }
    }

    /// Each way to share the duties of a cage out among the men. `None` if there are too many, or the
    /// search is stopped.
    pub fn of(
        &mut self,
        cage: &Cage,
        goals: &mut Goals,
        meter: &mut Meter,
    ) -> Option<&[Assignment]> {
        let Cage { king, blocks, .. } = *cage;
        let flights = king_attacks(king) & !cage.occupied;
        let guards = self.guards[king as usize]
            .get_or_insert_with(|| self.side.guards(king, Aim::Stalemate));
        if !guards.contains(ring::byte(king, flights)) {
            return Some(&[]);
        }
        let lines = cage.pinned.into_iter().map(|pinned| between(king, pinned).with(pinned));
        let pins = lines.fold(Bitboard::EMPTY, |all, line| all | line) & king_attacks(king);
        let demand = Demand { king, flights, blocks, pins, has_prey: cage.taken > 0 };
        if !self.known.contains_key(&demand) {
            let found = self.meet(demand, goals, meter)?;
            self.count += 1 + found.len();
            self.known.insert(demand, found);
        }
        (self.count <= MOST_ASSIGNMENTS).then(|| &self.known[&demand][..])
    }

    fn meet(
        &self,
        demand: Demand,
        goals: &mut Goals,
        meter: &mut Meter,
    ) -> Option<Vec<Assignment>> {
        let reach = &self.reach[usize::from(demand.has_prey)];
        meter.spend(reach.iter().map(Vec::len).sum::<usize>() / POSTS_PER_NODE).ok()?;
        let posts = Vec::from_iter(reach.iter().map(|reach| demand.posts(self.color, reach)));
        let pawn =
            |man: &Place| (man.role() == Role::Pawn).then_some((self.color, demand.has_prey));
        let mut sharing = Sharing {
            cheapest: posts.iter().map(|posts| cheapest(posts.iter().copied())).collect(),
            posts,
            pawns: self.men.iter().map(pawn).collect(),
            given: [0; MOST_MEN],
            known: Vec::new(),
            found: Vec::new(),
            goals,
            meter,
        };
        let others = demand.pins.count() + demand.blocks.count();
        let all =
            Duties::from(ring::byte(demand.king, demand.flights)) << others | ((1 << others) - 1);
        sharing.share(all, self.moves).map(|()| sharing.found)
    }
}

/// The places that a man can reach in so many moves, the nearest first.
fn reach(routes: &Routes, role: Role, most: u8) -> Vec<Post> {
    let roles = if role == Role::Pawn { &Role::ALL[..5] } else { &[role] };
    let post = |role, square| Post {
        place: Place::new(role, square),
        moves: routes.in_one_of(bit(role), square),
        duties: 0,
    };
    let all = roles.iter().flat_map(|&role| Square::ALL.map(|square| post(role, square)));
    let mut posts = Vec::from_iter(all.filter(|post| post.moves <= most));
    posts.sort_by_key(|post| post.moves);
    posts
}

impl Demand {
    /// Those of a man's places at which he does any duty.
    fn posts(self, color: Color, reach: &[Post]) -> Vec<Post> {
        let Demand { king, flights, blocks, pins, .. } = self;
        let occupied = king_attacks(king) & !flights | pawn_pushes(color, blocks) | king;
        // Nothing could stand between the king and a man who checks from there.
        let barred =
            Role::ALL.map(|role| occupied | attacks(king, role.of(!color), Bitboard::FULL));
        let lines =
            ArrayVec::<_, 8>::from_iter(pins.into_iter().map(|pin| pinning_squares(king, pin)));
        let others = lines.len() + blocks.count();
        let mut posts = Vec::with_capacity(reach.len());
        for &post in reach {
            let (role, square) = (post.place.role(), post.place.square());
            if barred[role as usize - 1].contains(square) {
                continue;
            }
            let guarded = attacks(square, role.of(color), occupied) & flights;
            let mut duties = Duties::from(ring::byte(king, guarded)) << others;
            for (index, &(from, slider)) in lines.iter().enumerate() {
                duties |=
                    Duties::from(from.contains(square) && (role == slider || role == Role::Queen))
                        << index;
            }
            if blocks.contains(square) {
                duties |=
                    1 << (lines.len() + blocks.into_iter().take_while(|&it| it != square).count());
            }
            posts.extend((duties != 0).then_some(Post { duties, ..post }));
        }
        posts
    }
}

/// The first post with each set of duties.
fn cheapest(posts: impl Iterator<Item = Post>) -> Vec<Post> {
    let mut firsts: Vec<Post> = Vec::new();
    for post in posts {
        if firsts.iter().all(|first| first.duties != post.duties) {
            firsts.push(post);
        }
    }
    firsts
}

struct Sharing<'a, 'b> {
    /// Of each man, the nearest first: all his posts, and one for each set of duties.
    posts: Vec<Vec<Post>>,
    cheapest: Vec<Vec<Post>>,
    pawns: Vec<Option<(Color, bool)>>,
    given: [Duties; MOST_MEN],
    /// The goals of a man with some duties.
    known: Vec<((usize, Duties), Goal)>,
    found: Vec<Assignment>,
    goals: &'a mut Goals,
    meter: &'a mut Meter<'b>,
}

impl Sharing<'_, '_> {
    /// Gives the first open duty to each idle man in turn, with all that he does beside it.
    fn share(&mut self, open: Duties, moves: u8) -> Option<()> {
        self.meter.spend(self.posts.len()).ok()?;
        if open == 0 {
            return self.record();
        }
        let first = open & open.wrapping_neg();
        for man in 0..self.posts.len() {
            if self.given[man] != 0 {
                continue;
            }
            let near = self.cheapest[man].iter().take_while(|post| post.moves <= moves);
            let fit = near.filter(|post| post.duties & first != 0);
            for post in cheapest(fit.map(|&post| Post { duties: post.duties & open, ..post })) {
                self.given[man] = post.duties;
                self.share(open & !post.duties, moves - post.moves)?;
            }
            self.given[man] = 0;
        }
        Some(())
    }

    fn record(&mut self) -> Option<()> {
        let mut assignment = [Goal::NONE; MOST_MEN];
        for (man, duties) in self.given.into_iter().enumerate().filter(|&(_, duties)| duties != 0) {
            assignment[man] = self.goal(man, duties)?;
        }
        self.found.push(assignment);
        (self.found.len() <= MOST_ASSIGNMENTS).then_some(())
    }

    fn goal(&mut self, man: usize, duties: Duties) -> Option<Goal> {
        if let Some(&(_, goal)) = self.known.iter().find(|(key, _)| *key == (man, duties)) {
            return Some(goal);
        }
        let mut ends = Ends::default();
        for Post { place, .. } in
            self.posts[man].iter().filter(|post| post.duties & duties == duties)
        {
            ends[place.role() as usize - 1].add(place.square());
        }
        let goal = self.goals.add(ends, self.pawns[man])?;
        self.known.push(((man, duties), goal));
        Some(goal)
    }
}
