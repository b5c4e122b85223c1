//! The library's streams as Python iterators.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError, mpsc},
    task::Poll,
    time::{Duration, Instant},
};

use pyo3::{IntoPyObjectExt, exceptions::PyException, prelude::*};

use crate::{
    error::{raise, raise_at},
    positions::Faults,
};

/// How long Ctrl-C may go unnoticed.
const TICK: Duration = Duration::from_millis(50);
/// Taking the GIL back may mean waiting for it, so results are gathered for up to this long first.
const GATHERING_TIME: Duration = Duration::from_micros(500);

type Next = dyn FnMut(Python) -> PyResult<Option<Py<PyAny>>> + Send;

/// Where the items of a stream come from.
pub enum Origin {
    Iterable(Faults),
    /// With the warnings on its lines. Its errors name their lines themselves.
    File(mpsc::Receiver<(u64, &'static str)>),
}

impl Origin {
    /// Passes on what the reading has brought up beside the items.
    fn report(&self, py: Python, has_ended: bool) -> PyResult<()> {
        match self {
            Origin::Iterable(faults) => {
                // An ordinary exception of the iterable comes after the results before it.
                let is_due =
                    |fault: &mut PyErr| has_ended || !fault.is_instance_of::<PyException>(py);
                faults.lock().by_iterable.take_if(is_due).map_or(Ok(()), Err)
            }
            Origin::File(warnings) => warnings.try_iter().try_for_each(|(line, text)| {
                let text = format!("line {line}: {}", text.replace("--encoding ", "encoding="));
                py.import("warnings")?.call_method1("warn", (text, py.None(), 2)).map(drop)
            }),
        }
    }

    /// Of the item with this index.
    fn exception(&self, index: u64, error: deepmate::Error) -> PyErr {
        let Origin::Iterable(faults) = self else { return raise(error) };
        let own = faults.lock().by_items.remove(&index);
        own.unwrap_or_else(|| raise_at(&format!("position {index}: "), &error))
    }
}

/// Yields results, and in the place of a bad item its exception. It holds `None` once it is closed,
/// and its lock only makes it `Sync`.
#[pyclass(module = "deepmate._native")]
pub struct Stream(Option<Mutex<Box<Next>>>);

impl Stream {
    pub fn new<T: Send + 'static>(
        mut poll: impl FnMut(Duration) -> Poll<Option<deepmate::Result<T>>> + Send + 'static,
        wrap: impl Fn(Python, T) -> PyResult<Py<PyAny>> + Send + 'static,
        origin: Origin,
    ) -> Stream {
        let (mut ready, mut count) = (VecDeque::new(), 0);
        let next = move |py: Python| loop {
            if ready.is_empty() {
                py.detach(|| {
                    let (mut polled, start) = (poll(TICK), Instant::now());
                    while let Poll::Ready(result) = polled {
                        let goes_on = result.is_some() && start.elapsed() < GATHERING_TIME;
                        ready.push_back(result);
                        polled = if goes_on { poll(Duration::ZERO) } else { Poll::Pending };
                    }
                });
            }
            origin.report(py, matches!(ready.front(), Some(None)))?;
            let Some(item) = ready.pop_front() else {
                py.check_signals()?;
                continue;
            };
            count += 1;
            return match item {
                Some(Ok(result)) => wrap(py, result).map(Some),
                Some(Err(error)) => origin.exception(count - 1, error).into_py_any(py).map(Some),
                None => Ok(None),
            };
        };
        Stream(Some(Mutex::new(Box::new(next))))
    }
}

#[pymethods]
impl Stream {
    fn __iter__(stream: PyRef<Self>) -> PyRef<Self> {
        stream
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let Some(next) = &mut self.0 else { return Ok(None) };
        next.get_mut().unwrap_or_else(PoisonError::into_inner)(py)
    }

    /// Stops the searches.
    fn close(&mut self, py: Python) {
        let next = self.0.take();
        py.detach(|| drop(next));
    }
}
