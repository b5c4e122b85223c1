//! Tokens, TLS and limits.

use deepmate_proto::{Link, MOST_POSITIONS, pb};

use crate::{
    harness::{Cluster, command, run},
    solve_support::{MORPHY, Run, START, assert_has},
};

fn sample(name: &str) -> String {
    format!("{}/tests/cluster/samples/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn an_open_address_needs_a_token() {
    let refused = run(&["coordinator", "--listen", "0.0.0.0:0"]);
    assert_eq!(refused.status, 2);
    assert_has(&refused.stderr, "DEEPMATE_TOKEN");
}

#[test]
fn the_token_guards_all_but_the_health_probe() {
    let directory = tempfile::tempdir().unwrap();
    let token = directory.path().join("token").to_str().unwrap().to_owned();
    std::fs::write(&token, "sesame\n").unwrap();
    let cluster = Cluster::start_in(directory, &["--token-file", &token]);

    let mut stranger = cluster.worker(&["--token-file", &cluster.file("wrong", "sesam")]);
    assert_eq!(stranger.status(), Some(4));
    assert_has(&stranger.log(), "the token is missing or wrong");
    assert_has(&cluster.run(&["solve", MORPHY]).stderr, "the token is missing or wrong");
    assert_has(&cluster.get("/metrics", ""), "401 Unauthorized");
    assert_has(&cluster.get("/healthz", ""), "200 OK");

    assert_has(&cluster.get("/metrics", "Authorization: Bearer sesame\r\n"), "deepmate_workers 0");
    let browser = "Authorization: Basic bWU6c2VzYW1l\r\n";
    assert_has(&cluster.get("/metrics", browser), "200 OK");
    assert_has(
        &cluster.get("/metrics", &format!("{browser}Origin: http://other.invalid\r\n")),
        "403",
    );
    let _worker = cluster.worker(&["--token-file", &token]);
    let admitted = cluster.run(&["solve", MORPHY, "--token-file", &token]);
    assert_eq!((admitted.status, admitted.unused_flags()), (0, vec![]));
    let mut client = command(&["solve", MORPHY, "--json", "--cluster", &cluster.url]);
    assert_eq!(
        Run::of(client.env("DEEPMATE_TOKEN", "sesame").spawn().unwrap()).object()["mate"],
        2
    );
}

#[test]
fn without_a_token_pages_answer_only_to_the_loopbacks_names() {
    let cluster = Cluster::start(&[]);
    assert_has(&cluster.get("/metrics", "Host: localhost:1\r\n"), "200 OK");
    assert_has(&cluster.get("/metrics", "Host: other.invalid\r\n"), "403");
}

#[tokio::test]
async fn the_content_type_of_grpc_opens_no_page_to_another_site() {
    use tonic::codegen::{Service, http::Request};

    let cluster = Cluster::start(&[]);
    let endpoint = tonic::transport::Endpoint::new(cluster.url.clone()).unwrap();
    let mut channel = endpoint.connect().await.unwrap();
    for (origin, status) in [(cluster.url.as_str(), 200), ("http://other.invalid", 403)] {
        let request = Request::get("/dashboard/jobs").header("content-type", "application/grpc");
        let request = request.header("origin", origin).body(tonic::body::Body::empty()).unwrap();
        std::future::poll_fn(|context| channel.poll_ready(context)).await.unwrap();
        assert_eq!(channel.call(request).await.unwrap().status(), status);
    }
}

#[test]
fn tls_needs_a_trusted_certificate() {
    let (certificate, key) = (sample("loopback.crt"), sample("loopback.key"));
    let cluster = Cluster::start(&["--tls-cert", &certificate, "--tls-key", &key]);
    let _worker = cluster.worker(&["--tls-ca", &certificate]);
    assert_eq!(
        cluster.run(&["solve", MORPHY, "--json", "--tls-ca", &certificate]).object()["mate"],
        2
    );
    assert_has(&cluster.run(&["jobs", "list"]).stderr, "invalid peer certificate");
    assert_eq!(
        run(&["jobs", "list", "--cluster", &cluster.url.replace("https", "http")]).status,
        1
    );
}

#[tokio::test]
async fn limits_and_bad_problems_are_refused_by_name() {
    let cluster = Cluster::start(&[]);
    let client = Link::new(&cluster.url, None, None).unwrap().jobs().await.unwrap();
    let submit = async |fen: &str, count, request_id: &str| {
        let problems = vec![pb::Problem { fen: fen.into(), ..Default::default() }; count];
        let request =
            pb::SubmitRequest { problems, request_id: request_id.into(), ..Default::default() };
        client.clone().submit(request).await.map(|job| job.into_inner().id)
    };
    let refusal = async |fen, count| submit(fen, count, "").await.unwrap_err().message().to_owned();
    assert_has(&refusal(START, MOST_POSITIONS + 1).await, "1 to 10000 positions");
    assert_has(&refusal(START, 0).await, "1 to 10000 positions");
    assert_has(&refusal("8/8/8/8/8/8/8/K7 w - -", 1).await, "king");
    let huge = " ".repeat(deepmate_proto::MOST_REQUEST_BYTES);
    assert!(submit(&huge, 1, "").await.is_err());
    for _ in 0..2 {
        assert_eq!(submit(START, 1, "twice").await.unwrap(), 1);
    }
    for _ in 1..256 {
        submit(START, 1, "").await.unwrap();
    }
    assert_has(&refusal(START, 1).await, "256 jobs are unfinished");
}
