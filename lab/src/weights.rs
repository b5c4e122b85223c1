//! The files of the search's networks.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use deepmate_search::lab::{Purpose, Weights};

pub fn read(purpose: Purpose, path: &Path) -> Result<Weights> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let weights = Weights::Fitted(bytemuck::pod_collect_to_vec(&bytes).into());
    ensure!(weights.serve(purpose), "{} is for another network", path.display());
    Ok(weights)
}

pub fn write(path: &Path, weights: &Weights) -> Result<()> {
    fs::write(path, bytemuck::cast_slice(weights.rows()))
        .with_context(|| format!("cannot write {}", path.display()))
}
