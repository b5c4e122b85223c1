//! The search's networks, and their files.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use clap::ValueEnum;
use deepmate_search::lab::{DEFENCE_FEATURES, FEATURES, Network, Settings};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([i16; 32]);

#[derive(Clone, Copy, ValueEnum)]
pub enum Kind {
    /// The odds of a mate and the size of its proof, for the finder and the graph search.
    Mates,
    /// The cheapest refutation, for the prover.
    Refutations,
}

impl Kind {
    pub fn features(self) -> usize {
        match self {
            Kind::Mates => FEATURES,
            Kind::Refutations => DEFENCE_FEATURES,
        }
    }

    pub fn place(self, settings: &mut Settings) -> &mut Option<Network> {
        match self {
            Kind::Mates => &mut settings.network,
            Kind::Refutations => &mut settings.refutations,
        }
    }

    /// The network stays in memory for good, as the built-in ones do.
    pub fn network(self, numbers: &[i16]) -> Result<Network> {
        // Rows that straddle cache lines would be slower than the built-in ones.
        let lines: &[CacheLine] = bytemuck::pod_collect_to_vec(numbers).leak();
        Network::new(&bytemuck::cast_slice(lines)[..numbers.len()], self.features())
            .context("the weights are for another network")
    }

    pub fn read(self, path: &Path) -> Result<Network> {
        let read = || self.network(&bytemuck::pod_collect_to_vec(&fs::read(path)?));
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}

pub fn write(path: &Path, numbers: &[i16]) -> Result<()> {
    fs::write(path, bytemuck::cast_slice(numbers))
        .with_context(|| format!("cannot write {}", path.display()))
}
