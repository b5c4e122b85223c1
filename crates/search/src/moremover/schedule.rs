//! Sharing the time of a test between its parts, and showing the tree as it stands.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use deepmate_model::{
    Answer, Distance, Problem,
    analysis::{Analysis, Cut, Stage},
    hint::Hint,
    stipulation::Stipulation,
};

use super::{
    main_line::{Subject, settle},
    questions::{COOK, DUAL, Questions},
    seed::seed,
    tree::{self, Growth},
    vertices::{Edge, Id, Vertices},
};
use crate::{
    control::{Control, Stopped},
    driver::{
        context::Context,
        hint::HintSearch,
        resources::{MAX_THREADS, Resources},
    },
};

#[derive(Clone, Copy)]
enum Part {
    /// Following new variations, and showing the tree.
    Tree,
    /// The author's line, while it is not proven.
    AuthorsLine,
    /// A shorter mate from the diagram.
    Root,
    ProveMainLine,
    SeekInMainLine,
    ProveSideLines,
    SeekInSideLines,
}

/// Each part, with its share of the work while it has any.
const PARTS: [(Part, f64); 7] = [
    (Part::Tree, 10.0),
    (Part::AuthorsLine, 40.0),
    (Part::Root, 4.0),
    (Part::ProveMainLine, 48.0),
    (Part::SeekInMainLine, 26.0),
    (Part::ProveSideLines, 5.0),
    (Part::SeekInSideLines, 7.0),
];
/// The root has this many times its share if its mate is not the stipulated one, and so may be loose.
const LOOSE_ROOT: f64 = 8.0;
/// The search for cooks and duals has this many times its share early on.
const EARLY_SEEKING: f64 = 4.0;
/// A turn of the prover or of the tree is a part of all work so far, but at least this.
const LEAST_TURN: u64 = 60_000;
const LONGEST_TURN: u64 = 20_000_000;
/// The variations of full length stop at this many moves. A larger tree is finished without this test.
const MOST_MOVES: usize = 10_000;
/// A stopped test may search this many more nodes for the lines of what it has just found.
const LAST_NODES: u64 = 50_000;

/// Tests the keys and the variations of full length of an answer that has a mate, and leaves the
/// short variations, the tries and the set play. Stopped or not, the answer gets all that is proven.
pub(crate) fn test(
    resources: &Resources,
    problem: &Problem,
    answer: &mut Answer,
    threads: usize,
    control: &dyn Control,
) -> Result<(), Stopped> {
    let Some(earlier) = answer.analysis.clone() else { return Ok(()) };
    if earlier.stage > Stage::Duals {
        let at_least = earlier.mate().unwrap_or(0);
        answer.set_backward_test(problem, earlier, at_least);
        return Ok(());
    }
    let control = Overtime { control, last_node: AtomicU64::new(0) };
    let (mut context, node) =
        (Context::new(resources, &control), problem.root(answer.attacker(problem)));
    context.check()?;
    context.most_threads = threads.clamp(1, MAX_THREADS);
    context.resume(&node);
    let mut vertices = Vertices::new(context);
    let (root, limit) = (vertices.id(node), problem.limit.map(|_| problem.horizon()));
    let subject = Subject { root, limit, authors_line: problem.authors_line(), keeps_course: true };
    seed(&mut vertices, subject, answer, &earlier);
    let (main_line, main, side, hinted, shown) = Default::default();
    let earlier_nodes = answer.nodes;
    #[rustfmt::skip]
    let mut test = Test {
        problem, answer, vertices, subject, main_line, main, side, hinted, shown, earlier_nodes,
    };
    test.run().inspect_err(|_| {
        control.last_node.store(test.vertices.context.nodes + LAST_NODES, Relaxed);
        // If that is not enough, the last tree stands.
        _ = test.show(0, false);
    })
}

/// Lets a stopped test go on to a last node.
struct Overtime<'a> {
    control: &'a dyn Control,
    last_node: AtomicU64,
}

impl Control for Overtime<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        match self.last_node.load(Relaxed) {
            0 => self.control.should_stop(nodes),
            last => nodes >= last,
        }
    }

    fn report(&self, answer: &Answer) {
        self.control.report(answer);
    }
}

struct Test<'a> {
    problem: &'a Problem,
    answer: &'a mut Answer,
    vertices: Vertices<'a>,
    subject: Subject<'a>,
    main_line: Vec<Edge>,
    main: Questions,
    side: Questions,
    /// With the vertex that it starts from, and the length that it is to prove.
    hinted: Option<((Id, Distance), HintSearch)>,
    /// The count of changes when the tree was last shown, unless it had more to follow.
    shown: Option<u64>,
    earlier_nodes: u64,
}

impl Test<'_> {
    fn run(&mut self) -> Result<(), Stopped> {
        self.work()?;
        // The finished main line does not depend on the order in which things were found.
        self.subject.keeps_course = false;
        self.shown = None;
        self.work()?;
        self.show(0, true)
    }

    /// Gives each turn to the part that is furthest behind its share, until none has anything to do.
    fn work(&mut self) -> Result<(), Stopped> {
        self.settle()?;
        let (mut clocks, mut is_idle) = ([0.0; PARTS.len()], [false; PARTS.len()]);
        let busy = |is_idle: [bool; _]| (0..PARTS.len()).filter(move |&index| !is_idle[index]);
        while let Some(index) =
            busy(is_idle).min_by(|&a, &b| f64::total_cmp(&clocks[a], &clocks[b]))
        {
            self.vertices.context.check()?;
            let ((part, share), now) = (PARTS[index], clocks[index]);
            let Vertices { work, shorter_mates, .. } = self.vertices;
            if !self.take_turn(part)? {
                is_idle[index] = true;
                continue;
            }
            let is_side = matches!(part, Part::Tree | Part::ProveSideLines | Part::SeekInSideLines);
            if self.vertices.shorter_mates > shorter_mates && !is_side {
                self.settle()?;
            }
            let is_loose = self.subject.limit != Some(self.vertices.mate(self.subject.root));
            let share = match part {
                Part::Root if is_loose => share * LOOSE_ROOT,
                Part::SeekInMainLine if self.vertices.is_early() => share * EARLY_SEEKING,
                _ => share,
            };
            clocks[index] += (self.vertices.work - work + 1) as f64 / share;
            // A part saves up no time while it has nothing to do.
            clocks.iter_mut().for_each(|clock| *clock = clock.max(now));
            is_idle.fill(false);
        }
        Ok(())
    }

    /// Returns whether the part had anything to do.
    fn take_turn(&mut self, part: Part) -> Result<bool, Stopped> {
        let (vertices, root) = (&mut self.vertices, self.subject.root);
        let turn = (vertices.work / 64).clamp(LEAST_TURN, LONGEST_TURN);
        match part {
            Part::Tree if self.shown == Some(vertices.changes) => Ok(false),
            Part::Tree => self.show(2 * turn, false).map(|()| true),
            Part::AuthorsLine => self.prove_authors_line(),
            Part::Root if vertices[root].known.is_exact() => Ok(false),
            Part::Root => vertices.advance(root, vertices.mate(root) - 1).map(|()| true),
            Part::ProveMainLine => Ok(self.main.prove(vertices, turn)),
            Part::SeekInMainLine => self.main.seek(vertices),
            Part::ProveSideLines => Ok(self.side.prove(vertices, turn)),
            Part::SeekInSideLines => self.side.seek(vertices),
        }
    }

    /// Solves the author's line from its end, from where the main line has left it for want of a proof.
    fn prove_authors_line(&mut self) -> Result<bool, Stopped> {
        let (vertices, line) = (&mut self.vertices, self.subject.authors_line);
        let ply = self.main_line.iter().zip(line).take_while(|(edge, m)| edge.0 == **m).count();
        let before = self.main_line[..ply].last().map_or(self.subject.root, |edge| edge.1);
        if ply + 1 >= line.len() || !vertices[before].node.attacker_to_move() {
            return Ok(false);
        }
        let id = vertices.child(before, line[ply]);
        let within = self.subject.within(vertices, before, ply == 0) - 1;
        if !vertices.is_open(id, within) {
            return Ok(false);
        }
        let (node, hint) =
            (vertices[id].node.clone(), Hint { lines: vec![line[ply + 1..].to_vec()] });
        if hint.winner(&node.position) == Some(!node.attacker) {
            return Ok(false);
        }
        self.hinted.take_if(|(old, _)| *old != (id, within));
        let new = || ((id, within), HintSearch::at(&vertices.context, node, within, &hint));
        let ((_, hinted), allowance) = (self.hinted.get_or_insert_with(new), vertices.work / 8);
        let has_worked = vertices.charged(|context| hinted.advance(context, allowance))?;
        vertices.catch_up(id, within);
        Ok(has_worked || !vertices.is_open(id, within))
    }

    /// Chooses the main line again, and lists its questions.
    fn settle(&mut self) -> Result<(), Stopped> {
        let (vertices, mut questions) = (&mut self.vertices, Questions::default());
        self.main_line = settle(vertices, self.subject)?;
        let mut id = self.subject.root;
        for (ply, &(_, next)) in self.main_line.iter().enumerate() {
            if vertices[id].node.attacker_to_move() {
                let within = self.subject.within(vertices, id, ply == 0);
                questions.ask_for_shorter(vertices, id);
                questions.ask_for_others(vertices, id, within, if ply == 0 { COOK } else { DUAL });
                for (_, key) in vertices.attacks(id, within).filter(|_| ply == 0) {
                    questions.ask_for_shorter(vertices, key);
                }
            } else if let Some(threat) = vertices.threat(id)? {
                questions.ask_for_threat(vertices, threat, vertices.mate(id));
            }
            vertices.work += vertices[id].edges.len() as u64 * 2;
            id = next;
        }
        self.main = questions;
        Ok(())
    }

    /// Reads the tree, following new variations for about this much work, and gives it to the answer.
    fn show(&mut self, allowance: u64, is_finished: bool) -> Result<(), Stopped> {
        let room = MOST_MOVES.min(self.problem.test.most_moves / 2);
        let growth = Growth { room, until: self.vertices.work + allowance, is_strict: is_finished };
        let tree = loop {
            self.settle()?;
            let changes = self.vertices.changes;
            let tree = tree::read(&mut self.vertices, self.subject, &self.main_line, growth)?;
            if self.vertices.changes == changes {
                break tree;
            }
        };
        let (vertices, root) = (&self.vertices, self.subject.root);
        (self.side, self.shown) =
            (tree.questions, (!tree.is_unfinished).then_some(vertices.changes));
        let (within, is_post_key) =
            (self.subject.within(vertices, root, true), tree.post_key.is_some());
        let stipulation = Stipulation::direct_mate(within + u16::from(is_post_key));
        let earlier = self.answer.analysis.as_deref().expect("the test began with one");
        let analysis = Analysis {
            complete: is_post_key
                || vertices.has_all_attacks(root, within)
                    && tree.keys.iter().all(|key| key.distance.is_exact()),
            stage: match tree.is_unfinished {
                _ if is_finished => Stage::ShortVariations,
                true => earlier.stage.max(Stage::Variations),
                false => Stage::Duals,
            },
            cut: Some(Cut::Stopped),
            keys: tree.keys,
            post_key: tree.post_key,
            is_key_played: earlier.is_key_played,
            elapsed: earlier.elapsed,
            ..Analysis::new(self.problem, stipulation)
        };
        let at_least = vertices[root].known.at_least;
        self.answer.set_backward_test(self.problem, Arc::new(analysis), at_least);
        self.answer.nodes = self.earlier_nodes + vertices.context.nodes;
        vertices.context.control.report(self.answer);
        Ok(())
    }
}
