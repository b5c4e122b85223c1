//! Solutions and the tree of the composer's test. The tree is a list, since it may be deeper than
//! messages can be nested.

use std::{iter::Peekable, slice, time::Duration};

use deepmate_board::{Move, Position};
use deepmate_model::{
    MAX_MATE, Problem,
    analysis::{Analysis, Attack, Cut, Defence, Play, Stage},
    stipulation::Stipulation,
};

use crate::{
    BadMessage, Result,
    basics::{interval_from, interval_to, lines_from, lines_to, move_from},
    pb::{self, TreeMove, tree_move::Role},
};

pub(crate) fn analysis_to(analysis: &Analysis) -> pb::Analysis {
    let root = analysis.root();
    let mut writer = Writer { notation: root, tree: Vec::new() };
    writer.attacks(Role::Key, 0, &analysis.keys);
    writer.attacks(Role::Try, 0, &analysis.tries);
    writer.defences(Role::SetPlay, 0, &analysis.set_play);
    if let Some(play) = &analysis.post_key {
        writer.attack(TreeMove { role: Role::PostKey.into(), ..TreeMove::default() }, Some(play));
    }
    pb::Analysis {
        moves: analysis.stipulation.moves().into(),
        complete: analysis.complete,
        lines: lines_to(root, &analysis.lines),
        set_lines: lines_to(root, &analysis.set_lines),
        tree: writer.tree,
        key_played: analysis.is_key_played,
        stage: analysis.stage.name().into(),
        stopped: analysis.cut == Some(Cut::Stopped),
        too_large: matches!(analysis.cut, Some(Cut::TooLarge(_))),
        elapsed_us: analysis.elapsed.as_micros() as u64,
    }
}

/// Every move is legal, and every line of help or series play is a solution. Keys, and that no
/// solution is missing, are taken on the sender's word.
pub(crate) fn analysis_from(problem: &Problem, message: &pb::Analysis) -> Result<Analysis> {
    let moves = message.moves.min((MAX_MATE + 1).into()) as u16;
    let stipulation = problem.stipulation.unwrap_or(Stipulation::direct_mate(moves));
    let root = problem.game.position();
    let set = if root.is_check() { *root } else { root.pass() };
    let lines = lines_from(root, &message.lines, true)?;
    if let Some(line) = lines.iter().find(|line| !stipulation.is_solved_by(root, line)) {
        let line = root.uci_line(line).join(" ");
        return Err(BadMessage::new(format!("{line} does not solve {stipulation}")));
    }
    let mut reader = Reader { rest: message.tree.iter().peekable(), longest: stipulation.moves() };
    let stage = Stage::ALL.into_iter().find(|stage| stage.name() == message.stage);
    let too_large = message.too_large.then_some(Cut::TooLarge(problem.test.most_moves));
    let analysis = Analysis {
        keys: reader.attacks(Role::Key, 0, root)?,
        tries: reader.attacks(Role::Try, 0, root)?,
        set_play: reader.defences(Role::SetPlay, 0, &set)?,
        post_key: reader.next(Role::PostKey, 0).map(|head| reader.play(head, root)).transpose()?,
        lines,
        set_lines: lines_from(&set, &message.set_lines, true)?,
        complete: message.complete,
        is_key_played: message.key_played,
        stage: stage.ok_or_else(|| BadMessage::new("a test is at an unknown stage"))?,
        cut: message.stopped.then_some(Cut::Stopped).or(too_large),
        elapsed: Duration::from_micros(message.elapsed_us),
        ..Analysis::new(problem, stipulation)
    };
    reader.rest.next().map_or(Ok(analysis), |_| Err(BadMessage::new("a tree has a stray move")))
}

struct Writer<'a> {
    /// Any position of the same board.
    notation: &'a Position,
    tree: Vec<TreeMove>,
}

impl Writer<'_> {
    fn entry(&self, role: Role, depth: u32, m: Move) -> TreeMove {
        TreeMove { role: role.into(), depth, played: self.notation.uci(m), ..TreeMove::default() }
    }

    fn attacks(&mut self, role: Role, depth: u32, attacks: &[Attack]) {
        for &Attack { m, distance, is_main: main, ref play } in attacks {
            let head =
                TreeMove { distance: interval_to(distance), main, ..self.entry(role, depth, m) };
            self.attack(head, play.as_deref());
        }
    }

    fn attack(&mut self, head: TreeMove, play: Option<&Play>) {
        let Some(play) = play else { return self.tree.push(head) };
        let (depth, has_threats, whole) =
            (head.depth + 1, play.threats.is_some(), play.has_all_defences);
        self.tree.push(TreeMove { has_play: true, has_threats, whole, ..head });
        self.attacks(Role::Threat, depth, play.threats());
        play.refutations
            .iter()
            .for_each(|&m| self.tree.push(self.entry(Role::Refutation, depth, m)));
        self.defences(Role::Defence, depth, &play.defences);
    }

    fn defences(&mut self, role: Role, depth: u32, defences: &[Defence]) {
        for defence in defences {
            let &Defence { m, parries, is_main: main, has_all_continuations: whole, .. } = defence;
            self.tree.push(TreeMove { parries, main, whole, ..self.entry(role, depth, m) });
            self.attacks(Role::Continuation, depth + 1, &defence.continuations);
        }
    }
}

struct Reader<'a> {
    rest: Peekable<slice::Iter<'a, TreeMove>>,
    /// The moves of the stipulation.
    longest: u16,
}

impl<'a> Reader<'a> {
    fn next(&mut self, role: Role, depth: u32) -> Option<&'a TreeMove> {
        let is_in_time = depth <= 2 * u32::from(self.longest);
        self.rest.next_if(|next| (next.role(), next.depth) == (role, depth) && is_in_time)
    }

    fn attacks(&mut self, role: Role, depth: u32, before: &Position) -> Result<Vec<Attack>> {
        let mut attacks = Vec::new();
        while let Some(head) = self.next(role, depth) {
            let (m, distance) = (move_from(before, &head.played)?, interval_from(head.distance)?);
            if !(1..=self.longest).contains(&distance.at_most) {
                let cause = format!("{} has no length within the stipulation", head.played);
                return Err(BadMessage::new(cause));
            }
            let play = head.has_play.then(|| self.play(head, &before.play(m))).transpose()?;
            attacks.push(Attack { m, distance, is_main: head.main, play: play.map(Box::new) });
        }
        Ok(attacks)
    }

    fn play(&mut self, head: &TreeMove, position: &Position) -> Result<Play> {
        let (depth, mut threats, mut refutations) = (head.depth + 1, Vec::new(), Vec::new());
        if !position.is_check() {
            threats = self.attacks(Role::Threat, depth, &position.pass())?;
        }
        while let Some(refutation) = self.next(Role::Refutation, depth) {
            refutations.push(move_from(position, &refutation.played)?);
        }
        let (threats, defences) =
            (head.has_threats.then_some(threats), self.defences(Role::Defence, depth, position)?);
        Ok(Play { threats, defences, refutations, has_all_defences: head.whole })
    }

    fn defences(&mut self, role: Role, depth: u32, before: &Position) -> Result<Vec<Defence>> {
        let mut defences = Vec::new();
        while let Some(head) = self.next(role, depth) {
            let m = move_from(before, &head.played)?;
            let continuations = self.attacks(Role::Continuation, depth + 1, &before.play(m))?;
            let &TreeMove { parries, main: is_main, whole: has_all_continuations, .. } = head;
            defences.push(Defence { m, parries, is_main, continuations, has_all_continuations });
        }
        Ok(defences)
    }
}
