//! A job's answers, with what its file said of each position.

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Write},
    iter::Peekable,
    vec,
};

use anyhow::{Result, bail};
use deepmate_formats::{
    facts::{Facts, headline},
    results::{Format, Layout, NOT_SEARCHED, Remarks, Row, one_line},
};
use deepmate_model::Problem;
use deepmate_proto::{convert, pb, searches};

use crate::{
    api::{
        case::{Solved, judge_stated, name_first_moves},
        cluster::{client::Client, listing},
        text,
    },
    report::{self, tell},
};

/// Prints the answers in input order, and to stderr how the others are coming on. If it does not
/// wait for them, their mates so far are printed too.
pub fn print(cluster: &Client, job: u64, no_wait: bool, json: bool) -> Result<()> {
    let pb::Description { guidance, listing } = cluster.describe(job)?;
    let records = listing.unwrap_or_default().records.into_iter().peekable();
    let mut printer = Printer { json, guidance, records, next_index: 0, is_first: true };
    let (mut answered, mut positions) = (0, 0);
    let (mut shown, mut waiting) = (BTreeMap::new(), BTreeMap::new());
    let request = pb::WatchRequest { job, from: 0, no_wait };
    cluster.follow::<anyhow::Error>(request, &|| false, &mut |update| {
        positions = update.job.as_ref().map_or(0, |job| job.positions);
        for running in &update.running {
            let (problem, Solved { answer, elapsed, .. }) = printer.read(running)?;
            if shown.insert(running.index, answer.interval) != Some(answer.interval) {
                let (news, effort) =
                    (headline(&problem, &answer), report::effort(answer.nodes, elapsed));
                tell(format_args!("position {} so far: {news} ({effort})", running.index + 1));
            }
            if no_wait && answer.mate().is_some() && running.index >= printer.next_index {
                waiting.insert(running.index, running.clone());
            }
        }
        for result in &update.results {
            waiting.remove(&result.index);
            for (_, earlier) in waiting.extract_if(..result.index, |_, _| true) {
                printer.print(&earlier, false)?;
            }
            printer.print(result, true)?;
            answered += u32::from(result.answer.is_some());
        }
        Ok(())
    })?;
    waiting.values().try_for_each(|running| printer.print(running, false))?;
    printer.skip_to(u32::MAX)?;
    if answered < positions {
        bail!("job {job} has answers for {answered} of its {positions} positions");
    }
    Ok(())
}

struct Printer {
    json: bool,
    guidance: HashMap<u32, pb::Guidance>,
    records: Peekable<vec::IntoIter<pb::Record>>,
    /// Of the position that the next record without an error is of.
    next_index: u32,
    is_first: bool,
}

impl Printer {
    fn read(&self, result: &pb::PositionResult) -> Result<(Problem, Solved)> {
        let (mut problem, solved) = Solved::read(result)?;
        if let Some(guidance) = self.guidance.get(&result.index) {
            searches::guidance_from(&mut problem, guidance)?;
        }
        Ok((problem, solved))
    }

    /// Prints the bad and the unsearched records before a position, and returns its own.
    fn skip_to(&mut self, index: u32) -> Result<pb::Record> {
        while let Some(record) = self.records.next() {
            if let Some(cause) = record.error.clone() {
                let text = format!("error: {}", one_line(&cause));
                self.write(&record, Facts::error(cause), None, &Remarks::default(), text)?;
            } else if let Some(problem) = &record.unsearched {
                let problem = convert::problem_from(problem)?;
                let Solved { answer, elapsed, .. } = Solved::unsearched(&problem);
                let (facts, remarks) =
                    (Facts::new(&problem, &answer, elapsed), Remarks::not_searched());
                self.write(&record, facts, Some((&problem, &[])), &remarks, NOT_SEARCHED.into())?;
            } else if self.next_index == index {
                self.next_index += 1;
                return Ok(record);
            } else {
                self.next_index += 1;
            }
        }
        self.next_index = index.saturating_add(1);
        Ok(pb::Record::default())
    }

    fn print(&mut self, result: &pb::PositionResult, is_finished: bool) -> Result<()> {
        let record = self.skip_to(result.index)?;
        let (problem, Solved { answer, elapsed, warning, .. }) = match self.read(result) {
            Ok(read) => read,
            Err(error) => {
                tell(format_args!("error: position {}: {error:#}", result.index + 1));
                return Ok(());
            }
        };
        let mut remarks = Remarks { warnings: record.warnings.clone(), ..Remarks::default() };
        if let Some(stated) = listing::stated(&record) {
            judge_stated(stated, &problem, &answer, None, &mut remarks);
        }
        name_first_moves(&problem, &mut remarks);
        if !is_finished {
            remarks.more.insert("finished".into(), false.into());
            remarks.notes.push("this is the best so far, and the search is not over".into());
        }
        let text = format!(
            "{}\n{}{}{}",
            report::heading(&problem),
            text::verdict(&problem, &answer),
            text::remarks(&remarks),
            report::effort(answer.nodes, elapsed)
        );
        remarks.warnings.extend(warning.clone());
        let facts = Facts::new(&problem, &answer, elapsed);
        self.write(&record, facts, Some((&problem, &answer.pv)), &remarks, text)?;
        warning.into_iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        Ok(())
    }

    fn write(
        &mut self,
        record: &pb::Record,
        facts: Facts,
        solved: Option<(&Problem, &[deepmate_board::Move])>,
        remarks: &Remarks,
        text: String,
    ) -> io::Result<()> {
        let (mut out, record) = (io::stdout().lock(), &listing::record(record));
        if self.json {
            let solved = solved.map(|(problem, line)| (&problem.game, problem.rules, line));
            let layout = Layout { format: Format::Json, columns: None };
            return out.write_all(&layout.encode(&Row { record, facts, solved, remarks }));
        }
        if !std::mem::take(&mut self.is_first) {
            writeln!(out)?;
        }
        if record.line > 0 {
            writeln!(out, "{}:", report::label(record))?;
        }
        writeln!(out, "{text}")
    }
}
