//! What a certificate rules out: a shorter mate, any mate, or another key.
//!
//! Each refutation is checked by itself, with the others taken as true. That is sound: of all the
//! mates that refutations wrongly deny, take the quickest. The defence to its key leads to a quicker
//! one, which another refutation denies or the search would have found.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    io::BufRead,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use crate::{
    Effort, Keys, Refusal, SEARCHED_MOVES, Verified,
    chess::{Move, Packed, Position},
    header::Header,
    lines::{Lines, number},
    refutations::{NEVER, Refutation, Refutations, moves, one_less},
    search::{Search, relevant},
};

/// Neighbours share most of their positions, so a thread takes several refutations at once.
const CHUNK: usize = 16;
const SHARDS: usize = 64;
/// A shard forgets its positions when it has this many, so that all take under 200 MB.
const SHARD_SIZE: usize = 56_000;

pub struct RuledOut {
    /// The line of `at_least`. The keys come next.
    line: u64,
    at_least: u32,
    keys: Option<(u32, Vec<Move>)>,
    refutations: Refutations,
}

impl RuledOut {
    /// The line after the last refutation is left to be read.
    pub fn read(header: &Header, lines: &mut Lines<impl BufRead>) -> Result<RuledOut, String> {
        let at_least = moves(lines.field("at-least")?)?;
        let line = lines.number();
        let keys = lines.optional_field("keys")?.map(|text| read_keys(header, text)).transpose()?;
        let mut refutations = Refutations::default();
        let mut next = line + 1 + u64::from(keys.is_some());
        while let Some(text) = lines.optional_field("no-mate")? {
            refutations.read(header, next, text)?;
            next += 1;
        }
        Ok(RuledOut { line, at_least, keys, refutations })
    }

    /// Adds what it has checked to `found`.
    pub fn check(
        self,
        header: &Header,
        effort: Effort,
        found: &mut Verified,
    ) -> Result<(), Refusal> {
        self.check_root(header)?;
        check_all(header, &self.refutations, effort)?;
        found.refutations = self.refutations.all.len() as u64;
        found.claim.at_least = Some(self.at_least).filter(|&moves| moves != NEVER);
        found.claim.keys = self.keys.map(|(within, keys)| Keys {
            within,
            moves: keys.iter().map(Move::to_string).collect(),
        });
        Ok(())
    }

    fn check_root(&self, header: &Header) -> Result<(), Refusal> {
        let (root, mut search) = (&header.root, Search::new(header, &self.refutations));
        let counter = if header.has_game_rules() { header.counter } else { 0 };
        let within = one_less(self.at_least);
        let holds = match header.claim.mated {
            true => search.has_defence(None, root, counter, within),
            false => search.has_no_mate(root, counter, within),
        };
        if !holds {
            return Err(Refusal { line: self.line, cause: not_ruled_out(root, within) });
        }
        let Some((within, keys)) = &self.keys else { return Ok(()) };
        let mut cause = String::new();
        let has_other = root.any_move(|m, next| {
            let counter = search.counter_after(root, m, counter);
            cause = format!("after {m}, {}", not_ruled_out(next, within - 1));
            !keys.contains(&m) && !search.refutes(m, next, counter, within - 1)
        });
        if has_other { Err(Refusal { line: self.line + 1, cause }) } else { Ok(()) }
    }
}

fn read_keys(header: &Header, text: &str) -> Result<(u32, Vec<Move>), String> {
    let mut words = text.split_ascii_whitespace();
    let (within, mut keys) = (number(words.next().unwrap_or(""))?, Vec::new());
    if header.claim.mated || header.claim.within.is_none_or(|mate| !(mate..NEVER).contains(&within))
    {
        return Err("keys need the claim of a mate, and at least its number of moves".into());
    }
    for word in words {
        match Move::parse(word)? {
            m if header.root.play(m).is_none() => return Err(format!("the key {m} is not legal")),
            m if keys.contains(&m) => return Err(format!("the key {m} comes twice")),
            m => keys.push(m),
        }
    }
    Ok((within, keys))
}

fn not_ruled_out(position: &Position, within: u32) -> String {
    match within {
        NEVER => format!("no refutation rules out every mate in {position}"),
        0 => format!("{position} is checkmate"),
        _ if within > SEARCHED_MOVES.into() => {
            format!("no refutation rules out a mate within {within} in {position}")
        }
        _ => format!("there is a mate within {within} in {position}"),
    }
}

/// Of several faults, the first is named among those that the threads have come to.
fn check_all(header: &Header, refutations: &Refutations, effort: Effort) -> Result<(), Refusal> {
    let (all, next, searched) = (&refutations.all, AtomicUsize::new(0), Searched::new());
    let work = || {
        let mut search = Search::new(header, refutations);
        let mut chunks =
            std::iter::from_fn(|| all.chunks(CHUNK).nth(next.fetch_add(1, Relaxed))).flatten();
        let refusal = chunks.find_map(|refutation| {
            let cause = match (effort.should_stop)() {
                true => "the check was stopped".into(),
                false => check(refutation, &mut search, &searched).err()?,
            };
            Some(Refusal { line: refutation.line, cause })
        });
        refusal.inspect(|_| next.store(all.len(), Relaxed))
    };
    let helpers = effort.threads.min(all.len().div_ceil(CHUNK)).saturating_sub(1);
    let refusal = thread::scope(|scope| {
        // A thread that the system refuses only leaves more for the others.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let (helpers, own) = (Vec::from_iter((0..helpers).map_while(spawn)), work());
        let join = |helper: thread::ScopedJoinHandle<_>| {
            helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        helpers.into_iter().filter_map(join).chain(own).min_by_key(|it: &Refusal| it.line)
    });
    refusal.map_or(Ok(()), Err)
}

fn check(refutation: &Refutation, search: &mut Search, searched: &Searched) -> Result<(), String> {
    let Refutation { position, usual, others, .. } = refutation;
    let (within, mut used, mut outcome) = (one_less(refutation.within), 0, Ok(()));
    position.any_move(|attack, attacked| {
        let own = others.iter().find(|&&(other, _)| other == attack).map(|&(_, defence)| defence);
        used += usize::from(own.is_some());
        let counter = search.counter_after(position, attack, refutation.counter);
        outcome = answer(attacked, counter, own.or(*usual), within, search, searched)
            .map_err(|cause| format!("in {position}, after {attack}: {cause}"));
        outcome.is_err()
    });
    if outcome.is_ok() && used < others.len() {
        return Err(format!("in {position}, an attack is illegal or comes twice"));
    }
    outcome
}

/// Checks the defence to an attack, after which the attacker has `within` more moves.
fn answer(
    attacked: &Position,
    counter: u32,
    defence: Option<Move>,
    within: u32,
    search: &mut Search,
    searched: &Searched,
) -> Result<(), String> {
    if attacked.is_checkmate() {
        return Err("the defender is checkmated".into());
    } else if search.is_drawn(attacked, counter)
        || attacked.cannot_mate(!attacked.turn)
        || !attacked.any_move(|_, _| true)
    {
        return Ok(());
    }
    let m = defence.ok_or("there is no defence")?;
    let next = attacked.play(m).ok_or_else(|| format!("the defence {m} is not legal"))?;
    let counter = search.counter_after(attacked, m, counter);
    let holds = search.is_drawn(&next, counter)
        || within == SEARCHED_MOVES.into() && !searched.take(&next, relevant(counter, within))
        || search.has_no_mate(&next, counter, within);
    if holds {
        Ok(())
    } else {
        Err(format!("after the defence {m}, {}", not_ruled_out(&next, within)))
    }
}

/// The positions that some thread has taken on for the longest search. If that finds a mate, the
/// whole certificate is refused, so the others need not wait for it.
struct Searched {
    shards: [Mutex<HashSet<(Packed, u32)>>; SHARDS],
    hasher: RandomState,
}

impl Searched {
    fn new() -> Searched {
        Searched { shards: std::array::from_fn(|_| Mutex::default()), hasher: RandomState::new() }
    }

    /// Returns whether the position is new.
    fn take(&self, position: &Position, counter: u32) -> bool {
        let key = (position.packed(), counter);
        let shard = &self.shards[self.hasher.hash_one(key) as usize % SHARDS];
        let mut shard = shard.lock().expect("no holder of this lock panics");
        if shard.len() == SHARD_SIZE {
            shard.clear();
        }
        shard.insert(key)
    }
}
