//! Every front end gives the same answers. Python takes part if `PYTHON_WITH_DEEPMATE` names an
//! interpreter that has the package, as it does in `.ci/python`.

use std::process::Command;

use deepmate::{Engine, Limits, Options, Problem, Solver, Tables};
use serde_json::{Value, json};

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, assert_has, wait_until},
};

const PYTHON: &str = "
import deepmate, json, sys
url, asked = sys.argv[1], json.loads(sys.argv[2])
fen, cluster = asked.pop('fen'), deepmate.Cluster(url)
print(json.dumps([
    deepmate.Solver(threads=1).solve(fen, **asked).to_dict(),
    cluster.solve(fen, **asked).to_dict(),
    cluster.results(cluster.submit([fen], **asked)[0])[0].to_dict(),
]))";

/// With Python's keywords, and the verdict.
fn problems() -> [(Value, &'static str); 11] {
    [
        (json!({"fen": MORPHY}), "mate"),
        (json!({"fen": "1N3B2/5p2/2R2p2/1p1kpp2/1P2rp2/2P1pB2/2P1P1K1/8 w - -"}), "mate"),
        (
            json!({"fen": "r1b1kb1r/pppp1ppp/5q2/4n3/3KP3/2N3PN/PPP4P/R1BQ1B1R b kq -", "hint": "Bc5+"}),
            "mate",
        ),
        (json!({"fen": "k7/8/1K6/8/8/8/8/7R b - -"}), "mated"),
        (json!({"fen": "r3k3/1pp5/8/8/8/8/1PPQ4/4K1N1 w - -", "mate": 3}), "no-mate"),
        (
            json!({"fen": "3k4/8/8/8/8/8/1R6/R3K3 w - -", "moves": "Ra7 Kc8", "solution": "Rh2 Kb8"}),
            "mate",
        ),
        (
            json!({"fen": "r3k3/p1p5/Q3K3/8/8/8/8/8 w - - 0 1", "moves": "Qb5+ Kf8", "mate": 2, "test": true}),
            "no-mate",
        ),
        (json!({"fen": "8/5P1k/5K2/8/8/8/8/8 w - -", "mate": 2, "test": true}), "mate"),
        (json!({"fen": "8/6P1/8/8/8/8/2R5/K6k b - -", "stip": "h#2", "test": true}), "solved"),
        (
            json!({"fen": "KB3N2/P1P1p1P1/5P1k/4P2p/7P/8/6B1/7b w - -", "stip": "s#3", "test": true}),
            "solved",
        ),
        (
            json!({"fen": "8/8/8/8/8/1K6/7R/6k1 b - -", "stip": "ser-h#1", "test": true}),
            "no-solution",
        ),
    ]
}

fn flags(asked: &Value) -> Vec<String> {
    let flag = |(name, value): (&String, &Value)| match (name.as_str(), value.as_str()) {
        ("fen", Some(fen)) => fen.into(),
        ("test", _) => "--all-keys".into(),
        (_, text) => format!("--{name}={}", text.map_or(value.to_string(), String::from)),
    };
    asked.as_object().unwrap().iter().map(flag).collect()
}

fn problem(asked: &Value) -> Problem {
    let set = |options: Options, (name, value): (&String, &Value)| match (
        name.as_str(),
        value.as_str(),
    ) {
        ("stip", Some(text)) => options.stipulation(text).unwrap(),
        ("moves", Some(text)) => options.moves(text),
        ("hint", Some(text)) => options.hint(text),
        ("solution", Some(text)) => options.solution(text),
        ("mate", _) => options.mate(value.as_u64().unwrap() as u16),
        ("test", _) => options.test(true),
        _ => options,
    };
    let options = asked.as_object().unwrap().iter().fold(Options::new(), set);
    Problem::with(asked["fen"].as_str().unwrap(), &options).unwrap()
}

fn on_the_page(cluster: &Cluster, asked: &Value) -> Value {
    let mut form = json!({});
    for (name, value) in asked.as_object().unwrap() {
        match (name.as_str(), value.as_str()) {
            ("stip", Some(text)) => {
                let (kind, length) = text.split_at(text.len() - 1);
                (form["stipulation"], form["mate"]) = (kind.into(), length.into());
            }
            ("test", _) => form["goal"] = "test".into(),
            (_, text) => form[name] = text.map_or(value.to_string(), String::from).into(),
        }
    }
    let body = |response: String| {
        serde_json::from_str::<Value>(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    };
    let job = body(cluster.request(
        "POST",
        "/dashboard/jobs",
        "Content-Type: application/json\r\n",
        &form.to_string(),
    ));
    let view = || body(cluster.get(&format!("/dashboard/jobs/{}/positions/1", job["job"]), ""));
    wait_until(|| view()["finished"] == true);
    view()
}

fn in_python(cluster: &Cluster, asked: &Value) -> Vec<Value> {
    let Some(python) = std::env::var_os("PYTHON_WITH_DEEPMATE") else { return Vec::new() };
    let mut command = Command::new(python);
    let output = command
        .args(["-c", PYTHON, &cluster.url, &asked.to_string()])
        .env("DEEPMATE_TABLES", "none")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn without_effort(mut object: Value) -> Value {
    object
        .as_object_mut()
        .unwrap()
        .retain(|name, _| !["seconds", "nodes"].contains(&name.as_str()));
    object
}

#[test]
fn every_kind_of_problem_gets_the_same_answer_everywhere() {
    let cluster = Cluster::start(&[]);
    let (_workers, remote) =
        (cluster.workers::<1>(), deepmate::Cluster::connect(&cluster.url).unwrap());
    for (asked, verdict) in problems() {
        let ask = |engine: &dyn Engine| {
            engine.answer(&problem(&asked), &Limits::none(), &mut |_| {}).unwrap()
        };
        let answer = ask(&Solver::builder().threads(1).tables(Tables::None).build().unwrap());
        let expected = without_effort(serde_json::from_str(&answer.to_json()).unwrap());
        assert_eq!(expected["verdict"], verdict, "{asked}");

        let flags = flags(&asked);
        let solve =
            [&["solve", "--threads=1"][..], &Vec::from_iter(flags.iter().map(String::as_str))]
                .concat();
        let with = |more: &[&'static str]| [&solve, more].concat();
        let job = cluster.run(&with(&["--detach"])).stdout;
        let objects = [
            run(&with(&["--json"])).object(),
            cluster.run(&with(&["--json"])).object(),
            cluster.run(&["jobs", "watch", job.trim(), "--json"]).object(),
            serde_json::from_str(&ask(&remote).to_json()).unwrap(),
        ];
        for (way, object) in objects.into_iter().chain(in_python(&cluster, &asked)).enumerate() {
            assert_eq!(without_effort(object), expected, "way {way} for {asked}");
        }

        let tree =
            answer.tree().filter(|_| asked["test"] == true).map(|tree| format!("\n{tree}\n"));
        let text = answer.to_text(None) + &tree.unwrap_or_default();
        for printed in
            [run(&solve), cluster.run(&solve), cluster.run(&["jobs", "result", job.trim()])]
        {
            assert_has(&printed.stdout, &text);
        }

        let page = on_the_page(&cluster, &asked);
        assert_eq!(
            (&page["headline"], &page["answer"]["pv"]),
            (&json!(answer.headline()), &json!(answer.pv)),
            "{asked}"
        );
        for field in ["verdict", "mate", "audit", "soundness"] {
            assert_eq!(page["answer"][field], expected[field], "{field} for {asked}");
        }
    }
}

#[test]
fn a_cluster_can_be_used_from_within_a_runtime() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (remote, problem) =
            (deepmate::Cluster::connect(&cluster.url).unwrap(), MORPHY.parse().unwrap());
        assert_eq!(remote.solve(&problem, &Limits::none()).unwrap().keys, ["a1a6"]);
        let refusal = remote.solve(&problem, &Limits::none().nodes(5)).unwrap_err();
        assert_eq!(refusal.kind(), deepmate::ErrorKind::BadInput);
    });
}
