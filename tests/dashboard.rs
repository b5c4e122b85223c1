//! The web page's routes, on a real coordinator.

mod solve_support;

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::Child,
};

use serde_json::{Value, json};
use solve_support::{MORPHY, START, assert_has, deepmate, solve_stdin, wait_until};
use tempfile::TempDir;

const TOKEN: &str = "Authorization: Bearer sesame\r\n";
const JSON: &str = "Content-Type: application/json\r\n";

struct Site {
    address: String,
    processes: Vec<Child>,
    directory: TempDir,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Site {
    fn start() -> Site {
        let directory = TempDir::new().unwrap();
        let mut site = Site { address: String::new(), processes: Vec::new(), directory };
        std::fs::write(site.token_file(), "sesame").unwrap();
        let state = site.directory.path().join("state");
        site.spawn(&["coordinator", "--listen", "127.0.0.1:0", "--state", state.to_str().unwrap()]);
        let log = BufReader::new(site.processes[0].stderr.as_mut().unwrap());
        let address = |line: String| Some(line.split_once("listening on http://")?.1.to_owned());
        site.address = log.lines().map(Result::unwrap).find_map(address).unwrap();
        site
    }

    fn serve() -> Site {
        let directory = TempDir::new().unwrap();
        let state = format!("--state={}", directory.path().display());
        let mut process =
            deepmate(&["serve", "--no-open", "--port=0", "--threads=1", "--hash=16", &state]);
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("deepmate is at http://").unwrap().into();
        Site { address, processes: vec![process], directory }
    }

    fn token_file(&self) -> String {
        self.directory.path().join("token").to_str().unwrap().into()
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn spawn(&mut self, args: &[&str]) {
        self.processes.push(deepmate(&[args, &["--token-file", &self.token_file()]].concat()));
    }

    fn add_worker(&mut self, name: &str) {
        let url = self.url();
        self.spawn(&["worker", "--coordinator", &url, "--threads=1", "--hash=16", "--name", name]);
    }

    fn send(&self, request: &str, headers: &str, body: impl AsRef<[u8]>) -> Reply {
        let (host, length) = (&self.address, body.as_ref().len());
        let mut stream = TcpStream::connect(host).unwrap();
        let headers = format!("Host: {host}\r\nContent-Length: {length}\r\n{headers}");
        let message = format!("{request} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n");
        // A refusal may hang up before the body is read.
        let _ = stream.write_all(&[message.as_bytes(), body.as_ref()].concat());
        let mut text = Vec::new();
        let _ = stream.read_to_end(&mut text);
        let text = String::from_utf8(text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() }
    }

    fn ask(&self, method: &str, path: &str, body: &str) -> (u16, Value) {
        let headers = format!("{TOKEN}{JSON}Origin: {}\r\n", self.url());
        let reply = self.send(&format!("{method} /dashboard/{path}"), &headers, body);
        (reply.status, serde_json::from_str(&reply.body).unwrap_or(reply.body.into()))
    }

    fn get(&self, path: &str) -> Value {
        self.ask("GET", path, "").1
    }

    fn post(&self, path: &str, form: Value) -> (u16, Value) {
        self.ask("POST", path, &form.to_string())
    }

    fn drop_file(&self, text: &str) -> Value {
        self.drop_bytes("", text.as_bytes())
    }

    fn drop_bytes(&self, query: &str, bytes: &[u8]) -> Value {
        let headers = format!("{TOKEN}Content-Type: application/octet-stream\r\n");
        serde_json::from_str(
            &self.send(&format!("POST /dashboard/file{query}"), &headers, bytes).body,
        )
        .unwrap()
    }

    fn finished(&self, path: &str) -> Value {
        wait_until(|| self.get(path)["finished"] == true);
        self.get(path)
    }

    fn solve(&self, form: Value) -> Value {
        let (status, job) = self.post("jobs", form);
        assert_eq!(status, 200, "{job}");
        self.finished(&format!("jobs/{}/positions/1", job["job"]).replace('"', ""))
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}

fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

#[test]
fn the_page_is_whole_behind_the_token_and_loads_nothing_from_outside() {
    let site = Site::start();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/web/page");
    let names = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    for name in
        names.map(|name| name.into_string().unwrap()).chain(["board.js".into(), "board.css".into()])
    {
        let request = format!("GET /dashboard/{name}").replace("dashboard/page.html", "");
        assert_eq!(site.send(&request, "", "").status, 401);
        let Reply { status, head, body } = site.send(&request, TOKEN, "");
        assert_eq!(status, 200, "{name}");
        assert_has(&head, "default-src 'none'; script-src 'self';");
        assert_has(&head, "frame-ancestors 'none'");
        let body = body.replace("xmlns=\"http://", "");
        for banned in ["://", "innerHTML", "outerHTML", "insertAdjacentHTML", "document.write"] {
            assert!(!body.contains(banned), "{name} has {banned}");
        }
    }
    assert_eq!(site.send("GET /dashboard/jobs", "", "").status, 401);
}

#[test]
fn strangers_and_other_sites_can_neither_submit_nor_cancel() {
    let site = Site::start();
    let form = json!({ "fen": START });
    site.post("jobs", form.clone());
    for request in ["jobs", "jobs/1/cancel", "batches", "file", "scan", "explore"]
        .map(|path| format!("POST /dashboard/{path}"))
    {
        for (headers, status) in [
            (JSON.to_owned(), 401),
            (format!("{TOKEN}{JSON}Origin: http://other.invalid\r\n"), 403),
            (format!("{TOKEN}{JSON}Origin: null\r\n"), 403),
            (format!("{TOKEN}Content-Type: text/plain; application/json\r\n"), 415),
            (TOKEN.to_owned(), 415),
        ] {
            assert_eq!(site.send(&request, &headers, form.to_string()).status, status, "{headers}");
        }
    }
    assert_eq!(site.send("GET /dashboard/jobs/1/cancel", TOKEN, "").status, 404);
    assert_eq!(column(&site.get("jobs")["jobs"], "state"), json!(["running"]));
}

#[test]
fn a_bad_form_is_refused_by_name_and_makes_no_job() {
    let site = Site::start();
    for (field, text, cause) in [
        ("fen", "8/8/8/8/8/8/8/K7 w - -", "Black has no king"),
        ("fen", "k2/3/K1R w", "choose the 3x3 board"),
        ("moves", "1. Ra6 Ra1", "Black's move 1: Ra1 is not a legal move"),
        ("language", "xx", "unknown language"),
        ("board", "9x9", "unknown board"),
        ("rules", "blitz", "unknown rules"),
        ("goal", "best", "unknown goal"),
        ("hint", "Rb8", "hint: "),
        ("stipulation", "h#", "needs its number of moves"),
        ("mate", "0", "1 to 250"),
        ("mate", "251", "1 to 250"),
        ("time", "-1", "the time is"),
        ("time", "1e18", "at most a year"),
        ("limit", "2", "unknown field"),
    ] {
        let mut form = json!({ "fen": MORPHY });
        form[field] = text.into();
        let (status, reply) = site.post("jobs", form);
        assert_eq!(status, 400, "{reply}");
        assert_has(reply["error"].as_str().unwrap(), cause);
    }
    assert_eq!(site.post("jobs", json!({ "fen": " ".repeat(64 << 10) })).0, 413);
    let (_, preview) = site.post("preview", json!({ "fen": "k7/8/8/8/8/8/8/K6R w K -" }));
    assert_has(preview["warnings"][0].as_str().unwrap(), "dropped the castling right K");
    assert_eq!(site.get("jobs")["jobs"], json!([]));
    for job in ["1", "18446744073709551615"] {
        assert_eq!(site.ask("GET", &format!("jobs/{job}/positions/1"), "").0, 404);
        assert_eq!(site.post(&format!("jobs/{job}/cancel"), json!({})).0, 404);
    }
}

#[test]
fn each_field_of_the_form_reaches_the_search() {
    let mut site = Site::start();
    site.add_worker("one");
    let morphy = site.solve(json!({ "fen": MORPHY }));
    assert_eq!(morphy["headline"], "White mates in 2");
    assert_eq!(morphy["assurance"], "Proven shortest. The proof checker has confirmed the mate.");
    assert_eq!(column(&morphy["first_moves"], "san"), json!(["Ra6"]));
    assert_eq!(morphy["lines"][0][0]["men"], format!("kbK.....pp......RP{}", ".".repeat(46)));

    let played =
        site.solve(json!({ "fen": MORPHY, "moves": "1.Ra6 bxa6 2. Kd8 Bc7+", "mate": "1" }));
    assert_eq!(played["task"], "White to move, game rules, within 1 move");
    let german = site.solve(json!({ "fen": MORPHY, "moves": "1.Ta6 Lc7", "language": "de" }));
    assert_eq!(german["form"]["moves"], "Ra6 Bc7");
    let lost = site.solve(json!({ "fen": "k7/8/1K6/8/8/8/8/7R b - - 0 7" }));
    assert_eq!(column(&lost["lines"][0], "text"), json!(["7... Kb8", "8. Rh8#"]));

    let late = MORPHY.replace(" 0 1", " 99 80");
    for (rules, verdict) in [("problem", "mate"), ("game", "no-mate")] {
        let view = site.solve(json!({ "fen": late, "rules": rules, "mate": "2" }));
        assert_eq!(view["answer"]["verdict"], verdict);
    }
    let cooked = json!({ "fen": "7k/6pp/8/8/8/8/8/RR2K3 w - -", "goal": "all-keys", "mate": "1" });
    assert_eq!(column(&site.solve(cooked)["first_moves"], "state"), json!(["mates", "mates"]));
    let mini = site.solve(json!({ "fen": "k1K/3/1R1 w - -", "board": "3x3" }));
    assert_eq!((&mini["squares"][0], &mini["men"]), (&"a3".into(), &"k.K....R.".into()));
    assert_eq!(
        mini["lines"][0][0],
        json!({ "text": "1. Ra1#", "move": "b1a1", "men": "k.K...R.." })
    );
    assert_eq!(site.solve(json!({ "fen": START, "time": "50ms" }))["answer"]["verdict"], "unknown");
}

#[test]
fn a_running_job_shows_its_first_moves_and_workers_and_can_be_cancelled() {
    let mut site = Site::start();
    // One thread would not split the root.
    (0..2).for_each(|_| site.add_worker("<b>one</b>"));
    site.post("jobs", json!({ "fen": START, "hint": "1.e4 e5 (1...f6) 2.Qh5" }));
    let path = "jobs/1/positions/1";
    wait_until(|| site.get(path)["first_moves"].as_array().is_some_and(|moves| moves.len() == 20));
    assert_eq!(site.get("jobs")["workers"][0]["name"], "<b>one</b>");
    wait_until(|| site.get(path)["forecast"].is_string());
    assert_eq!(site.post("jobs/1/pause", json!({})).1["state"], "paused");
    let view = site.get(path);
    assert!(view["may_resume"] == true && view["history"][1]["at_least"].is_u64(), "{view}");
    assert_eq!(site.post("jobs/1/resume", json!({})).1["state"], "running");
    assert_eq!(site.post("jobs/1/cancel", json!({})).0, 200);
    let view = site.finished(path);
    assert_eq!(view["job"]["state"], "cancelled");
    assert_eq!(view["answer"]["verdict"], "unknown");
}

#[test]
fn the_positions_of_a_file_are_counted_from_one() {
    let site = Site::start();
    let flags = ["--detach", "--cluster", &site.url(), "--token-file", &site.token_file()];
    assert_eq!(solve_stdin(format!("{MORPHY}\n{START}\n"), &flags).status, 0);
    assert_eq!(site.get("jobs/1/positions/2")["fen"], START);
    for number in [0, 3] {
        let error = format!("there is no position {number} in job 1");
        assert_eq!(site.get(&format!("jobs/1/positions/{number}"))["error"], error);
    }
}

#[test]
fn a_solution_and_its_proof_can_be_stepped_through_and_downloaded() {
    let site = Site::serve();
    assert_eq!(site.solve(json!({ "fen": MORPHY }))["files"], json!(["pgn", "proof"]));
    let file = |kind| site.send(&format!("GET /dashboard/jobs/1/positions/1/files/{kind}"), "", "");
    assert_has(&file("pgn").body, "1. Ra6 ");
    assert_has(&file("proof").head, "attachment; filename=\"deepmate-1-1.proof\"");
    assert_eq!(deepmate::verify(file("proof").body.as_bytes()).unwrap().fen, MORPHY);
    assert_eq!(file("exe").status, 404);

    let follow = |defences| site.post("jobs/1/positions/1/proof-line", defences);
    let (_, line) = follow(json!(["b7a6"]));
    assert_eq!(column(&line, "text"), json!(["1. Ra6", "bxa6", "2. b7#"]));
    assert_eq!(line[1]["defences"].as_array().unwrap().len(), 7);
    assert_eq!((follow(json!(["a7a6"])).0, follow(json!(["b7a6", "a8b7"])).0), (400, 400));
}

#[test]
fn a_dropped_file_becomes_forms_and_then_one_job() {
    let site = Site::serve();
    let text =
        format!("{MORPHY} dm 2; id \"<b>\";\n8/8/8/8/8/8/8/K7 w - -\nk7/8/1K6/8/8/8/8/7R b - -\n");
    let entries = &site.drop_file(&text)["entries"];
    assert_eq!(column(entries, "title"), json!(["<b>", "Line 2", "Line 3"]));
    assert_eq!(entries[1]["error"], "line 2: Black has no king");
    assert_eq!(entries[0]["form"]["mate"], "2");
    assert_eq!(site.post("batches", json!([entries[0]["form"], entries[2]["form"]])).0, 200);
    wait_until(|| site.get("jobs")["jobs"][0]["state"] == "done");
    let headlines = column(&site.get("jobs/1/positions"), "headline");
    assert_eq!(headlines, json!(["White mates in 2", "Black is mated in 1"]));

    let game = &site.drop_file("1. f3 e5 2. g4 *")["entries"][0]["form"];
    assert_eq!(site.solve(game.clone())["lines"][0][0]["text"], "2... Qh4#");
    let long = site.drop_file(&format!("{MORPHY}\n").repeat(2000));
    assert_eq!(
        (long["entries"].as_array().unwrap().len(), &long["has_more"]),
        (1000, &json!(true))
    );
    assert_eq!(site.drop_file("")["error"], "the input is empty");
    let refused = site.post("batches", json!([{ "fen": MORPHY }, { "fen": "8/8/8/8/8/8/8/K7" }]));
    assert_eq!(refused.1["error"], "position 2: Black has no king");
}

#[test]
fn a_cluster_runs_the_composers_test_and_can_cancel_it() {
    let mut site = Site::start();
    site.add_worker("one");
    site.post("jobs", json!({ "fen": START, "goal": "test" }));
    wait_until(|| site.get("jobs/1/positions/1")["effort"]["nodes"].as_u64() > Some(0));
    site.post("jobs/1/cancel", json!({}));
    assert_eq!(site.finished("jobs/1/positions/1")["job"]["state"], "cancelled");

    let view = site.solve(json!({ "fen": MORPHY, "mate": "2", "goal": "test" }));
    assert_has(view["text"].as_str().unwrap(), "zugzwang");
    assert_has(view["assurance"].as_str().unwrap(), "Sound");
    assert_eq!(column(&view["lines"][0], "text"), json!(["1. Ra6", "bxa6", "2. b7#"]));
    let tree: Value = serde_json::from_str(view["tree"].as_str().unwrap()).unwrap();
    assert_eq!(tree["keys"][0]["defences"].as_array().unwrap().len(), 7);
    assert_has(
        &site.send("GET /dashboard/jobs/2/positions/1/files/html", TOKEN, "").body,
        "</html>",
    );
    assert_eq!(site.ask("GET", "jobs/3/positions/1", "").0, 404);
}

#[test]
fn serve_solves_a_column_under_its_stipulations() {
    let site = Site::serve();
    let entries = &site.drop_file(include_str!("files/column.olv"))["entries"];
    let forms: Vec<_> = (0..4).map(|index| entries[index]["form"].clone()).collect();
    assert_eq!(column(&json!(forms), "stipulation"), json!(["", "h#", "h#", "s#"]));
    assert_has(entries[4]["error"].as_str().unwrap(), "Madrasi");
    assert_eq!(site.post("preview", forms[1].clone()).1["task"], "Black begins a helpmate in 2");
    assert_eq!(site.post("batches", json!(forms)).1["job"], 1);
    let [direct, help, selfmate] =
        [1, 2, 4].map(|at| site.finished(&format!("jobs/1/positions/{at}")));
    assert_has(direct["text"].as_str().unwrap(), "1.Ra6! (zugzwang)");
    assert_eq!(help["headline"], "Helpmate in 2: 1 solution");
    assert_eq!(help["lines"].as_array().unwrap().len(), 1);
    assert_eq!(column(&help["lines"][0], "text"), json!(["1. Kg1", "g8=Q+", "2. Kh1", "Qg2#"]));
    assert_eq!(selfmate["lines"][0][0]["text"], "1. c8=N");
    assert_has(selfmate["lines"][0][3]["text"].as_str().unwrap(), "#");
    assert_has(selfmate["assurance"].as_str().unwrap(), "Sound");

    let mut form = json!({ "fen": "7k/8/6K1/8/8/8/8/RR6 w", "stipulation": "ser-#", "mate": "1" });
    assert_has(site.solve(form.clone())["assurance"].as_str().unwrap(), "Cooked");
    form["intended"] = "2".into();
    assert_has(site.solve(form.clone())["assurance"].as_str().unwrap(), "Sound");
    form["mate"] = "2.5".into();
    assert_has(site.post("jobs", form).1["error"].as_str().unwrap(), "only help play");
}

#[test]
fn a_line_that_cannot_be_played_is_refused() {
    let site = Site::start();
    for (line, ply, cause) in [
        (json!(["a1b2"]), 1, "not a legal move"),
        (json!([]), 1, "not so long"),
        (json!(vec!["a1a2"; 1001]), 0, "at most 1000"),
    ] {
        for path in ["moves", "explore"] {
            let (status, reply) = site.post(
                path,
                json!({ "form": { "fen": MORPHY }, "solution": [], "line": line, "ply": ply }),
            );
            assert_eq!(status, 400);
            assert_has(reply["error"].as_str().unwrap(), cause);
        }
    }
}

#[test]
fn a_certificate_of_no_mate_is_not_taken_for_a_mate() {
    let options = deepmate::Options::new().mate(1).certify(true);
    let solver = deepmate::Solver::builder().tables(deepmate::Tables::None).build().unwrap();
    let (problem, limits) =
        (deepmate::Problem::with(MORPHY, &options).unwrap(), deepmate::Limits::none());
    let proof = solver.prove(&solver.solve(&problem, &limits).unwrap(), &limits).unwrap();
    assert_eq!(
        Site::start().drop_file(&proof)["verified"],
        "Verified: White, to move, has no mate within 1 move."
    );
}

#[test]
fn a_file_is_read_in_the_encoding_and_the_language_that_are_named() {
    let site = Site::start();
    let text = format!("Id;FEN;Solution\nУгол;{MORPHY};1.Лa6\n");
    let file = encoding_rs::WINDOWS_1251.encode(&text).0;
    let named = site.drop_bytes("?encoding=windows-1251&language=ru", &file);
    assert_eq!((&named["entries"][0]["title"], &named["warnings"]), (&json!("Угол"), &json!([])));
    let unnamed = site.drop_bytes("", &file);
    assert_eq!(unnamed["entries"][0]["form"]["fen"], MORPHY);
    assert_has(&unnamed["warnings"].to_string(), "encoding");
    assert_has(&site.drop_bytes("?encoding=x", &file).to_string(), "unknown encoding");
}

#[test]
fn the_limit_of_a_file_holds_for_what_it_unpacks_to_and_for_its_list() {
    let site = Site::start();
    let packed = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let large = packed(format!("{MORPHY}{}", "\n".repeat(8 << 20)).as_bytes());
    assert_has(&site.drop_bytes("", &large).to_string(), "larger than 8 MB when unpacked");
    assert!(site.drop_bytes("", &packed(&large))["entries"].is_null());
    assert_eq!(
        site.drop_bytes("", &packed(MORPHY.as_bytes()))["entries"][0]["form"]["fen"],
        MORPHY
    );

    let (title, twins) = ("x".repeat(200_000), "Twin Stip #3\n".repeat(25));
    let problem = format!("Begin Title {title}\nStip #2 Forsyth {MORPHY}\n{twins}End\n");
    let list = site.drop_file(&problem.repeat(4));
    assert!(list["has_more"] == true && list.to_string().len() < 3 << 20);
    assert_has(&list["warnings"].to_string(), "limit of 2 MB");
}
