//! `deepmate jobs`.

mod answers;
mod list;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;

use crate::{
    access::{Access, DEFAULT_URL},
    exports::PROOF,
    flags::{parse_budget, parse_time},
    report::tell,
};

const EXAMPLES: &str = "\
Examples:
  deepmate solve problems.epd --cluster http://127.0.0.1:7878 --detach
  deepmate jobs list
  deepmate jobs watch 1
  deepmate jobs pause 1
  deepmate jobs resume 1 --time 8h --budget 200
  deepmate jobs result 1 --json
  deepmate jobs result 1 --magazine --html solution.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The coordinator to ask
    #[arg(long, value_name = "URL", env = "DEEPMATE_COORDINATOR", default_value = DEFAULT_URL, global = true)]
    cluster: String,
    /// Print one JSON object for each job or answer
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    access: Access,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the jobs with their speeds and forecasts, and the workers
    List,
    /// Follow a job to its end, and print its answers as they come
    Watch(answers::Args),
    /// Stop a job; each position keeps its best answer so far
    Cancel { job: u64 },
    /// Free a job's workers and stop its clock
    Pause { job: u64 },
    /// Go on with a paused, cancelled or timed-out job from its stored bounds
    Resume {
        job: u64,
        /// Time for each position from now, such as 10s, 2h or none [default: the rest of its time
        /// if paused, else all of it again]
        #[arg(long, value_parser = parse_time)]
        time: Option<Duration>,
        /// Core-hours for the whole job, with those that it has used, or none [default: as before]
        #[arg(long, value_name = "CORE-HOURS", value_parser = parse_budget)]
        budget: Option<Duration>,
    },
    /// Print the answers that a job has, and the mates so far; the exit status is 1 if it is not done
    Result {
        #[command(flatten)]
        answers: answers::Args,
        /// Write the proof of one position to this file
        #[arg(long, value_name = "FILE")]
        proof: Option<PathBuf>,
        /// The position whose proof is wanted, counted from 1
        #[arg(long, value_name = "N", requires = "proof", default_value_t = 1)]
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        position: u32,
    },
    /// Remove a finished job with its answers
    Delete { job: u64 },
}

pub fn run(Args { action, cluster, json, access }: Args) -> Result<ExitCode> {
    let budget = if let Action::Resume { budget, .. } = action { budget } else { None };
    let cluster = access.connect(&cluster, budget)?;
    let print = |job| list::print_jobs(&[job], &cluster.overview()?.running, json);
    match action {
        Action::List => list::print_all(&cluster, json)?,
        Action::Watch(answers) => return answers::print(&cluster, answers, true, json),
        Action::Cancel { job } => print(cluster.cancel(job)?)?,
        Action::Pause { job } => print(cluster.pause(job)?)?,
        Action::Resume { job, time, .. } => print(cluster.resume(job, time)?)?,
        Action::Result { answers, proof, position } => {
            if let Some(path) = proof {
                PROOF.write(&path, &cluster.proof(answers.job, position - 1)?)?;
            }
            return answers::print(&cluster, answers, false, json);
        }
        Action::Delete { job } => {
            cluster.delete(job)?;
            tell(format_args!("deleted job {job}"));
        }
    }
    Ok(ExitCode::SUCCESS)
}
