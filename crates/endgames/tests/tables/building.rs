use std::{
    ops::ControlFlow,
    sync::{Barrier, Mutex, Once},
    thread,
};

use deepmate_endgames::{BuildError, BuildProgress, Tables, Value};

use crate::{ROOK, build, material, probe};

#[test]
fn a_stopped_build_keeps_its_finished_tables() {
    let (tables, wanted) = (Tables::new(None), material("KRvKN"));
    let stop_late = |progress: BuildProgress| {
        if progress.share > 0.5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    assert!(matches!(tables.build(wanted, 2, &stop_late), Err(BuildError::Stopped)));
    assert_eq!(tables.missing(wanted), [wanted]);
    assert_eq!(probe(&tables, ROOK), Some(Value::Win(16)));
    build(&tables, "KRvKN");
    assert_eq!(tables.missing(wanted), []);
}

#[test]
fn progress_rises_to_the_whole() {
    let shares = Mutex::new(Vec::new());
    let record = |progress: BuildProgress| {
        shares.lock().unwrap().push(progress.share);
        ControlFlow::Continue(())
    };
    Tables::new(None).build(material("KPvK"), 1, &record).unwrap();
    let shares = shares.into_inner().unwrap();
    assert!(shares.is_sorted_by(|a, b| *a <= b + 1e-9));
    assert!(shares[0] == 0.0 && (0.99..=1.0).contains(shares.last().unwrap()));
}

#[test]
fn a_caller_that_waits_for_another_can_stop() {
    let (tables, rook) = (Tables::new(None), material("KRvK"));
    let (barrier, once) = (Barrier::new(2), Once::new());
    let pause_midway = |progress: BuildProgress| {
        if progress.share > 0.0 {
            once.call_once(|| _ = (barrier.wait(), barrier.wait()));
        }
        ControlFlow::Continue(())
    };
    thread::scope(|scope| {
        scope.spawn(|| tables.build(rook, 1, &pause_midway).unwrap());
        barrier.wait();
        let shares = Mutex::new(Vec::new());
        let waited = tables.build(rook, 1, &|progress| {
            let mut shares = shares.lock().unwrap();
            shares.push(progress.share);
            if shares.len() < 20 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        barrier.wait();
        assert!(matches!(waited, Err(BuildError::Stopped)));
        assert_eq!(shares.into_inner().unwrap(), [0.0; 20]);
        build(&tables, "KRvK");
        assert_eq!(probe(&tables, ROOK), Some(Value::Win(16)));
    });
}
