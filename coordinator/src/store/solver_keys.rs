//! Carrying the bounds of unfinished jobs over to this solver version.
//!
//! A stored vertex is named by its key alone, and keys changed after solver 1. The edges follow
//! from the positions, so a walk from each root meets every vertex and can name it anew.

use std::collections::HashSet;

use anyhow::Result;
use deepmate_board::{Key, Position, Rules};
use deepmate_model::{Node, Problem, SOLVER_VERSION};
use deepmate_proto::{pb, problem::problem_from};
use prost::Message;
use rusqlite::{Connection, OptionalExtension, params};

/// To be called within a transaction. Solver 1 wrote format 1 only, which is upgraded after this.
pub(crate) fn carry_bounds_over(db: &Connection) -> Result<()> {
    let version: u32 = db.query_row("SELECT version FROM solver", [], |row| row.get(0))?;
    if version == SOLVER_VERSION {
        return Ok(());
    }
    db.execute_batch(
        "CREATE TEMP TABLE old AS SELECT * FROM vertices;
         CREATE INDEX temp.old_keys ON old (job, place, key);
         DELETE FROM vertices;",
    )?;
    if version == 1 {
        let mut open =
            db.prepare("SELECT job, place, problem FROM positions WHERE result IS NULL")?;
        let mut rows = open.query([])?;
        while let Some(row) = rows.next()? {
            let problem = problem_from(&pb::Problem::decode(row.get_ref(2)?.as_blob()?)?)?;
            rename_vertices(db, row.get(0)?, row.get(1)?, &problem)?;
        }
    }
    let lost = "SELECT (SELECT count(*) FROM old) - (SELECT count(*) FROM vertices)";
    let dropped: u64 = db.query_row(lost, [], |row| row.get(0))?;
    if dropped > 0 {
        tracing::warn!("dropped {dropped} bounds of solver {version} that cannot be trusted");
    }
    db.execute("UPDATE solver SET version = ?", [SOLVER_VERSION])?;
    Ok(db.execute_batch("DROP TABLE old")?)
}

fn rename_vertices(db: &Connection, job: i64, place: i64, problem: &Problem) -> Result<()> {
    let mut rename = db.prepare_cached(
        "INSERT INTO vertices SELECT job, place, ?4, at_least, at_most, best, expanded,
            split_for_prover, split_for_finder FROM old WHERE job = ?1 AND place = ?2 AND key = ?3
         RETURNING expanded",
    )?;
    let mut waiting = vec![problem.root(problem.mover()), problem.root(!problem.mover())];
    let mut seen = HashSet::new();
    while let Some(node) = waiting.pop() {
        if !seen.insert(node.key()) {
            continue;
        }
        if solver_1::may_collapse(&node.position) {
            // Its bound may be another position's, and so may all that was derived from it.
            db.execute("DELETE FROM vertices WHERE job = ? AND place = ?", [job, place])?;
            break;
        }
        let [old, new] = [solver_1::key(&node, problem), node.key()].map(|key| key.0.to_le_bytes());
        let is_expanded = rename.query_row(params![job, place, old, new], |row| row.get(0));
        if is_expanded.optional()? == Some(true) {
            waiting.extend(node.position.legal_moves().into_iter().map(|m| node.child(m)));
        }
    }
    Ok(())
}

/// The keys of solver 1, which multiplied one bitboard by another.
mod solver_1 {
    use super::*;

    const SEEDS: [u64; 8] = [
        0x243f_6a88_85a3_08d3,
        0x1319_8a2e_0370_7344,
        0xa409_3822_299f_31d0,
        0x082e_fa98_ec4e_6c89,
        0x4528_21e6_38d0_1377,
        0xbe54_66cf_34e9_0c6c,
        0xc0ac_29b7_c97c_50dd,
        0x3f84_d5b5_b547_0917,
    ];

    /// A factor of no bits or of all bits hid its partner.
    pub fn may_collapse(position: &Position) -> bool {
        position.packed().0.iter().any(|word| SEEDS.contains(word) || SEEDS.contains(&!word))
    }

    pub fn key(node: &Node, problem: &Problem) -> Key {
        let rules = node.draws.rules();
        let is_repeated = |position: &&Position| node.draws.seen_twice().contains(&position.key());
        let history = problem.game.positions().iter().filter(is_repeated);
        let mut repeated: Vec<u128> = history.map(|position| hash(position.packed().0)).collect();
        repeated.sort_unstable();
        repeated.dedup();
        let start = with(0, (rules as u64) << 1 | node.attacker as u64);
        let salt = repeated.iter().fold(start, |salt, key| with(salt ^ key, 0));
        let counter = if rules == Rules::Game { node.position.counter() } else { 0 };
        let rest = u64::from(counter) << 1 | u64::from(node.exempt);
        Key(with(hash(node.position.packed().0) ^ salt, rest))
    }

    fn with(key: u128, word: u64) -> u128 {
        let (low, high) = (key as u64, (key >> 64) as u64);
        hash([low, high, high, low, word])
    }

    fn hash([a, b, c, d, e]: [u64; 5]) -> u128 {
        let fold = |a: u64, b: u64| {
            let product = u128::from(a) * u128::from(b);
            product as u64 ^ (product >> 64) as u64
        };
        let half = |s: &[u64], [a, b, c, d]: [u64; 4]| {
            let (left, right) = (fold(a ^ s[0], b ^ s[1]), fold(c ^ s[2], d ^ s[3]));
            fold(left.wrapping_add(e), right ^ s[0]) ^ left.wrapping_add(right.rotate_left(31))
        };
        u128::from(half(&SEEDS[4..], [a, c, d, b])) << 64 | u128::from(half(&SEEDS, [a, b, c, d]))
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::HashMap, fs};

    use deepmate_board::Board;
    use deepmate_model::Interval;

    use super::*;
    use crate::store::Store;

    const PROBLEM_RULES: &[u8] = include_bytes!("../../../tests/cluster/samples/format-1.sqlite");
    const GAME_RULES: &[u8] = include_bytes!("../../../tests/cluster/samples/format-1-game.sqlite");

    #[test]
    fn every_bound_of_solver_1_is_found_again_from_its_root() {
        for sample in [PROBLEM_RULES, GAME_RULES] {
            let directory = tempfile::tempdir().unwrap();
            let file = directory.path().join("jobs.sqlite");
            fs::write(&file, sample).unwrap();
            let old: HashMap<Key, Interval> = {
                let db = Connection::open(&file).unwrap();
                let mut query = db.prepare("SELECT key, at_least, at_most FROM vertices").unwrap();
                let read = |row: &rusqlite::Row| {
                    let interval = Interval { at_least: row.get(1)?, at_most: row.get(2)? };
                    Ok((Key(u128::from_le_bytes(row.get(0)?)), interval))
                };
                query.query_map([], read).unwrap().map(Result::unwrap).collect()
            };
            assert!(old.len() > 20);
            // The second opening must leave the migrated store alone.
            for _ in 0..2 {
                let store = Store::open(directory.path()).unwrap();
                let jobs = store.submissions(&store.unfinished(None).unwrap()).unwrap();
                let position = &jobs.values().next().unwrap()[0];
                let (problem, vertices) = (&position.problem, &position.state.vertices);
                let mut left: HashMap<_, _> = vertices.iter().map(|v| (v.key, v)).collect();
                assert_eq!(left.len(), old.len());
                let mut nodes = vec![problem.root(problem.mover()), problem.root(!problem.mover())];
                while let Some(node) = nodes.pop() {
                    let Some(vertex) = left.remove(&node.key()) else { continue };
                    assert_eq!(vertex.interval, old[&solver_1::key(&node, problem)]);
                    let moves = node.position.legal_moves();
                    nodes.extend(moves.iter().filter(|_| vertex.expanded).map(|&m| node.child(m)));
                }
                assert!(left.is_empty());
            }
        }
    }

    #[test]
    fn a_position_whose_old_key_collapsed_is_not_trusted() {
        let men = "BBQBBQ1R/R1BR1K1B/B1BRQRBB/BRB1BQ1B/Q1Brbq1b/QQqrr1br/Q2brrk1/bbb1q1r";
        let problems = ["r", "R"].map(|last| {
            let position = Position::from_fen(&format!("{men}{last} w"), Board::Standard).unwrap();
            assert!(solver_1::may_collapse(&position));
            Problem::new(position, Rules::Problem)
        });
        let [a, b] = problems.each_ref().map(|problem| problem.root(problem.mover()));
        assert_eq!(solver_1::key(&a, &problems[0]), solver_1::key(&b, &problems[1]));
        assert_ne!(a.key(), b.key());
        assert!(!solver_1::may_collapse(&Position::initial()));
    }
}
