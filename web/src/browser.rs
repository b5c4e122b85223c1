//! What a Web Worker calls, in `browser/worker.js`. A request is bytes in the module's memory, and all
//! that comes of it goes out through `send`.

use std::{panic, ptr, sync::OnceLock, time::Duration};

use deepmate_api::{Answer, Cancel, Limits, Progress, Solver, Stopwatch};
use serde_json::{Value, json};

use crate::{
    download, form,
    local::Local,
    proof,
    refusal::Refusal,
    view::{self, Standing},
};

/// Between two views of a running search, or more if a view takes long to make.
const VIEW_INTERVAL: Duration = Duration::from_millis(250);
/// A proof may take this long, and ten times what the search took.
const PROOF_TIME: Duration = Duration::from_secs(60);

#[repr(u32)]
enum Stage {
    Search,
    Proof,
}

mod host {
    #[link(wasm_import_module = "deepmate")]
    unsafe extern "C" {
        pub fn send(kind: *const u8, kind_len: usize, body: *const u8, body_len: usize);
        pub safe fn is_stopped(stage: u32) -> bool;
    }
}

fn send(kind: &str, body: impl AsRef<[u8]>) {
    let body = body.as_ref();
    // SAFETY: the host copies the bytes before it returns.
    unsafe { host::send(kind.as_ptr(), kind.len(), body.as_ptr(), body.len()) }
}

/// Room for a request, which [`respond`] frees.
#[unsafe(no_mangle)]
extern "C" fn reserve(len: usize) -> *mut u8 {
    Box::into_raw(vec![0_u8; len].into_boxed_slice()).cast()
}

/// A request is its address, a line break and its body. The first one sets the size of the hash.
///
/// # Safety
/// `request` is what `reserve(len)` gave, and is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn respond(request: *mut u8, len: usize, hash_mb: usize) {
    static LOCAL: OnceLock<Local> = OnceLock::new();
    let local = LOCAL.get_or_init(|| {
        panic::set_hook(Box::new(|panic| send("panic", panic.to_string())));
        Local::new(hash_mb)
    });
    // SAFETY: the caller hands back the box of `reserve`.
    let request = unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(request, len)) };
    let (address, body) = split_line(&request);
    let address = String::from_utf8_lossy(address);
    let (name, query) = address.split_once('?').unwrap_or((&address, ""));
    match answer(local, name, query, body) {
        Ok(value) => send("reply", value.to_string()),
        Err(Refusal(status, cause)) => send("refusal", json!([status, cause]).to_string()),
    }
}

fn split_line(bytes: &[u8]) -> (&[u8], &[u8]) {
    let end = bytes.iter().position(|&byte| byte == b'\n');
    end.map_or((bytes, &[]), |end| (&bytes[..end], &bytes[end + 1..]))
}

fn answer(local: &Local, name: &str, query: &str, body: &[u8]) -> Result<Value, Refusal> {
    let waiting = |(problem, _): &(_, _)| view::position(&Standing::waiting(problem));
    match name {
        "jobs" => Ok([form::read(body, false)?].iter().map(waiting).collect()),
        "batches" => Ok(form::read_many(body, false)?.iter().map(waiting).collect()),
        "solve" => solve(local.solver()?, body),
        // A line with the form and the defences to follow, and then the proof.
        "proof-line" => {
            let (asked, text) = split_line(body);
            let (fields, defences): (form::Fields, Vec<_>) = form::parse(asked)?;
            Ok(proof::line(
                fields.read(false)?.0.diagram(),
                &String::from_utf8_lossy(text),
                &defences,
            )?)
        }
        _ => local.answer(name, query, body),
    }
}

/// Sends views while it searches, and then the answer's files. Gives the last view.
fn solve(solver: &Solver, body: &[u8]) -> Result<Value, Refusal> {
    let (problem, time) = form::read(body, false)?;
    let (cancel, clock) = (Cancel::new(), Stopwatch::start());
    let (mut pace, mut due) = (None, VIEW_INTERVAL);
    let watch = |progress: &Progress| {
        let start = clock.elapsed();
        if start < due {
            return;
        } else if host::is_stopped(Stage::Search as u32) {
            cancel.cancel();
        }
        let (answer, pace) = (progress.best.as_ref(), Some(&*pace.insert(progress.pace.clone())));
        let mut view = view::position(&Standing { answer, pace, ..Standing::waiting(&problem) });
        view["effort"] = view::effort(progress.nodes, progress.elapsed);
        send("view", view.to_string());
        due = clock.elapsed() + VIEW_INTERVAL.max(10 * (clock.elapsed() - start));
    };
    let answer =
        solver.solve_with_progress(&problem, &Limits::none().time(time).cancel(&cancel), watch)?;
    download::kinds(&answer).into_iter().for_each(|kind| send(kind, download::file(&answer, kind)));
    let found = Standing {
        answer: Some(&answer),
        pace: pace.as_ref(),
        is_finished: true,
        is_open: answer.stopped,
        ..Standing::waiting(&problem)
    };
    if answer.mate.is_none() {
        return Ok(view::position(&found));
    }
    send(
        "view",
        view::position(&Standing { check: "The proof is being checked.", ..found }).to_string(),
    );
    Ok(view::position(
        &match &prove(solver, &answer).map_err(|why| format!("Not checked: {why}.")) {
            Ok(text) => {
                send("proof", text);
                Standing { check: view::CONFIRMED, has_proof: true, ..found }
            }
            Err(check) => Standing { check, ..found },
        },
    ))
}

fn prove(solver: &Solver, answer: &Answer) -> deepmate_api::Result<String> {
    let (cancel, mut due) = (Cancel::new(), VIEW_INTERVAL);
    let limits = Limits::none().time(PROOF_TIME + answer.elapsed * 10).cancel(&cancel);
    solver.prove_with_progress(answer, &limits, |progress| {
        if progress.elapsed >= due {
            due = progress.elapsed + VIEW_INTERVAL;
            if host::is_stopped(Stage::Proof as u32) {
                cancel.cancel();
            }
        }
    })
}
