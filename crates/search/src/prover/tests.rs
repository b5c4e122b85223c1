//! What the prover skips or leaves to the finder, played out.

use std::sync::atomic::Ordering::Relaxed;

use deepmate_board::{Board, Game, Geometry, Move, Position, Rules, WithGeometry};
use deepmate_model::{Distance, Node};

use super::Prover;
use crate::{
    control::Unlimited,
    driver::resources::Resources,
    kernels::mate_in_one::mate_in_one,
    searcher::{Searcher, Slice},
    settings::Settings,
    tables::intervals::Entry,
};

/// Whether the defender, on move, is mated within two more moves, when no draw can be claimed.
fn is_lost<G: Geometry>(position: &Position) -> bool {
    let all = |position: &Position, is_mated: &dyn Fn(Position) -> bool| {
        !position.is_stalemate()
            && position.legal_moves().iter().all(|&m| is_mated(position.play(m)))
    };
    all(position, &|next| {
        let mates = |&m: &Move| all(&next.play(m), &|last| mate_in_one::<G>(&last).is_some());
        next.legal_moves().iter().any(mates)
    })
}

/// Searches four moves deep, then checks the attacks that would be dropped one move on, and counts them.
struct Trial<'a>(&'a Resources, Node);

impl WithGeometry for Trial<'_> {
    type Output = usize;

    fn run<G: Geometry>(self) -> usize {
        let Trial(resources, root) = self;
        let slice = Slice::new(&Unlimited);
        let known = resources.view(&root);
        let mut prover = Prover::new(Searcher::<G>::new(known, &slice), &resources.settings);
        prover.deepen(&root.position, known.key(&root.position), 4);
        let children = |it: Position| it.legal_moves().into_iter().map(move |m| it.play(m));
        let mut count = 0;
        // An entry must hold under every counter.
        for position in children(root.position).flat_map(children).map(|it| it.with_counter(0)) {
            let (attacks, mut kept) = (position.legal_moves(), position.legal_moves());
            prover.kernel.drop_refuted(&position, &mut kept);
            for &m in attacks.iter().filter(|m| !kept.contains(m)) {
                assert!(!is_lost::<G>(&position.play(m)), "{position:?}: {m:?}");
                count += 1;
            }
        }
        count
    }
}

#[test]
fn no_attack_that_is_dropped_as_refuted_mates_in_three() {
    let (mut rng, resources) = (fastrand::Rng::with_seed(1), Resources::new(8, 1).unwrap());
    let mut dropped = 0;
    for _ in 0..150 {
        let others = rng.usize(2..=7);
        let start = Position::random(Board::Standard, others, &mut |n| rng.usize(..n));
        let counter = if rng.bool() { 0 } else { rng.u8(90..98) };
        let root = Node::root(&Game::from(start.with_counter(counter)), Rules::Game, start.turn());
        dropped += Board::Standard.dispatch(Trial(&resources, root));
    }
    assert!(dropped > 10_000, "{dropped}");
}

/// Decides a node on empty tables with this much scouting, and says whether the finder ran.
struct Scouted<'a>(&'a Node, Distance, i32);

impl WithGeometry for Scouted<'_> {
    type Output = (Entry, bool);

    fn run<G: Geometry>(self) -> (Entry, bool) {
        let Scouted(node, depth, scouting) = self;
        let (resources, slice) = (Resources::new(2, 1).unwrap(), Slice::new(&Unlimited));
        let (known, settings) =
            (resources.view(node), Settings { scouting, ..Settings::default() });
        let mut prover = Prover::new(Searcher::<G>::new(known, &slice), &settings);
        let entry = prover.decide(&node.position, known.key(&node.position), depth).unwrap();
        prover.kernel.searcher.report();
        (entry, slice.nodes.load(Relaxed) > prover.kernel.searcher.nodes)
    }
}

#[test]
fn scouting_changes_no_verdict_and_its_keys_mate() {
    let decide = |node: &Node, depth, scouting| {
        let (entry, has_scouted) = Board::Standard.dispatch(Scouted(node, depth, scouting));
        (entry.interval.decides(depth).unwrap(), entry.best, has_scouted)
    };
    let (mut rng, mut scouted) = (fastrand::Rng::with_seed(2), [0; 2]);
    for _ in 0..300 {
        let others = rng.usize(2..=5);
        let start = Position::random(Board::Standard, others, &mut |n| rng.usize(..n));
        let counter = if rng.bool() { 0 } else { rng.u8(88..96) };
        let root = Node::root(&Game::from(start.with_counter(counter)), Rules::Game, start.turn());
        if root.is_drawn() {
            continue;
        }
        let (mates, key, has_scouted) = decide(&root, 5, 200_000);
        assert_eq!(decide(&root, 5, 0).0, mates, "{:?}", root.position);
        assert!(!mates || decide(&root.child(key.unwrap()), 4, 0).0, "{:?}", root.position);
        scouted[usize::from(mates)] += usize::from(has_scouted);
    }
    assert!(scouted.iter().all(|&count| count >= 20), "{scouted:?}");
}
