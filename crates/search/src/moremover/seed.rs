//! Taking up what an answer and its tree already hold, so that a test goes on where it stopped.

use deepmate_model::{
    Answer, Distance, Interval,
    analysis::{Analysis, Attack, Play},
};

use super::{
    main_line::Subject,
    vertices::{Id, SETTLED, Vertices},
};

pub(super) fn seed(vertices: &mut Vertices, subject: Subject, answer: &Answer, earlier: &Analysis) {
    let root = subject.root;
    earlier.post_key.iter().for_each(|play| seed_play(vertices, root, play));
    seed_attacks(vertices, root, &earlier.keys);
    let keys =
        Vec::from_iter(answer.keys.iter().map(|key| Attack::within(key.first, key.interval)));
    seed_attacks(vertices, root, &keys);
    vertices.learn(root, answer.interval);
    if earlier.complete && earlier.post_key.is_none() {
        rule_out_others(vertices, root, &earlier.keys, earlier.stipulation.moves());
    } else if answer.all_keys {
        rule_out_others(vertices, root, &keys, subject.limit.unwrap_or(answer.interval.at_most));
    }
}

fn seed_attacks(vertices: &mut Vertices, id: Id, attacks: &[Attack]) {
    for attack in attacks {
        let Interval { at_least, at_most } = attack.distance;
        let after = vertices.child(id, attack.m);
        attack.play.iter().for_each(|play| seed_play(vertices, after, play));
        let at_least = at_least.saturating_sub(1);
        vertices.learn(after, Interval { at_least, at_most: at_most - 1 });
        vertices.learn_mate(id, (attack.m, after), at_most);
        if attack.is_main || vertices[id].chosen.is_none() {
            vertices.choose(id, attack.m);
        }
    }
}

fn seed_play(vertices: &mut Vertices, id: Id, play: &Play) {
    if let Some((threats, node)) = play.threats.as_ref().zip(vertices[id].node.passed()) {
        let threat = vertices.id(node);
        match threats.first() {
            Some(first) => seed_quickest(vertices, threat, threats, first.distance),
            None => vertices.learn(threat, Interval::no_mate_within(play.length() - 1)),
        }
    }
    for defence in &play.defences {
        let (after, attacks) = (vertices.child(id, defence.m), &defence.continuations);
        let Some(first) = attacks.first() else { continue };
        seed_quickest(vertices, after, attacks, first.distance);
        if defence.has_all_continuations {
            rule_out_others(vertices, after, attacks, first.length());
        }
        if defence.is_main || play.defences.len() == 1 {
            vertices.choose(id, defence.m);
        }
    }
    if play.has_all_defences {
        vertices.learn(id, Interval::mate_within(play.length() - 1));
        vertices.restore_defences(id);
    }
}

fn seed_quickest(vertices: &mut Vertices, id: Id, attacks: &[Attack], distance: Interval) {
    seed_attacks(vertices, id, attacks);
    vertices.learn(id, distance);
    if attacks.len() > 1 {
        vertices.credit(id, SETTLED);
    }
}

fn rule_out_others(vertices: &mut Vertices, id: Id, attacks: &[Attack], within: Distance) {
    vertices.expand(id);
    for (m, child) in vertices[id].edges.clone() {
        if attacks.iter().all(|attack| attack.m != m) {
            vertices.learn(child, Interval::no_mate_within(within - 1));
        }
    }
}
