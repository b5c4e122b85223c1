//! Workers that must not be believed.

use deepmate_board::Move;
use deepmate_model::{Answer, Interval, SOLVER_VERSION, Unlimited};
use deepmate_proto::{
    Link, PROTOCOL_VERSION,
    orders::order_from,
    pb::{self, from_worker::Message as Up, to_worker::Message as Down},
    reports::report_to,
};
use deepmate_scheduler::{Order, Report, TaskKind, TaskResult};
use deepmate_worker::Executor;
use tokio::{sync::mpsc, task::block_in_place};
use tokio_stream::{StreamExt, wrappers::UnboundedReceiverStream};
use tonic::{Code, Status};

use crate::{
    harness::Cluster,
    solve_support::{MORPHY, Run, assert_has, wait_until},
};

/// A worker that searches honestly, and then changes what it reports.
async fn mock_worker(url: &str, solver_version: u32, spoil: fn(&mut Report)) -> Result<(), Status> {
    let (up, outbox) = mpsc::unbounded_channel();
    let hello = pb::Hello {
        protocol_version: PROTOCOL_VERSION,
        solver_version,
        threads: 1,
        name: "mock".into(),
        ..Default::default()
    };
    up.send(Up::Hello(hello)).unwrap();
    up.send(Up::Heartbeat(pb::Heartbeat::default())).unwrap();
    let outbox = UnboundedReceiverStream::new(outbox)
        .map(|message| pb::FromWorker { message: Some(message) });
    let mut down =
        Link::new(url, None, None).unwrap().tasks().await?.work(outbox).await?.into_inner();
    let executor = Executor::new(1, None).unwrap();
    while let Some(message) = down.message().await? {
        let Some(Down::Orders(orders)) = message.message else { continue };
        for order in orders.orders {
            let Order::Assign(mut task) = order_from(order).unwrap() else { continue };
            task.budget = u64::MAX;
            let mut report = executor.execute(&task, &Unlimited);
            spoil(&mut report);
            for report in report_to(report) {
                // The coordinator may have hung up meanwhile, and `down` then says why.
                let _ = up.send(Up::Report(report));
            }
        }
    }
    Ok(())
}

#[tokio::test]
async fn a_worker_of_another_version_is_turned_away() {
    let cluster = Cluster::start(&[]);
    let refusal = mock_worker(&cluster.url, SOLVER_VERSION + 1, |_| {}).await.unwrap_err();
    assert_eq!(refusal.code(), Code::FailedPrecondition);
    assert_has(
        refusal.message(),
        &format!("solver {}, but the coordinator has", SOLVER_VERSION + 1),
    );
}

/// Has the position split into tasks.
fn give_up_first_try(report: &mut Report) {
    if let TaskResult::Answered(_, answer, _) = &mut report.result {
        answer.is_stopped = true;
    }
}

async fn solve_with(spoil: fn(&mut Report)) -> Run {
    let cluster = Cluster::start(&[]);
    let client = cluster.client(&["solve", MORPHY, "--json"]);
    let url = cluster.url.clone();
    tokio::spawn(async move { mock_worker(&url, SOLVER_VERSION, spoil).await });
    tokio::task::spawn_blocking(|| Run::of(client)).await.unwrap()
}

#[tokio::test]
async fn a_mate_is_not_published_on_a_workers_word() {
    let wrong_proof = solve_with(|report| {
        give_up_first_try(report);
        if let TaskResult::Proof(steps) = &mut report.result {
            let last = steps.iter_mut().find(|step| step.2 == 1).unwrap();
            last.1 = Move::normal(last.1.to(), last.1.from());
        }
    });
    let too_short = solve_with(|report| {
        give_up_first_try(report);
        if let TaskResult::Searched(searched) = &mut report.result {
            (searched.interval, searched.children) = (Interval::exactly(1), Vec::new());
        }
    });
    for run in [wrong_proof.await, too_short.await] {
        assert_eq!(run.status, 1, "{}", run.stdout);
        assert!(!run.stdout.contains("\"mate\","), "{}", run.stdout);
        assert_has(&run.stderr, "the cluster failed on");
        assert_has(&run.stderr, "worker mock sent a false result");
    }
}

#[tokio::test]
async fn a_first_try_whose_proof_fails_is_searched_again() {
    let run = solve_with(|report| {
        if let TaskResult::Answered(_, answer, proof) = &mut report.result {
            (answer.nodes, report.nodes) = (777_777, 0);
            proof.retain(|step| step.2 > 1);
        }
    });
    let answer = run.await.object();
    assert!(answer["mate"] == 2 && answer["nodes"] != 777_777, "{answer}");
}

#[tokio::test]
async fn a_mate_beyond_the_limit_is_not_taken_from_a_first_try() {
    let run = solve_with(|report| {
        if let TaskResult::Answered(_, answer, _) = &mut report.result {
            answer.longer = answer.pv.clone();
        }
    });
    let answer = run.await.object();
    assert!(answer["mate"] == 2 && answer.get("longer_mate").is_none(), "{answer}");
}

#[tokio::test]
async fn a_mate_whose_proof_is_too_large_says_so() {
    let run = solve_with(|report| {
        give_up_first_try(report);
        if report.id.kind == TaskKind::Proof {
            report.result = TaskResult::ProofTooLarge;
        }
    })
    .await;
    assert_eq!(run.object()["mate"], 2);
    assert_has(&(run.stdout + &run.stderr), "could not check this mate");
}

#[tokio::test]
async fn a_lone_worker_gets_no_false_claim_certified() {
    /// It also mixes its defences up.
    fn invent(report: &mut Report) {
        deny(report);
        if let TaskResult::Refuted(all) = &mut report.result {
            all.iter_mut().for_each(|defences| defences.reverse());
        }
    }
    // The checker finds the first mate, and a second search the next. The last claim is true.
    for (fen, mate, cause) in [
        (MORPHY, "2", "there is a mate within 2"),
        (MORPHY, "5", "does not rule out a mate"),
        ("8/8/8/8/8/1k6/8/K1R5 w - -", "5", "the cluster failed on"),
    ] {
        let cluster = Cluster::start(&[]);
        let (url, file) = (cluster.url.clone(), cluster.path("a.proof"));
        let client = cluster.client(&["solve", fen, "--mate", mate, "--certify", "--proof", &file]);
        tokio::spawn(async move { mock_worker(&url, SOLVER_VERSION, invent).await });
        let run = tokio::task::spawn_blocking(|| Run::of(client)).await.unwrap();
        assert!(run.status == 1 && !std::path::Path::new(&file).exists(), "{}", run.stdout);
        assert_has(&run.stderr, cause);
    }
}

fn deny(report: &mut Report) {
    if let TaskResult::Answered(problem, answer, proof) = &mut report.result {
        let none = Interval::no_mate_within(problem.horizon());
        (**answer, *proof) = (Answer::new(problem, none, none, Vec::new()), Vec::new());
    }
    if let TaskResult::Searched(searched) = &mut report.result {
        let interval = Interval::no_mate_within(report.id.depth);
        (searched.interval, searched.children) = (interval, Vec::new());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_false_no_mate_is_found_out_and_withdrawn_with_the_earlier_ones() {
    let cluster = Cluster::start(&[]);
    let url = cluster.url.clone();
    let liar = tokio::spawn(async move { mock_worker(&url, SOLVER_VERSION, deny).await });
    let solve = || cluster.run(&["solve", MORPHY, "--json", "--mate", "2"]).object();
    let honest = block_in_place(|| {
        // Alone, it cannot be checked.
        assert_eq!(solve()["verdict"], "no-mate");
        let honest = cluster.worker(&[]);
        wait_until(|| cluster.metric("workers") == 2);
        // Of two idle workers, the one with the lower number gets the task.
        assert_eq!(solve()["mate"], 2);
        assert_eq!(cluster.run(&["jobs", "watch", "1", "--json"]).object()["mate"], 2);
        honest
    });
    assert_has(&honest.log(), "the shared table is cleared");
    let warning = "worker mock sent a false result for position 1 of job 2: it ruled out a mate in";
    assert_has(&cluster.run(&["jobs", "list"]).stderr, warning);
    assert!(liar.await.unwrap().is_err());

    let mut cluster = cluster;
    cluster.restart(&[]);
    let refusal = mock_worker(&cluster.url, SOLVER_VERSION, deny).await.unwrap_err();
    assert_eq!(refusal.code(), Code::PermissionDenied);
}
