//! The file of the finder's network.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use deepmate_search::lab::Network;

/// The network stays in memory for good, as the built-in one does.
pub fn read(path: &Path) -> Result<&'static Network> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() == size_of::<Network>(), "{} is not for this network", path.display());
    Ok(from_numbers(bytemuck::pod_collect_to_vec(&bytes)))
}

/// The rows of the first layer, then those of the outputs.
pub fn from_numbers(numbers: Vec<i16>) -> &'static Network {
    bytemuck::from_bytes(bytemuck::cast_slice(numbers.leak()))
}

pub fn write(path: &Path, network: &Network) -> Result<()> {
    fs::write(path, bytemuck::bytes_of(network))
        .with_context(|| format!("cannot write {}", path.display()))
}
