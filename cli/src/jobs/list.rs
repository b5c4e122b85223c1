//! Jobs, workers and faults in tables.

use std::io::{self, Write};

use anyhow::Result;
use deepmate_api::{Cluster, Job, JobPosition, Overview, Worker, one_line};

use crate::report::{self, tell};

pub fn print_all(cluster: &Cluster, json: bool) -> Result<()> {
    let Overview { jobs, running, workers, faults, .. } = cluster.overview()?;
    print_jobs(&jobs, &running, json)?;
    if !json {
        let mut out = io::stdout().lock();
        writeln!(out, "\n{:<24} {:>7} {:>6} {:>8}", "worker", "threads", "tasks", "nodes")?;
        for Worker { name, threads, tasks, nodes, draining, .. } in workers {
            let (nodes, note) = (report::count(nodes), if draining { "  draining" } else { "" });
            writeln!(out, "{name:<24} {threads:>7} {tasks:>6} {nodes:>8}{note}")?;
        }
    }
    faults.iter().for_each(|fault| tell(format_args!("warning: {}", one_line(fault))));
    Ok(())
}

/// Below a job stands its position that is `running`.
pub fn print_jobs(jobs: &[Job], running: &[JobPosition], json: bool) -> Result<()> {
    let mut out = io::stdout().lock();
    if !json {
        let [job, state, answered, nodes] = ["job", "state", "answered", "nodes"];
        writeln!(out, "{job:>5}  {state:<9} {answered:>11} {nodes:>8}  first position")?;
    }
    for job in jobs {
        let (mut object, mut lines) = (serde_json::to_value(job)?, Vec::new());
        if job.core_hours > 0.0 || job.budget.is_some() {
            lines.push(format!("has used {}", job.cost()));
        }
        let position = running.iter().find(|it| it.job.id == job.id);
        if let Some(JobPosition { index, answer: Ok(Some(best)), pace, activity, .. }) = position {
            let (news, effort) = (best.headline(), report::effort(best.nodes, best.elapsed));
            lines.push(format!("position {}: {news} ({effort}{})", index + 1, report::speed(pace)));
            lines.extend(activity.map(|activity| activity.to_string()));
            lines.extend([pace.depth_times(), pace.forecast()].into_iter().flatten());
            let progress = &mut object["progress"];
            *progress = pace.json();
            progress["activity"] = serde_json::to_value(activity)?;
            progress["position"] = (index + 1).into();
            (progress["mate"], progress["at_least"]) = (best.mate.into(), best.at_least.into());
            progress["longer_mate"] = best.longer_mate.into();
        }
        if json {
            writeln!(out, "{object}")?;
        } else {
            let Job { id, state, finished, positions, nodes, fen, .. } = job;
            let (answered, nodes) = (format!("{finished}/{positions}"), report::count(*nodes));
            writeln!(out, "{id:>5}  {state:<9} {answered:>11} {nodes:>8}  {fen}")?;
            lines.iter().try_for_each(|line| writeln!(out, "{:7}{line}", ""))?;
        }
    }
    Ok(())
}
