//! What the page asks of the cluster.

use std::time::Duration;

use deepmate_api::{Cluster, Event, Format, JobPosition, Limits, Problem, results::Layout};
use serde_json::{Value, json};

use crate::{
    form::MOST_POSITIONS,
    http::{BYTES, Refusal, Response},
    view,
};

/// Each problem gets the time of the first. Gives the first job, if they fill several.
pub(crate) fn submit(
    cluster: &Cluster,
    forms: Vec<(Problem, Option<Duration>)>,
) -> Result<Value, Refusal> {
    let limits = Limits::none().time(forms.first().and_then(|&(_, time)| time));
    let mut problems = forms.into_iter().map(|(problem, _)| Ok(problem));
    let first = cluster
        .submit(&mut problems, &limits)?
        .ok_or_else(|| "there is no position to solve".to_owned())?;
    while cluster.submit(&mut problems, &limits)?.is_some() {}
    Ok(json!(first))
}

pub(crate) fn overview(cluster: &Cluster) -> Result<Value, Refusal> {
    let all = cluster.overview()?;
    let jobs = Vec::from_iter(all.jobs.iter().rev());
    Ok(json!({ "jobs": jobs, "workers": all.workers, "faults": all.faults }))
}

/// A line for each of the first positions that are finished.
pub(crate) fn results(cluster: &Cluster, job: u64) -> Result<Value, Refusal> {
    let mut rows = Vec::new();
    let listed = cluster.watch(job, false, |event| {
        if let Event::Record { index: Some(index), answer, is_finished: true } = event {
            let fen = answer.as_ref().map(|answer| answer.problem.fen()).unwrap_or_default();
            let headline =
                answer.map_or_else(|error| format!("Failed: {error}"), |answer| answer.headline());
            rows.push(json!({ "number": index + 1, "fen": fen, "headline": headline }));
        }
        if rows.len() < MOST_POSITIONS { Ok(()) } else { Err(None) }
    });
    match listed {
        Err(Some::<deepmate_api::Error>(error)) => Err(error.into()),
        _ => Ok(rows.into()),
    }
}

/// The page counts from 1.
pub(crate) fn position(cluster: &Cluster, job: u64, number: &str) -> Result<JobPosition, Refusal> {
    let first = cluster.position(job, 0)?;
    match number.parse() {
        Ok(1) => Ok(first),
        Ok(number @ 2..) if number <= first.job.positions => Ok(cluster.position(job, number - 1)?),
        _ => Err(Refusal::missing(format!("position {number} in job {job}"))),
    }
}

/// The position's file with this extension.
pub(crate) fn download(
    cluster: &Cluster,
    position: &JobPosition,
    kind: &str,
) -> Result<Response, Refusal> {
    let (job, index) = (position.job.id, position.index);
    let missing = || Refusal::missing(format!("{kind} file of that position of job {job}"));
    let answer = position
        .answer
        .iter()
        .flatten()
        .find(|_| view::files(position).contains(&kind))
        .ok_or_else(missing)?;
    let body = match (kind, view::test(answer)) {
        ("proof", _) => cluster.proof(job, index)?.into(),
        ("pgn", None) => Layout::new(Format::Pgn, None).encode(Ok(answer)),
        ("pgn", Some(tree)) => tree.to_pgn().into(),
        ("html", Some(tree)) => tree.to_html().into(),
        (_, tree) => {
            let layout = tree.map(|tree| format!("\n{tree}\n")).unwrap_or_default();
            format!(
                "{}\n\n{}{layout}",
                answer.problem.fen(),
                view::text(answer).unwrap_or_default()
            )
            .into()
        }
    };
    let download = Some(format!("deepmate-{job}-{}.{kind}", index + 1));
    Ok(Response { status: 200, content_type: BYTES, download, body })
}
