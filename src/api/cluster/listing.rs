//! What a file said of its records, as the coordinator keeps it for a detached job.

use deepmate_formats::{input::Record, stated::Stated};
use deepmate_proto::{convert, pb};

use crate::api::case::Case;

pub(crate) fn of_case(case: &Case) -> pb::Record {
    pb::Record {
        stated_mate: case.stated.map(Stated::signed),
        or_more: case.stated.is_some_and(|stated| stated.or_more),
        either_side: case.stated.is_some_and(|stated| stated.is_either_side),
        unsearched: case.is_skipped.then(|| convert::problem_to(&case.problem)),
        warnings: case.warnings.clone(),
        ..of_record(&case.record)
    }
}

pub(crate) fn of_bad_record(record: &Record, cause: String) -> pb::Record {
    pb::Record { error: Some(cause), ..of_record(record) }
}

fn of_record(record: &Record) -> pb::Record {
    let fields = record.fields.iter().cloned().map(|(name, value)| pb::Field { name, value });
    let (line, id) = (record.line, record.id.clone());
    pb::Record { line, id, fields: fields.collect(), ..Default::default() }
}

/// With no position.
pub(crate) fn record(listed: &pb::Record) -> Record {
    let mut record = Record::default();
    (record.line, record.id) = (listed.line, listed.id.clone());
    record.fields = listed.fields.iter().cloned().map(|field| (field.name, field.value)).collect();
    record
}

pub(crate) fn stated(listed: &pb::Record) -> Option<Stated> {
    let signed = listed.stated_mate?;
    let mate = signed.unsigned_abs().try_into().ok()?;
    Some(Stated {
        mate,
        is_lost: signed < 0,
        or_more: listed.or_more,
        is_either_side: listed.either_side,
    })
}
