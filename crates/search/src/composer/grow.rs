//! Growing the tree of variations, stage by stage and each level by level, so that a tree which is
//! cut short has lost what matters least. A question that takes long is put off, with its branch,
//! to a later pass with a larger budget.

use std::{cmp::Reverse, collections::VecDeque};

use deepmate_board::Move;
use deepmate_model::{
    Distance, Node,
    analysis::{Analysis, Attack, Defence, Halt, Oracle, Play, Stage},
    solution::Cut,
    stipulation::Genre,
};

use super::questions::{Questions, order, passed};

const FIRST_BUDGET: u64 = 300_000;
const STAGES: [Stage; 6] = [
    Stage::MainLine,
    Stage::Variations,
    Stage::Duals,
    Stage::ShortVariations,
    Stage::Tries,
    Stage::SetPlay,
];

#[derive(Clone, Debug)]
pub struct Plan {
    /// The tree stops growing when it has about this many moves.
    pub most_moves: usize,
    /// Follow a defence that parries no threat to the end, not only to its continuations.
    pub all_defences: bool,
    /// A first move that fails to no more defences than this is a try.
    pub refutations: usize,
    /// Without them, only the tries with their refutations and the set play are worked out.
    pub variations: bool,
    pub set_play: bool,
    /// The first stage that is not wanted.
    pub end: Stage,
    /// The first moves that may be tries, or none for all.
    pub first_moves: Vec<Move>,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            most_moves: 20_000,
            all_defences: false,
            refutations: 1,
            variations: true,
            set_play: true,
            end: Stage::Done,
            first_moves: Vec::new(),
        }
    }
}

/// Works out the play after the keys, the tries and the set play. `line` is a solution in which
/// both sides play best, if one is at hand. `observer` is called before each pass over the tree.
pub fn grow(
    oracle: &mut dyn Oracle,
    root: &Node,
    line: &[Move],
    analysis: &mut Analysis,
    plan: &Plan,
    observer: &dyn Fn(&Analysis),
) {
    plant(analysis, line);
    let questions = Questions { oracle, stipulation: analysis.stipulation };
    let mut grower = Grower {
        questions,
        plan,
        stage: Stage::MainLine,
        moves: 0,
        has_put_off: false,
        is_full: false,
        settled: analysis.keys.iter().map(|key| key.m).collect(),
    };
    // With a key missing, another key could pass for a try.
    let end = if analysis.complete { plan.end } else { plan.end.min(Stage::Tries) };
    let is_wanted = |&stage: &Stage| stage < end && (plan.variations || stage >= Stage::Tries);
    for stage in STAGES.into_iter().filter(is_wanted) {
        (grower.stage, analysis.stage) = (stage, stage);
        let mut budget = FIRST_BUDGET;
        loop {
            observer(analysis);
            grower.questions.oracle.set_budget(budget);
            if grower.pass(root, analysis, line.is_empty()).is_err() {
                analysis.cut = Some(Cut::Stopped);
                return;
            } else if !std::mem::take(&mut grower.has_put_off) {
                break;
            }
            budget = budget.saturating_mul(4);
        }
    }
    analysis.stage = end;
    analysis.cut = match analysis.complete {
        true => grower.is_full.then_some(Cut::TooLarge(plan.most_moves)),
        false => Some(Cut::Stopped),
    };
}

/// Puts a line into the tree, with nothing beside it tested.
fn plant(analysis: &mut Analysis, line: &[Move]) {
    fn play(line: &[Move]) -> Option<Play> {
        let [m, next, rest @ ..] = line else { return None };
        let length = (line.len() / 2) as Distance;
        let attack = Attack { play: play(rest).map(Box::new), ..Attack::new(*next, length) };
        let continuations = vec![attack];
        let defence = Defence { m: *m, parries: true, continuations, has_all_continuations: false };
        Some(Play { defences: vec![defence], ..Play::default() })
    }

    if let Some(post_key) = &mut analysis.post_key {
        let fits = line.len() / 2 < usize::from(analysis.stipulation.moves());
        *post_key = play(line).filter(|_| fits).unwrap_or_default();
    } else if let Some(key) = analysis.keys.iter_mut().find(|key| Some(&key.m) == line.first()) {
        key.play = play(&line[1..]).map(Box::new);
    }
}

struct Grower<'a> {
    questions: Questions<'a>,
    plan: &'a Plan,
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
    fn pass(&mut self, root: &Node, analysis: &mut Analysis, lacks_line: bool) -> Result<(), Halt> {
        let Analysis { keys, tries, set_play, post_key, stipulation, .. } = analysis;
        let (length, mut queue) = (stipulation.moves(), Queue::new());
        // In one move, only a selfmate gives the defender a turn that can refute.
        let has_tries =
            post_key.is_none() && (length > 1 || stipulation.genre() == Genre::SelfPlay);
        match self.stage {
            Stage::MainLine if !lacks_line => {}
            Stage::Tries if has_tries => {
                self.find_tries(root, length, tries)?;
                for attack in tries.iter_mut().filter(|_| self.plan.variations) {
                    self.visit(attack, root, true, &mut queue)?;
                }
            }
            Stage::SetPlay if post_key.is_none() && self.plan.set_play => {
                if let Some(set) = passed(root) {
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
        let Plan { refutations: most, ref first_moves, .. } = *self.plan;
        if most == 0 || self.questions.stipulation.is_obliged(&root.position) {
            return Ok(());
        }
        let moves = root.position.legal_moves();
        for &m in &moves {
            if self.settled.contains(&m) || !first_moves.is_empty() && !first_moves.contains(&m) {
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
        let room = self.plan.most_moves / if self.stage == Stage::Variations { 2 } else { 1 };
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
        let was_whole = play.has_all_defences && play.threats.is_some();
        if !play.has_all_defences {
            let found = self.find_defences(play, node, length);
            sort(&mut play.defences);
            found?;
        }
        if self.stage == Stage::MainLine {
            let longest = play.defences.first_mut().into_iter();
            queue.extend(longest.flat_map(|defence| {
                let before = node.child(defence.m);
                defence.continuations.first_mut().map(|next| (next, before))
            }));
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
        if let Some(unopposed) = passed(node) {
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
            let is_known = play.defences.iter().any(|defence| defence.m == m);
            if is_known || play.refutations.contains(&m) {
                continue;
            } else if self.stage == Stage::MainLine && play.length() == length && length > 1 {
                return Ok(());
            }
            let answer = self.questions.defence(node, m, length);
            match self.ask(answer)? {
                Some(Some(defence)) => {
                    self.moves += 1 + defence.continuations.len();
                    play.defences.push(defence);
                }
                Some(None) => play.refutations.push(m),
                None => is_whole = false,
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
        for defence in defences.iter_mut().filter(|defence| defence.length() >= least.max(1)) {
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
            let is_main =
                !has_variation && defence.continuations.iter().any(|it| it.play.is_some());
            if defence.parries || is_main || self.plan.all_defences && least == 0 {
                queue.extend(defence.continuations.iter_mut().map(|next| (next, before.clone())));
            }
        }
        Ok(())
    }
}

fn sort(defences: &mut [Defence]) {
    defences.sort_by_key(|it| (Reverse((it.parries, it.length())), order(it.m)));
}
