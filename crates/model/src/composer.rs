//! The composer's test of any problem with a defence. It grows the tree of variations stage by
//! stage and each level by level, so that a tree which is cut short has lost what matters least.
//! A question that takes long is put off, with its branch, to a later pass with a larger budget.

mod questions;

use std::{cmp::Reverse, collections::VecDeque};

use deepmate_board::Move;
use questions::Questions;
pub use questions::{Halt, Oracle, order};

use crate::{
    analysis::{Analysis, Attack, Cut, Defence, Play, Stage},
    control::Control,
    interval::Distance,
    node::Node,
    problem::Problem,
    stipulation::Genre,
};

const FIRST_BUDGET: u64 = 300_000;

/// Works out the play after the keys, the tries and the set play. A tree that was stopped goes on
/// from what it holds.
pub fn grow(
    oracle: &mut dyn Oracle,
    problem: &Problem,
    analysis: &mut Analysis,
    control: &dyn Control,
) -> Result<(), Halt> {
    let (test, reached) = (problem.test, analysis.stage);
    let root = problem.root(problem.mover() ^ analysis.post_key.is_some());
    let mut grower = Grower {
        questions: Questions { oracle, stipulation: analysis.stipulation },
        problem,
        stage: Stage::MainLine,
        moves: analysis.size(),
        has_put_off: false,
        is_full: false,
        settled: analysis.keys.iter().chain(&analysis.tries).map(|first| first.m).collect(),
    };
    let end = if test.has_tree { Stage::Done } else { Stage::Variations };
    for stage in Stage::ALL.into_iter().filter(|stage| (Stage::MainLine..end).contains(stage)) {
        let is_wanted = match stage {
            Stage::MainLine => test.variations && reached <= stage,
            // With a key missing, another key could pass for a try.
            Stage::Tries => analysis.complete,
            Stage::SetPlay => test.set_play,
            // These are walked again, which shows whether the tree is full.
            _ => test.variations,
        };
        let (mut budget, mut has_more) = (FIRST_BUDGET, is_wanted);
        (grower.stage, analysis.stage) = (stage, stage.max(reached));
        while has_more {
            control.report_test(analysis);
            grower.questions.oracle.set_budget(budget);
            grower.pass(&root, analysis)?;
            (budget, has_more) =
                (budget.saturating_mul(4), std::mem::take(&mut grower.has_put_off));
        }
    }
    (analysis.stage, analysis.cut) = match analysis.complete {
        true => (end, grower.is_full.then_some(Cut::TooLarge(test.most_moves))),
        false => (end.min(Stage::Tries), Some(Cut::Stopped)),
    };
    Ok(())
}

struct Grower<'a> {
    questions: Questions<'a>,
    problem: &'a Problem,
    stage: Stage,
    moves: usize,
    has_put_off: bool,
    is_full: bool,
    /// The first moves that are known to be keys, tries or neither.
    settled: Vec<Move>,
}

/// Moves whose play is to be looked at, each with the node before it.
type Queue<'t> = VecDeque<(&'t mut Attack, Node)>;

impl Grower<'_> {
    fn pass(&mut self, root: &Node, analysis: &mut Analysis) -> Result<(), Halt> {
        let Analysis { keys, tries, set_play, post_key, stipulation, .. } = analysis;
        let (length, mut queue) = (stipulation.moves(), Queue::new());
        // In one move, only a selfmate gives the defender a turn that can refute.
        let has_tries =
            post_key.is_none() && (length > 1 || stipulation.genre() == Genre::SelfPlay);
        match self.stage {
            Stage::Tries if has_tries => {
                self.find_tries(root, length, tries)?;
                for attack in tries.iter_mut().filter(|_| self.problem.test.variations) {
                    self.visit(attack, root, true, &mut queue)?;
                }
            }
            Stage::SetPlay if post_key.is_none() => {
                if let Some(set) = root.passed() {
                    self.find_set_play(&set, length, set_play)?;
                    self.follow(set_play, &set, 0, &mut queue)?;
                }
            }
            Stage::Tries | Stage::SetPlay => {}
            _ => {
                let count = if self.stage == Stage::MainLine { 1 } else { keys.len() };
                for key in keys.iter_mut().take(count) {
                    self.visit(key, root, true, &mut queue)?;
                }
                if let Some(play) = post_key {
                    self.work_out(play, root, length, &mut queue)?;
                }
            }
        }
        while let Some((attack, before)) = queue.pop_front() {
            self.visit(attack, &before, self.stage == Stage::MainLine, &mut queue)?;
        }
        Ok(())
    }

    /// `None` for a question that is put off.
    fn ask<T>(&mut self, answer: Result<T, Halt>) -> Result<Option<T>, Halt> {
        match answer {
            Err(Halt::OverBudget) => {
                self.has_put_off = true;
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    fn find_tries(
        &mut self,
        root: &Node,
        length: Distance,
        tries: &mut Vec<Attack>,
    ) -> Result<(), Halt> {
        let most = self.problem.test.refutations;
        if most == 0 || self.questions.stipulation.is_obliged(&root.position) {
            return Ok(());
        }
        let moves = root.position.legal_moves();
        for &m in &moves {
            let is_hidden = !self.problem.test.checking_tries && root.position.play(m).is_check();
            if self.settled.contains(&m) || !self.problem.allows(m) || is_hidden {
                continue;
            }
            let answer = self.questions.refutations(&root.child(m), length, most);
            let Some(refutations) = self.ask(answer)? else { continue };
            self.settled.push(m);
            if !refutations.is_empty() {
                let play = Some(Box::new(Play { refutations, ..Play::default() }));
                tries.push(Attack { play, ..Attack::new(m, length) });
                tries.sort_by_key(|attack| moves.iter().position(|&m| m == attack.m));
            }
        }
        Ok(())
    }

    fn find_set_play(
        &mut self,
        set: &Node,
        length: Distance,
        found: &mut Vec<Defence>,
    ) -> Result<(), Halt> {
        for m in self.questions.replies(&set.position) {
            if found.iter().all(|defence| defence.m != m) {
                let answer = self.questions.defence(set, m, length);
                found.extend(self.ask(answer)?.flatten());
                sort(found);
            }
        }
        Ok(())
    }

    /// A move that `is_needed` gets its play even in a full tree.
    fn visit<'t>(
        &mut self,
        attack: &'t mut Attack,
        before: &Node,
        is_needed: bool,
        queue: &mut Queue<'t>,
    ) -> Result<(), Halt> {
        let (node, length) = (before.child(attack.m), attack.length());
        // The long variations leave room for their duals.
        let room =
            self.problem.test.most_moves / if self.stage == Stage::Variations { 2 } else { 1 };
        if attack.play.is_none() && !node.position.has_legal_move() {
            return Ok(());
        } else if attack.play.is_none() && self.moves >= room && !is_needed {
            self.is_full |= self.stage != Stage::Variations;
            return Ok(());
        }
        self.work_out(attack.play.get_or_insert_default(), &node, length, queue)
    }

    fn work_out<'t>(
        &mut self,
        play: &'t mut Play,
        node: &Node,
        length: Distance,
        queue: &mut Queue<'t>,
    ) -> Result<(), Halt> {
        let was_whole = play.is_exact() && play.threats.is_some();
        if !play.is_exact() {
            let found = self.find_defences(play, node, length);
            sort(&mut play.defences);
            found?;
        }
        if self.stage == Stage::MainLine {
            if let Some(Defence { m, continuations, .. }) = play.defences.first_mut() {
                queue.extend(continuations.first_mut().map(|next| (next, node.child(*m))));
            }
            return Ok(());
        }
        if !was_whole {
            let answer = self.find_threats(play, node, length);
            self.ask(answer)?;
        }
        // A post-key position may be shorter than stipulated.
        let longest = if play.has_all_defences { play.length() } else { length };
        let least = if self.stage <= Stage::Duals { longest - 1 } else { 0 };
        let Play { threats, defences, .. } = play;
        if let Some(unopposed) = node.passed() {
            let followed = threats.iter_mut().flatten().filter(|threat| threat.length() >= least);
            queue.extend(followed.map(|threat| (threat, unopposed.clone())));
        }
        self.follow(defences, node, least, queue)
    }

    fn find_defences(
        &mut self,
        play: &mut Play,
        node: &Node,
        length: Distance,
    ) -> Result<(), Halt> {
        let mut is_whole = true;
        for m in self.questions.replies(&node.position) {
            // A moremover's test leaves the short variations with a mate that may not be the quickest.
            let place = play.defences.iter().position(|defence| defence.m == m);
            let is_known = place.is_some_and(|place| play.defences[place].is_exact());
            if is_known || play.refutations.contains(&m) {
                continue;
            } else if self.stage == Stage::MainLine && play.length() == length && length > 1 {
                return Ok(());
            }
            let answer = self.questions.defence(node, m, length);
            match self.ask(answer)? {
                Some(Some(defence)) if let Some(place) = place => {
                    self.moves += defence.continuations.len() - 1;
                    play.defences[place] = defence;
                }
                Some(Some(defence)) => {
                    self.moves += 1 + defence.continuations.len();
                    play.defences.push(defence);
                }
                Some(None) => play.refutations.push(m),
                None => is_whole &= place.is_some(),
            }
        }
        play.has_all_defences = is_whole;
        Ok(())
    }

    /// The threats stand in the tree only together with what they say of each defence.
    fn find_threats(&mut self, play: &mut Play, node: &Node, length: Distance) -> Result<(), Halt> {
        let threats = match &play.threats {
            Some(threats) => threats.iter().map(|it| Attack::new(it.m, it.length())).collect(),
            None => self.questions.threats(node, length)?,
        };
        let parries = play.defences.iter().map(|it| self.questions.parries(node, it, &threats));
        let parries =
            parries.collect::<Result<Vec<_>, _>>().inspect_err(|_| play.threats = None)?;
        play.defences.iter_mut().zip(parries).for_each(|(it, parries)| it.parries = parries);
        sort(&mut play.defences);
        self.moves += if play.threats.is_none() { threats.len() } else { 0 };
        play.threats.get_or_insert(threats);
        Ok(())
    }

    /// Finds the duals of the defences of this length or more, and queues their continuations.
    fn follow<'t>(
        &mut self,
        defences: &'t mut [Defence],
        node: &Node,
        least: Distance,
        queue: &mut Queue<'t>,
    ) -> Result<(), Halt> {
        let has_variation = defences.iter().any(|it| it.parries && it.length() >= least);
        for defence in defences.iter_mut().filter(|it| it.length() >= least.max(1) && it.is_exact())
        {
            let before = node.child(defence.m);
            let first_stage = if defence.parries { Stage::Duals } else { Stage::ShortVariations };
            if self.stage >= first_stage && !defence.has_all_continuations {
                let answer = self.questions.attacks(&before, defence.length());
                if let Some(mut all) = self.ask(answer)? {
                    self.moves += all.len().saturating_sub(1);
                    let known = defence.continuations.remove(0);
                    let place = all.iter().position(|attack| attack.m == known.m);
                    place.inspect(|&place| all[place] = known);
                    (defence.continuations, defence.has_all_continuations) = (all, true);
                }
            }
            // The main line goes on even through a defence that parries nothing.
            let is_begun = |play: &Play| !has_variation || play.has_all_defences;
            let is_main =
                defence.continuations.iter().any(|it| it.play.as_deref().is_some_and(is_begun));
            if defence.parries || is_main || self.problem.test.all_defences && least == 0 {
                queue.extend(defence.continuations.iter_mut().map(|next| (next, before.clone())));
            }
        }
        Ok(())
    }
}

/// Puts defences in the order that a [`Play`] keeps them in.
pub fn sort(defences: &mut [Defence]) {
    defences.sort_by_key(|it| (Reverse((it.parries, it.length())), order(it.m)));
}
