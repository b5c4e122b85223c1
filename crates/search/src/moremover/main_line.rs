//! Choosing the main line among the longest defences and the quickest attacks.

use std::cmp::Reverse;

use deepmate_board::Move;
use deepmate_model::Distance;

use super::vertices::{Edge, Id, Vertices};
use crate::control::Stopped;

/// What is tested.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub root: Id,
    pub limit: Option<Distance>,
    pub authors_line: &'a [Move],
    /// Whether the main line keeps its course among equals, and so the work that it has had.
    pub keeps_course: bool,
}

impl Subject<'_> {
    fn prefers(self, vertices: &Vertices, id: Id, m: Move) -> bool {
        self.keeps_course && vertices[id].chosen == Some(m)
    }

    /// The length within which the attacks of a vertex count: a key need not be the quickest.
    pub fn within(self, vertices: &Vertices, id: Id, is_first: bool) -> Distance {
        self.limit.filter(|_| is_first).unwrap_or(vertices.mate(id))
    }
}

/// The main line, once following it shows no shorter mate and no better choice.
pub(super) fn settle(vertices: &mut Vertices, subject: Subject) -> Result<Vec<Edge>, Stopped> {
    let mut last = Vec::new();
    loop {
        vertices.context.check()?;
        let (before, line) = (vertices.shorter_mates, descend(vertices, subject)?);
        line.iter().rev().for_each(|&(_, id)| vertices.back_up(id));
        vertices.back_up(subject.root);
        if vertices.shorter_mates == before && line == last {
            return Ok(line);
        }
        last = line;
    }
}

fn descend(vertices: &mut Vertices, subject: Subject) -> Result<Vec<Edge>, Stopped> {
    let (mut id, mut line, mut authors) = (subject.root, Vec::new(), subject.authors_line);
    while vertices.mate(id) > 0 {
        let edge = match vertices[id].node.attacker_to_move() {
            true => attack(vertices, subject, id, line.is_empty(), authors.first())?,
            false => defence(vertices, subject, id, authors.first())?,
        };
        vertices.choose(id, edge.0);
        authors = authors.strip_prefix(&[edge.0]).unwrap_or_default();
        line.push(edge);
        id = edge.1;
    }
    Ok(line)
}

/// The author's, or else the quickest.
fn attack(
    vertices: &mut Vertices,
    subject: Subject,
    id: Id,
    is_first: bool,
    authors: Option<&Move>,
) -> Result<Edge, Stopped> {
    vertices.attack(id, subject.within(vertices, id, is_first))?;
    vertices.expand(id);
    let rank = |&(m, child): &Edge| {
        (Some(&m) != authors, vertices.mate(child), !subject.prefers(vertices, id, m))
    };
    vertices.attacks(id, subject.within(vertices, id, is_first)).min_by_key(rank).ok_or(Stopped)
}

/// Of the longest: the author's, or else one that parries and has no dual.
fn defence(
    vertices: &mut Vertices,
    subject: Subject,
    id: Id,
    authors: Option<&Move>,
) -> Result<Edge, Stopped> {
    vertices.answer_defences(id)?;
    let length = vertices.mate(id);
    let threat = vertices.threat(id)?.filter(|&threat| vertices.mate(threat) <= length);
    let mut longest = vertices[id].edges.clone();
    longest.retain(|&(_, child)| vertices.mate(child) == length);
    let rank = |&(m, child): &Edge| {
        let has_dual = vertices.attacks(child, length).nth(1).is_some();
        let parries = vertices.parries(child, threat);
        Reverse((Some(&m) == authors, parries, !has_dual, subject.prefers(vertices, id, m)))
    };
    longest.into_iter().min_by_key(rank).ok_or(Stopped)
}
