//! To and from [`Solution`], which holds direct mates only and has no part that is half tested.

use deepmate_board::Game;

use super::{Analysis, Attack, Defence, Play, Stage};
use crate::{
    solution::{self, Solution},
    stipulation::Stipulation,
};

impl Analysis {
    pub fn from_solution(game: Game, solution: &Solution) -> Analysis {
        Analysis {
            keys: attacks(&solution.keys),
            complete: solution.all_keys,
            tries: attacks(&solution.tries),
            set_play: defences(&solution.set_play),
            stage: if solution.cut.is_some() { Stage::Variations } else { Stage::Done },
            cut: solution.cut,
            ..Analysis::new(game, Stipulation::direct_mate(solution.within))
        }
    }

    pub fn to_solution(&self) -> Solution {
        Solution {
            within: self.stipulation.moves(),
            keys: whole_attacks(&self.keys),
            all_keys: self.complete,
            tries: whole_attacks(&self.tries),
            set_play: whole_defences(&self.set_play).unwrap_or_default(),
            cut: self.cut,
        }
    }
}

fn attacks(list: &[solution::Attack]) -> Vec<Attack> {
    let one = |attack: &solution::Attack| {
        let play = (attack.play.is_some() || attack.refutation.is_some()).then(|| Play {
            threats: attack.play.as_ref().map(|play| attacks(&play.threats)),
            defences: attack.play.as_ref().map_or(Vec::new(), |play| defences(&play.defences)),
            refutations: attack.refutation.into_iter().collect(),
            has_all_defences: attack.play.is_some(),
        });
        Attack { m: attack.m, distance: attack.distance, play: play.map(Box::new) }
    };
    list.iter().map(one).collect()
}

fn defences(list: &[solution::Defence]) -> Vec<Defence> {
    let one = |&solution::Defence { m, parries, ref continuations }| Defence {
        m,
        parries,
        continuations: attacks(continuations),
        has_all_continuations: true,
    };
    list.iter().map(one).collect()
}

fn whole_attacks(list: &[Attack]) -> Vec<solution::Attack> {
    let whole = |play: &Play| {
        let threats = play.threats.as_ref().filter(|_| play.has_all_defences)?;
        let defences = whole_defences(&play.defences)?;
        Some(solution::Play { threats: whole_attacks(threats), defences })
    };
    let one = |attack: &Attack| solution::Attack {
        m: attack.m,
        distance: attack.distance,
        refutation: attack.refutations().first().copied(),
        play: attack.play.as_deref().and_then(whole),
    };
    list.iter().map(one).collect()
}

fn whole_defences(list: &[Defence]) -> Option<Vec<solution::Defence>> {
    let one = |&Defence { m, parries, ref continuations, has_all_continuations }| {
        has_all_continuations.then(|| solution::Defence {
            m,
            parries,
            continuations: whole_attacks(continuations),
        })
    };
    list.iter().map(one).collect()
}
