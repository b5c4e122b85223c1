//! A position's mates on their way to the user: each gets its line and its proof while the search
//! goes on, and is announced once it is stored.

use deepmate_board::Move;
use deepmate_model::{
    Answer, Check, Contradiction, Distance, NEVER, Verdict,
    driver::{MOVER, OPPONENT},
};

use crate::{
    graph::{Graph, VertexId},
    message::TaskKind,
    solution::{Lines, ProofAssembly, Trace},
    submission::Evidence,
};

/// After a proof, the search has this much work for each of its steps before the next is gathered.
/// That keeps the proofs of ever shorter mates to about a tenth of the time.
const WORK_PER_STEP: u64 = 500;

#[derive(Clone)]
pub(super) struct Mate {
    pub side: usize,
    pub length: Distance,
    pub line: Vec<Move>,
    is_best_play: bool,
}

impl Mate {
    fn of(answer: &Answer) -> Mate {
        Mate {
            side: if answer.verdict == Verdict::Mated { OPPONENT } else { MOVER },
            length: answer.any_mate().unwrap_or(NEVER),
            line: if answer.mate().is_some() { &answer.pv } else { &answer.longer }.clone(),
            is_best_play: false,
        }
    }

    /// Whether one proof serves both.
    fn has_key_of(&self, other: &Mate) -> bool {
        self.length == other.length
            && (self.side == OPPONENT || self.line.first() == other.line.first())
    }
}

/// The mate whose proof is being gathered. An exact one need not wait for its line.
struct Pending {
    length: Distance,
    mate: Option<Mate>,
    assembly: ProofAssembly,
}

#[derive(Default)]
pub(super) struct Mates {
    pending: Option<Pending>,
    /// The best whose proof has been gathered; without that if it is in the store only.
    proven: Option<(Mate, Option<Evidence>)>,
    is_news: bool,
    /// The best in the store.
    announced: Option<(Mate, Check)>,
    /// The position's work from which the next proof is due.
    next_proof: u64,
}

/// How the search stands.
#[derive(Clone, Copy)]
pub(super) struct Standing {
    pub side: usize,
    pub root: VertexId,
    pub work: u64,
    /// An easy position is proven once, at its end.
    pub least_work: u64,
    pub is_searching: bool,
    pub wants_shorter: bool,
}

impl Mates {
    pub fn resume(stored: Option<&Answer>) -> Mates {
        Mates::with(stored.map(|stored| (Mate::of(stored), stored.check)))
    }

    fn with(announced: Option<(Mate, Check)>) -> Mates {
        let proven = announced.as_ref().filter(|(_, proof)| *proof != Check::ProofTooLate);
        let proven = proven.map(|(mate, _)| (mate.clone(), None));
        Mates { proven, announced, ..Mates::default() }
    }

    /// Forgets all that rests on a worker's word.
    pub fn withdraw(&mut self) {
        *self = Mates::with(self.announced.take().filter(|(_, proof)| *proof == Check::Passed));
    }

    pub fn announced(&self) -> Option<&Mate> {
        self.announced.as_ref().map(|(mate, _)| mate)
    }

    /// What the checker made of the announced mate.
    pub fn check(&self) -> Check {
        self.announced.as_ref().map_or(Check::None, |&(_, check)| check)
    }

    pub fn announce(&mut self, stored: &Answer) {
        let mate = Mate::of(stored);
        if self.proven.as_ref().is_none_or(|(proven, _)| mate.length < proven.length) {
            self.proven = Some((mate.clone(), None));
        }
        if self.announced().is_none_or(|old| mate.length <= old.length) {
            self.announced = Some((mate, stored.check));
        }
    }

    pub fn has_proven(&self) -> bool {
        self.proven.is_some()
    }

    /// Whether a whole proof has been gathered of a shorter mate than the store has.
    pub fn awaits_announcement(&self) -> bool {
        let Some((mate, Some(Evidence::Whole(_)))) = &self.proven else { return false };
        self.announced().is_none_or(|old| mate.length < old.length)
    }

    pub fn assembly(&mut self) -> Option<&mut ProofAssembly> {
        self.pending.as_mut().map(|pending| &mut pending.assembly)
    }

    pub fn take_news(&mut self) -> Option<(Mate, Evidence)> {
        let (mate, evidence) =
            self.proven.as_ref().filter(|_| std::mem::take(&mut self.is_news))?;
        Some((mate.clone(), evidence.clone()?))
    }

    /// A mate with a proof goes before a shorter one without.
    pub fn into_best(self) -> Option<(Mate, Evidence)> {
        let unproven =
            || self.announced.map(|(mate, _)| mate).or(self.pending.and_then(|it| it.mate));
        let (mate, evidence) = self.proven.or_else(|| Some((unproven()?, None)))?;
        Some((mate, evidence.unwrap_or(Evidence::NotInTime)))
    }

    /// Goes as far as it can, and returns the lines and proofs that workers must send.
    pub fn advance(
        &mut self,
        graph: &mut Graph,
        lines: &Lines,
        standing: Standing,
    ) -> Result<Vec<(VertexId, TaskKind, Distance)>, Contradiction> {
        let Standing { side, root, work, least_work, is_searching, wants_shorter } = standing;
        loop {
            let known = graph[root].interval;
            let (length, is_exact) = (known.at_most, known.is_exact());
            // The last mate does not wait for the proof of an earlier one.
            self.pending.take_if(|pending| is_exact && length < pending.length);
            let is_news = |old: &Mate| {
                wants_shorter && (length < old.length || is_exact && !old.is_best_play)
            };
            let wants_line = match (&self.pending, &self.proven) {
                (Some(pending), _) => pending.mate.is_none(),
                (None, proven) => proven.as_ref().is_none_or(|(old, _)| is_news(old)),
            };
            let (mut line, mut missing) = (None, Vec::new());
            if wants_line {
                match lines.trace(graph, root)? {
                    Trace::Whole(moves) => line = Some(moves),
                    Trace::BreaksOff(id) => {
                        missing.push((id, TaskKind::Line, graph[id].interval.at_most));
                    }
                }
            }
            let mut mate = line.map(|line| Mate { side, length, line, is_best_play: is_exact });
            if let (None, Some((old, _))) = (&self.pending, &mut self.proven)
                && let Some(new) = mate.take_if(|new| new.has_key_of(old))
            {
                *old = new;
            }
            let is_shorter = self.proven.as_ref().is_none_or(|(old, _)| length < old.length);
            let is_due = !is_searching || work >= self.next_proof.max(least_work);
            // A line may still shorten a mate that is not exact.
            let is_ready = mate.is_some() || wants_line && is_exact && is_shorter;
            if self.pending.is_none() && is_due && is_ready {
                let is_uncheckable = graph[root].is_restricted && side == OPPONENT;
                let assembly = ProofAssembly::new(graph, root, is_uncheckable);
                self.pending = Some(Pending { length, mate: None, assembly });
            }
            let Some(pending) = &mut self.pending else { return Ok(missing) };
            pending.mate = pending.mate.take().or(mate);
            let parts = pending.assembly.missing.iter();
            missing.extend(parts.map(|(&id, &within)| (id, TaskKind::Proof, within)));
            let is_whole = |_: &mut Pending| missing.is_empty();
            let Some(Pending { mate: Some(mate), assembly, .. }) = self.pending.take_if(is_whole)
            else {
                return Ok(missing);
            };
            self.next_proof = work.saturating_add(assembly.steps() as u64 * WORK_PER_STEP);
            (self.proven, self.is_news) = (Some((mate, Some(assembly.evidence()))), true);
        }
    }
}
