//! Small files as people write them, each with its right value.

mod solve_support;

use serde_json::Value;
use solve_support::*;

/// A case has a `file` name and its `text`, perhaps in an `encoding`; a `command` and its `flags`;
/// and what is right: fields of the result `rows`, the `exit` status, and what the output `says`
/// or `never` says.
fn fault(case: &Value) -> Option<String> {
    let (text, folder) = (|name: &str| case[name].as_str(), tempfile::tempdir().unwrap());
    let path = folder.path().join(text("file").unwrap());
    let encoding = encoding_rs::Encoding::for_label(text("encoding").unwrap_or("utf-8").as_bytes());
    std::fs::write(&path, encoding.unwrap().encode(text("text").unwrap()).0).unwrap();
    let mut args = vec![text("command").unwrap_or("solve"), path.to_str().unwrap()];
    args.extend(["--json", "--threads", "1", "--time", "10s"]);
    args.extend(case["flags"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let run = Run::of(deepmate(&args));
    let (rows, output) = (run.objects(), format!("{}{}", run.stdout, run.stderr));
    let is_match = |(row, wanted): (&Value, &Value)| {
        wanted.as_object().unwrap().iter().all(|(name, value)| row[name] == *value)
    };
    let has_rows =
        |wanted: &Vec<Value>| rows.len() == wanted.len() && rows.iter().zip(wanted).all(is_match);
    let is_right = case["rows"].as_array().is_none_or(has_rows)
        && case["exit"].as_i64().is_none_or(|status| status == i64::from(run.status))
        && text("says").is_none_or(|part| output.contains(part))
        && text("never").is_none_or(|part| !output.contains(part));
    (!is_right).then(|| format!("{}: status {}\n{output}", case["name"], run.status))
}

#[test]
fn every_file_gets_its_right_value() {
    let cases =
        include_str!("faults.jsonl").lines().map(|line| serde_json::from_str(line).unwrap());
    let faults: Vec<_> = cases.filter_map(|case| fault(&case)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
