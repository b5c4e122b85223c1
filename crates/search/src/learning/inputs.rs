//! An example's moves as a network sees them.

use std::ops::Range;

use deepmate_board::Geometry;
use deepmate_model::example::{Example, Label};

use crate::guide::{
    activity::Activity,
    defences::Defences,
    features::{Feature, View},
    weights::Purpose,
};

/// Its ranges are places in [`Inputs::features`].
pub(super) struct MoveInputs {
    /// Whether it has the shared features too.
    pub is_relative: bool,
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

/// Its memory serves one example after another.
#[derive(Default)]
pub(super) struct Inputs {
    /// Those that most moves share come first.
    pub features: Vec<Feature>,
    pub shared: usize,
    pub moves: Vec<MoveInputs>,
    pub labels: Vec<Label>,
}

impl Inputs {
    /// Moves that end the game are left out.
    #[inline(always)]
    pub fn fill<G: Geometry>(&mut self, purpose: Purpose, example: &Example) {
        self.features.clear();
        self.moves.clear();
        self.labels.clear();
        match purpose {
            Purpose::Mates => self.of_mates::<G>(example),
            Purpose::Refutations => self.of_refutations::<G>(example),
        }
    }

    #[inline(always)]
    fn of_mates<G: Geometry>(&mut self, example: &Example) {
        let (parent, features) = (&example.position, &mut self.features);
        let view = View::new(parent, example.attacks, example.depth);
        view.men(parent, |feature| features.push(feature));
        self.shared = features.len();
        for &(m, label) in &example.moves {
            let child = parent.play_on::<G>(m);
            let Some(activity) = Activity::of::<G>(&child, example.attacks) else { continue };
            let (start, changed) = (features.len(), view.changed_men(parent, m));
            if let Some((_, leaves, captured)) = changed {
                features.extend(leaves.into_iter().chain(captured.into_iter().flatten()));
            }
            let middle = features.len();
            match changed {
                Some((arrives, ..)) => features.extend(arrives),
                None => view.men(&child, |feature| features.push(feature)),
            }
            features.extend(view.situation::<G>(parent, m, &child, &activity));
            let (removed, added) = (start..middle, middle..features.len());
            self.moves.push(MoveInputs { is_relative: changed.is_some(), removed, added });
            self.labels.push(label);
        }
    }

    #[inline(always)]
    fn of_refutations<G: Geometry>(&mut self, example: &Example) {
        self.shared = 0;
        let Some(defences) = Defences::of::<G>(&example.position, example.depth) else { return };
        let features = &mut self.features;
        defences.position_features::<G>(|feature| features.push(feature));
        self.shared = features.len();
        for &(m, label) in &example.moves {
            let start = features.len();
            if defences.move_features::<G>(m, |feature| features.push(feature)).is_some() {
                self.moves.push(MoveInputs {
                    is_relative: true,
                    removed: 0..0,
                    added: start..features.len(),
                });
                self.labels.push(label);
            }
        }
    }
}
