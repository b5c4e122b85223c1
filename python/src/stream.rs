//! The library's streams as Python iterators.

use std::{
    collections::VecDeque,
    sync::{Mutex, PoisonError, mpsc},
    task::Poll,
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyException, prelude::*};

use crate::{error::raise_at, positions::Faults};

/// How long Ctrl-C may go unnoticed.
const TICK: Duration = Duration::from_millis(50);
/// Taking the GIL back may mean waiting for it, so results are gathered for up to this long first.
const GATHERING_TIME: Duration = Duration::from_micros(500);

/// A line of a file, and what there is to say of it.
pub type Warning = (u64, &'static str);
type Item = deepmate::Result<Py<PyAny>>;
type Source = dyn FnMut(Python) -> PyResult<Poll<Option<Item>>> + Send;

/// Yields results, and in the place of a bad item its exception.
#[pyclass(module = "deepmate._native")]
pub struct Stream {
    /// `None` once closed. The lock only makes it `Sync`.
    source: Option<Mutex<Box<Source>>>,
    /// `None` for a file, whose errors name their line.
    faults: Option<Faults>,
    count: u64,
}

impl Stream {
    pub fn new<T: Send + 'static>(
        mut poll: impl FnMut(Duration) -> Poll<Option<deepmate::Result<T>>> + Send + 'static,
        wrap: impl Fn(Python, T) -> PyResult<Py<PyAny>> + Send + 'static,
        faults: Option<Faults>,
        warnings: Option<mpsc::Receiver<Warning>>,
    ) -> Stream {
        let mut ready = VecDeque::new();
        let source = move |py: Python| {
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
            for (line, text) in warnings.iter().flat_map(mpsc::Receiver::try_iter) {
                let text = format!("line {line}: {}", text.replace("--encoding ", "encoding="));
                py.import("warnings")?.call_method1("warn", (text, py.None(), 2))?;
            }
            Ok(match ready.pop_front() {
                Some(Some(Ok(result))) => Poll::Ready(Some(Ok(wrap(py, result)?))),
                Some(Some(Err(error))) => Poll::Ready(Some(Err(error))),
                Some(None) => Poll::Ready(None),
                None => Poll::Pending,
            })
        };
        Stream { source: Some(Mutex::new(Box::new(source))), faults, count: 0 }
    }

    fn advance(&mut self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        let Some(source) = &mut self.source else { return Ok(None) };
        let source = source.get_mut().unwrap_or_else(PoisonError::into_inner);
        loop {
            let polled = source(py)?;
            // An ordinary exception of the iterable comes after the results before it.
            let is_due = |fault: &mut PyErr| {
                matches!(polled, Poll::Ready(None)) || !fault.is_instance_of::<PyException>(py)
            };
            let faults = self.faults.as_ref();
            if let Some(fault) = faults.and_then(|faults| faults.lock().by_iterable.take_if(is_due))
            {
                return Err(fault);
            }
            let Poll::Ready(item) = polled else {
                py.check_signals()?;
                continue;
            };
            let index = self.count;
            self.count += 1;
            let exception = |error| {
                let own = faults.and_then(|faults| faults.lock().by_items.remove(&index));
                let place = faults.map(|_| format!("position {index}: ")).unwrap_or_default();
                own.unwrap_or_else(|| raise_at(&place, &error)).into_value(py).into_any()
            };
            return Ok(item.map(|item| item.unwrap_or_else(exception)));
        }
    }
}

#[pymethods]
impl Stream {
    fn __iter__(stream: PyRef<Self>) -> PyRef<Self> {
        stream
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Py<PyAny>>> {
        self.advance(py)
    }

    /// Stops the searches.
    fn close(&mut self, py: Python) {
        let source = self.source.take();
        py.detach(|| drop(source));
    }
}
