//! The tree as a JSON object.

use deepmate_board::{Move, Position};
use deepmate_model::solution::{Attack, Cut, Defence, Solution};
use serde_json::{Value, json};

pub fn json(root: &Position, solution: &Solution) -> Value {
    let mut object = json!({
        "within": solution.within,
        "soundness": solution.soundness().name(),
        "all_keys": solution.all_keys,
        "duals": solution.duals(),
        "cut": solution.cut.map(|cut| if cut == Cut::Stopped { "stopped" } else { "too-large" }),
    });
    object["keys"] = attacks(root, &solution.keys);
    object["tries"] = attacks(root, &solution.tries);
    object["set_play"] = defences(&root.pass(), &solution.set_play);
    object
}

fn named(before: &Position, m: Move) -> Value {
    json!({ "move": before.uci(m), "san": before.san(m) })
}

fn attacks(before: &Position, list: &[Attack]) -> Value {
    let one = |attack: &Attack| {
        let (mut object, after) = (named(before, attack.m), before.play(attack.m));
        match attack.refutation {
            Some(m) => object["refutation"] = named(&after, m),
            None => object["mate"] = attack.distance.at_most.into(),
        }
        if let Some(play) = &attack.play {
            object["zugzwang"] = (play.threats.is_empty() && !after.is_check()).into();
            object["threats"] = attacks(&after.pass(), &play.threats);
            object["defences"] = defences(&after, &play.defences);
        }
        object
    };
    list.iter().map(one).collect()
}

fn defences(before: &Position, list: &[Defence]) -> Value {
    let one = |defence: &Defence| {
        let mut object = named(before, defence.m);
        object["parries"] = defence.parries.into();
        object["continuations"] = attacks(&before.play(defence.m), &defence.continuations);
        object
    };
    list.iter().map(one).collect()
}
