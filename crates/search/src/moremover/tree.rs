//! Reading the tree of variations from the vertices, level by level. Every defence gets a
//! continuation, and those of full length are followed.

use std::collections::VecDeque;

use deepmate_board::Move;
use deepmate_model::{
    Distance,
    analysis::{Attack, Defence, Play},
    composer::sort,
};

use super::{
    main_line::Subject,
    questions::{DUAL, Questions},
    vertices::{Edge, Id, Vertices},
};
use crate::control::Stopped;

/// What a move of the tree costs to read, in the prover's nodes.
const MOVE_COST: u64 = 12;

pub(super) struct Tree {
    pub keys: Vec<Attack>,
    pub post_key: Option<Play>,
    /// Those of the main line are among them.
    pub questions: Questions,
    /// Whether the allowance left a variation unfollowed that there is room for.
    pub is_unfinished: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Growth {
    /// Side lines are followed until the tree has this many moves.
    pub room: usize,
    /// New ones are followed until the vertices have had this much work.
    pub until: u64,
    /// Whether to leave out the threats that are not fully tested.
    pub is_strict: bool,
}

/// Where an attack or a defence stands in the tree.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// What is left of the main line and of the author's, if it is on them.
    main: Option<&'a [Edge]>,
    authors: &'a [Move],
    /// Whether its line must reach the mate, as that of a cook or of a dual in the main line.
    needs_line: bool,
}

impl<'a> Place<'a> {
    const SIDE: Place<'static> = Place { main: None, authors: &[], needs_line: false };

    fn after(self, m: Move) -> Place<'a> {
        let main = self.main.and_then(<[Edge]>::split_first).filter(|(next, _)| next.0 == m);
        let authors = self.authors.strip_prefix(&[m]).unwrap_or_default();
        Place { main: main.map(|(_, rest)| rest), authors, needs_line: false }
    }

    fn is_wanted(self) -> bool {
        self.main.is_some() || !self.authors.is_empty()
    }
}

struct Reader<'v, 'c> {
    vertices: &'v mut Vertices<'c>,
    growth: Growth,
    after_key: Option<Id>,
    moves: usize,
    questions: Questions,
    is_unfinished: bool,
    /// The expanded vertices, parents before their children.
    visited: Vec<Id>,
}

/// Attacks whose play is to be read, each with the vertex after it.
type Queue<'t, 'a> = VecDeque<(&'t mut Attack, Id, Place<'a>)>;

/// If reading narrows an interval, the tree may not agree with itself, and is to be read again.
pub(super) fn read(
    vertices: &mut Vertices,
    subject: Subject,
    main: &[Edge],
    growth: Growth,
) -> Result<Tree, Stopped> {
    let (moves, questions, is_unfinished, visited) = Default::default();
    let mut ids = [subject.root].into_iter().chain(main.iter().map(|edge| edge.1));
    let after_key = ids.find(|&id| !vertices[id].node.attacker_to_move());
    let mut reader =
        Reader { vertices, growth, after_key, moves, questions, is_unfinished, visited };
    let place = Place { main: Some(main), authors: subject.authors_line, needs_line: false };
    let (root, mut keys, mut post_key) = (subject.root, Vec::new(), None);
    let mut queue = Queue::new();
    if reader.vertices[root].node.attacker_to_move() {
        let within = subject.within(reader.vertices, root, true);
        let mut edges = Vec::from_iter(reader.vertices.attacks(root, within));
        edges.sort_by_key(|&(m, id)| (reader.vertices.mate(id), m != main[0].0));
        let key = |&(m, id): &Edge| Attack::within(m, reader.vertices[id].known.plus_one());
        keys.extend(edges.iter().map(key));
        reader.visited.push(root);
        reader.follow(&mut keys, root, place, &mut queue);
    } else {
        let play = post_key.insert(reader.play(root, place)?);
        reader.follow_play(play, root, place, &mut queue);
    }
    while let Some((attack, id, place)) = queue.pop_front() {
        reader.visit(attack, id, place, &mut queue)?;
    }
    let Reader { vertices, moves, questions, is_unfinished, visited, .. } = reader;
    visited.into_iter().rev().for_each(|id| vertices.back_up(id));
    vertices.work += moves as u64 * MOVE_COST;
    Ok(Tree { keys, post_key, questions, is_unfinished })
}

impl Reader<'_, '_> {
    fn visit<'t, 'a>(
        &mut self,
        attack: &'t mut Attack,
        id: Id,
        place: Place<'a>,
        queue: &mut Queue<'t, 'a>,
    ) -> Result<(), Stopped> {
        if self.vertices.mate(id) == 0 {
            return Ok(());
        }
        let has_room = self.moves < self.growth.room;
        let has_time =
            self.vertices.work < self.growth.until || !self.vertices[id].edges.is_empty();
        if place.is_wanted() || has_room && has_time {
            let play = attack.play.insert(Box::new(self.play(id, place)?));
            self.follow_play(play, id, place, queue);
            return Ok(());
        }
        self.is_unfinished |= has_room;
        if place.needs_line {
            attack.play = self.line(id)?;
        }
        Ok(())
    }

    /// One line after an attack.
    fn line(&mut self, id: Id) -> Result<Option<Box<Play>>, Stopped> {
        Ok(Play::of_line(self.vertices.line(id)?, false).map(Box::new))
    }

    /// The threats and the defences after an attack, with their continuations.
    fn play(&mut self, id: Id, place: Place) -> Result<Play, Stopped> {
        self.vertices.answer_defences(id)?;
        self.visited.push(id);
        let (length, passed) = (self.vertices.mate(id), self.vertices.threat(id)?);
        passed.inspect(|&passed| self.questions.ask_for_threat(self.vertices, passed, length));
        let threat = passed.filter(|&passed| self.vertices.mate(passed) <= length);
        let threats = match threat {
            Some(threat) => {
                let is_long = self.is_long(threat, id);
                let (mut attacks, is_whole) = self.attacks(threat, is_long, false)?;
                // The key's threat is printed with its line.
                if Some(id) == self.after_key && !is_long {
                    let after = self.vertices.child(threat, attacks[0].m);
                    attacks[0].play = self.line(after)?;
                }
                let is_tested = is_whole && self.vertices[threat].known.is_exact();
                (is_tested || !self.growth.is_strict).then_some(attacks)
            }
            None => passed.is_none_or(|it| !self.vertices.is_open(it, length)).then(Vec::new),
        };
        let edges = self.vertices[id].edges.clone();
        let defence = |&(m, child): &Edge| Defence {
            parries: self.vertices.parries(child, threat),
            ..Defence::new(m)
        };
        let mut defences = Vec::from_iter(edges.iter().map(defence));
        let is_long = Vec::from_iter(edges.iter().map(|&(_, child)| self.is_long(child, id)));
        // A line goes on even where no defence parries.
        let mut needs_line = place.needs_line
            && !defences.iter().zip(&is_long).any(|(it, &is_long)| it.parries && is_long);
        for ((defence, (m, child)), is_long) in defences.iter_mut().zip(edges).zip(is_long) {
            let place = place.after(m);
            let is_followed = place.is_wanted()
                || is_long && (defence.parries || std::mem::take(&mut needs_line));
            defence.is_main = place.main.is_some();
            (defence.continuations, defence.has_all_continuations) =
                self.attacks(child, is_followed, place.is_wanted())?;
        }
        self.moves += defences.len();
        sort(&mut defences);
        Ok(Play { threats, defences, refutations: Vec::new(), has_all_defences: true })
    }

    /// Whether a defence or a threat is as long as the attack before it allows.
    fn is_long(&self, id: Id, before: Id) -> bool {
        self.vertices.mate(id) == self.vertices.mate(before)
    }

    /// The quickest attacks that are known, and whether they are all. One is enough for a line that
    /// is not followed.
    fn attacks(
        &mut self,
        id: Id,
        is_followed: bool,
        is_wanted: bool,
    ) -> Result<(Vec<Attack>, bool), Stopped> {
        let best = self.vertices.attack(id, Distance::MAX)?;
        // Most moves that mate as soon as a slow mate does are no duals.
        let is_settled = is_wanted || self.vertices[id].is_settled();
        let (mut edges, mut is_whole) = (vec![best], false);
        if is_followed {
            self.questions.ask_for_shorter(self.vertices, id);
            self.visited.push(id);
        }
        if is_followed && is_settled {
            self.vertices.expand(id);
            let length = self.vertices.mate(id);
            self.questions.ask_for_others(self.vertices, id, length, DUAL);
            edges = self.vertices.attacks(id, length).collect();
            is_whole = self.vertices.has_all_attacks(id, length);
        }
        self.moves += edges.len();
        let known = self.vertices[id].known;
        Ok((edges.into_iter().map(|(m, _)| Attack::within(m, known)).collect(), is_whole))
    }

    fn follow_play<'t, 'a>(
        &mut self,
        play: &'t mut Play,
        id: Id,
        place: Place<'a>,
        queue: &mut Queue<'t, 'a>,
    ) {
        let (length, Play { threats, defences, .. }) = (self.vertices.mate(id), play);
        let is_long = |attacks: &[Attack]| attacks.iter().any(|it| it.length() == length);
        if let Some(threats) = threats.as_mut().filter(|threats| is_long(threats)) {
            let passed = self.vertices[id].node.passed().expect("a check has no threat");
            let passed = self.vertices.id(passed);
            self.follow(threats, passed, Place::SIDE, queue);
        }
        let mut needs_line = place.needs_line;
        for Defence { m, parries, continuations, .. } in defences {
            let is_long = is_long(continuations);
            let place = Place { needs_line: needs_line && is_long, ..place.after(*m) };
            needs_line &= !is_long;
            if place.is_wanted() || place.needs_line || *parries && is_long {
                let child = self.vertices.child(id, *m);
                self.follow(continuations, child, place, queue);
            }
        }
    }

    fn follow<'t, 'a>(
        &mut self,
        attacks: &'t mut [Attack],
        id: Id,
        before: Place<'a>,
        queue: &mut Queue<'t, 'a>,
    ) {
        for (index, attack) in attacks.iter_mut().enumerate() {
            let mut place = before.after(attack.m);
            attack.is_main = place.main.is_some();
            place.needs_line =
                before.needs_line && index == 0 || before.main.is_some() && !attack.is_main;
            let child = self.vertices.child(id, attack.m);
            queue.push_back((attack, child, place));
        }
    }
}
