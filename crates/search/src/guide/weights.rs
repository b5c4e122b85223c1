//! The numbers of a network: those in the program, or those that were fitted later.

use std::sync::Arc;

use super::{
    defences::DEFENCE_FEATURES,
    features::FEATURES,
    network::{Network, OUTPUT_ROWS, Row},
};

#[repr(C, align(64))]
struct Aligned<T: ?Sized>(T);

static MATES: &Aligned<[u8]> = &Aligned(*include_bytes!("weights.bin"));
static REFUTATIONS: &Aligned<[u8]> = &Aligned(*include_bytes!("refutations.bin"));

/// What a network is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The odds of a mate and the size of its proof, for the finder and the graph search.
    Mates,
    /// The cheapest refutation, for the prover.
    Refutations,
}

impl Purpose {
    pub fn features(self) -> usize {
        match self {
            Purpose::Mates => FEATURES,
            Purpose::Refutations => DEFENCE_FEATURES,
        }
    }
}

/// A row for each feature, and then the outputs'. A file has them so too, little-endian.
#[derive(Clone)]
pub enum Weights {
    BuiltIn(&'static [Row]),
    Fitted(Arc<[Row]>),
}

impl Weights {
    /// `None` on a big-endian machine, which then searches without guidance.
    pub(crate) fn built_in(purpose: Purpose) -> Option<Weights> {
        let bytes = if purpose == Purpose::Mates { MATES } else { REFUTATIONS };
        let weights = Weights::BuiltIn(bytemuck::cast_slice(&bytes.0));
        (cfg!(target_endian = "little") && weights.serve(purpose)).then_some(weights)
    }

    /// What each weight differs from that of `base` by.
    pub(crate) fn minus(&self, base: &Weights) -> Vec<i16> {
        let [own, base] = [self, base].map(|it| bytemuck::cast_slice::<_, i16>(it.rows()));
        own.iter().zip(base).map(|(own, base)| own.wrapping_sub(*base)).collect()
    }

    /// The reverse. `None` unless there is a change for each weight.
    pub(crate) fn plus(&self, changes: &[i16]) -> Option<Weights> {
        let mut rows: Arc<[Row]> = self.rows().into();
        let weights = bytemuck::cast_slice_mut::<_, i16>(Arc::get_mut(&mut rows)?);
        weights.iter_mut().zip(changes).for_each(|(own, change)| *own = own.wrapping_add(*change));
        (weights.len() == changes.len()).then_some(Weights::Fitted(rows))
    }

    /// Whether there is a row for each feature.
    pub fn serve(&self, purpose: Purpose) -> bool {
        self.rows().len() == purpose.features() + OUTPUT_ROWS
    }

    #[inline(always)]
    pub fn rows(&self) -> &[Row] {
        match self {
            Weights::BuiltIn(rows) => rows,
            Weights::Fitted(rows) => rows,
        }
    }

    #[inline(always)]
    pub(crate) fn network(&self) -> Option<Network<'_>> {
        let (inputs, outputs) = self.rows().split_last_chunk()?;
        Some(Network { inputs, outputs })
    }
}
