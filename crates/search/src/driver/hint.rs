//! Solving hinted lines from their ends backwards.
//!
//! A hinted attack is taken on trust, so the work is in the defences that the hint leaves out. Each
//! gets a search of its own, the latest first, and finds the mates after it in the table.

use deepmate_board::Move;
use deepmate_model::{
    Distance, Interval, MAX_MATE, NEVER, Node, Problem,
    hint::{Hint, HintProgress},
};

use super::{context::Context, distance::DistanceSearch};
use crate::{control::Stopped, tables::intervals::Entry};

/// A position of the hint, or one after a defence that it leaves out.
struct Vertex {
    search: DistanceSearch,
    parent: Option<usize>,
    children: Vec<(Move, usize)>,
    plies: usize,
    /// The attacker's moves that lead here.
    moves: Distance,
    /// The work that it has had under each aim.
    spent: [u64; AIMS.len()],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    /// The latest defences, within the length of the main line.
    AsHinted,
    /// The latest defences, at any length, in case the main line is not the longest.
    AnyLength,
    /// All other positions, in case a late move is wrong.
    Elsewhere,
}

/// Work below this is too little to share out.
const GRACE: u64 = 400_000;
/// Each aim, and how many times its work counts.
const AIMS: [(Aim, u64); 3] = [(Aim::AsHinted, 1), (Aim::AnyLength, 3), (Aim::Elsewhere, 8)];

pub(crate) struct HintSearch {
    /// The root first, and parents before their children.
    vertices: Vec<Vertex>,
    main_line: Vec<Move>,
    horizon: Distance,
    /// That of the main line, if it ends in mate.
    length: Distance,
}

impl HintSearch {
    pub fn new(context: &Context, problem: &Problem, hint: &Hint) -> HintSearch {
        let winner = hint.winner(problem.game.position());
        let root = problem.root(winner.unwrap_or(problem.mover()));
        HintSearch::at(context, root, problem.horizon(), hint)
    }

    /// For a hint whose winner, if it has one, is the root's attacker.
    pub fn at(context: &Context, root: Node, horizon: Distance, hint: &Hint) -> HintSearch {
        let winner = hint.winner(&root.position);
        let plies = hint.main_line().len() + usize::from(root.attacker_to_move());
        let length = winner.map_or(horizon, |_| (plies / 2).min(horizon.into()) as Distance);
        let main_line = hint.main_line().to_vec();
        let mut search = HintSearch { vertices: Vec::new(), main_line, horizon, length };
        search.add(root, None);
        for line in &hint.lines {
            line.iter().take(2 * usize::from(MAX_MATE)).fold(0, |id, &m| search.child(id, m));
        }
        for id in 0..search.vertices.len() {
            let Vertex { search: DistanceSearch { node, .. }, children, .. } = &search.vertices[id];
            if node.attacker_to_move() {
                // A long mate repeats its manoeuvre, in the side lines too.
                let killers = &context.resources.tables().killers;
                children.iter().for_each(|&(m, _)| killers.set(&node.position, m));
            } else {
                node.position.legal_moves().into_iter().for_each(|m| _ = search.child(id, m));
            }
        }
        (0..search.vertices.len()).rev().for_each(|id| _ = search.combine(context, id));
        search
    }

    fn add(&mut self, node: Node, parent: Option<usize>) -> usize {
        let (plies, moves) = parent.map_or((0, 0), |parent| {
            let Vertex { plies, moves, .. } = self.vertices[parent];
            (plies + 1, moves + Distance::from(!node.attacker_to_move()))
        });
        let (search, children) = (DistanceSearch::new(node), Vec::new());
        self.vertices.push(Vertex { search, parent, children, plies, moves, spent: [0; 3] });
        self.vertices.len() - 1
    }

    fn find_child(&self, id: usize, m: Move) -> Option<usize> {
        self.vertices[id].children.iter().find(|child| child.0 == m).map(|child| child.1)
    }

    fn child(&mut self, id: usize, m: Move) -> usize {
        self.find_child(id, m).unwrap_or_else(|| {
            let child = self.add(self.vertices[id].search.node.child(m), Some(id));
            self.vertices[id].children.push((m, child));
            child
        })
    }

    fn mate(&self, id: usize) -> Distance {
        self.vertices[id].search.interval.at_most
    }

    /// Gives a vertex, and the table, the mate that its children prove. Says whether that is news.
    fn combine(&mut self, context: &Context, id: usize) -> bool {
        let Vertex { search, children, .. } = &self.vertices[id];
        let mates = children.iter().map(|&(m, child)| (self.mate(child), m));
        let best = match search.node.attacker_to_move() {
            true => mates.min().map(|(mate, m)| (mate.saturating_add(1), m)),
            false => mates.max(),
        };
        let is_news = |mate| mate <= MAX_MATE && mate < self.mate(id) && !search.node.is_drawn();
        let Some((mate, m)) = best.filter(|&(mate, _)| is_news(mate)) else { return false };
        context.remember_mate(&search.node, mate, m);
        self.vertices[id]
            .search
            .learn(Entry { interval: Interval::mate_within(mate), best: Some(m) })
    }

    fn length_under(&self, aim: Aim) -> Distance {
        if aim == Aim::AsHinted { self.length } else { self.horizon }
    }

    /// For each vertex, the length within which a mate is still wanted there under this aim.
    fn wants(&self, aim: Aim) -> Vec<Option<Distance>> {
        let length = self.length_under(aim);
        let mut wants: Vec<Option<Distance>> = Vec::with_capacity(self.vertices.len());
        for (id, vertex) in self.vertices.iter().enumerate() {
            let is_needed = vertex.parent.is_none_or(|parent| wants[parent].is_some());
            let left = length.checked_sub(vertex.moves);
            wants.push(left.filter(|&left| is_needed && self.mate(id) > left));
        }
        wants
    }

    /// The searches that serve an aim, each with its horizon.
    fn candidates(&self, aim: Aim) -> Vec<(usize, Distance)> {
        let wanted =
            self.wants(aim).into_iter().enumerate().filter_map(|(id, left)| Some((id, left?)));
        let is_open = |&(id, left): &(usize, Distance)| {
            let search = &self.vertices[id].search;
            id > 0 && search.node.attacker_to_move() && search.is_open(left)
        };
        let mut open: Vec<_> = wanted.filter(is_open).collect();
        let leafs_plies =
            |id: usize| Some(&self.vertices[id]).filter(|v| v.children.is_empty()).map(|v| v.plies);
        let latest = open.iter().filter_map(|&(id, _)| leafs_plies(id)).max();
        open.retain(|&(id, _)| {
            (latest.is_some() && leafs_plies(id) == latest) != (aim == Aim::Elsewhere)
        });
        open
    }

    /// Does one slice of work, unless there is none left or the hint has had more than `allowance`.
    /// Work that has ended in a mate is not counted, so a good hint goes on and a wrong one shares
    /// the time evenly.
    pub fn advance(&mut self, context: &mut Context, allowance: u64) -> Result<bool, Stopped> {
        let (mut choice, mut in_vain) = (None::<(u64, usize, usize, Distance)>, 0);
        for (index, (aim, weight)) in AIMS.into_iter().enumerate() {
            let is_unmet = |vertex: &&Vertex| {
                vertex.search.interval.at_most.saturating_add(vertex.moves) > self.length_under(aim)
            };
            let spent: u64 =
                self.vertices.iter().filter(is_unmet).map(|vertex| vertex.spent[index]).sum();
            in_vain += spent;
            let turn = (spent + GRACE) * weight;
            if choice.is_none_or(|(least, ..)| turn < least) {
                let by_work =
                    |&(id, _): &(usize, _)| (self.vertices[id].spent[index], usize::MAX - id);
                let next = self.candidates(aim).into_iter().min_by_key(by_work);
                choice = next.map(|(id, left)| (turn, index, id, left)).or(choice);
            }
        }
        let Some((_, index, mut id, left)) = choice.filter(|_| in_vain <= allowance + GRACE) else {
            return Ok(false);
        };
        let vertex = &mut self.vertices[id];
        let (spent, mate) = (vertex.search.spent(), vertex.search.interval.at_most);
        while vertex.search.is_open(left)
            && vertex.search.interval.at_most > left
            && vertex.search.spent() < spent + GRACE / 8
        {
            vertex.search.advance(context, left)?;
        }
        vertex.spent[index] += vertex.search.spent() - spent;
        let mut is_news = vertex.search.interval.at_most < mate;
        while let Some(parent) = self.vertices[id].parent.filter(|_| is_news) {
            (id, is_news) = (parent, self.combine(context, parent));
        }
        Ok(true)
    }

    /// Whether the hint has nothing to add to a mate of this length.
    pub fn is_met_by(&self, mate: Distance) -> bool {
        mate <= self.length
    }

    pub fn progress(&self, context: &Context) -> HintProgress {
        let mate = |id: usize| {
            let seen = context.peek(&self.vertices[id].search.node, MAX_MATE).interval.at_most;
            Some(self.mate(id).min(seen)).filter(|&mate| mate != NEVER)
        };
        let (mut progress, mut id) = (HintProgress::default(), 0);
        for plies in 0.. {
            let (vertex, next) = (&self.vertices[id], self.main_line.get(plies).copied());
            if let Some(mate) = mate(id) {
                progress.proven = Some((plies, mate));
                break;
            }
            let open = vertex
                .children
                .iter()
                .filter(|&&(m, child)| Some(m) != next && mate(child).is_none());
            let open: Vec<Move> = open.map(|&(m, _)| m).collect();
            if !vertex.search.node.attacker_to_move() && !open.is_empty() {
                progress.open.insert(0, (plies, open));
            }
            let Some(child) = next.and_then(|m| self.find_child(id, m)) else { break };
            id = child;
        }
        progress
    }
}
