//! The flags that name a cluster.

pub mod access;

use anyhow::Result;

use self::access::Access;
use crate::{api::cluster::client::Client, report::tell};

/// The flags of `solve` that concern a cluster, to be flattened into its own.
#[derive(clap::Args)]
#[group(id = "remote")]
#[command(next_help_heading = "Cluster")]
pub struct Args {
    /// Solve on the cluster of this coordinator, such as http://127.0.0.1:7878
    #[arg(long, value_name = "URL")]
    pub cluster: Option<String>,
    /// Submit the job, print its number and leave it running
    #[arg(long, requires = "cluster")]
    pub detach: bool,
    #[command(flatten)]
    access: Access,
}

impl Args {
    /// The cluster that `--cluster` names, if it was given. Fails if it cannot be reached.
    pub fn connect(&self) -> Result<Option<Client>> {
        self.cluster.as_deref().map(|url| connect(url, &self.access)).transpose()
    }
}

pub fn connect(url: &str, access: &Access) -> Result<Client> {
    Ok(Client::connect(access.link(url)?, Box::new(|notice| tell(notice)))?)
}
