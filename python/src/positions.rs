//! A Python iterable as the library's input.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use deepmate::Problem;
use pyo3::{exceptions::PyException, prelude::*, types::PyIterator};

use crate::arguments::Question;

/// Taking the GIL may mean waiting for it, so each time positions are read for up to this long.
const READING_TIME: Duration = Duration::from_micros(200);

pub struct Positions {
    /// `None` once it has ended.
    iterator: Option<Py<PyIterator>>,
    length: Option<usize>,
    question: Question,
    read: VecDeque<deepmate::Result<Problem>>,
    count: u64,
    pub faults: Faults,
}

/// The exceptions that came of reading, for which the library's errors have no room.
#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<Raised>>);

#[derive(Default)]
pub struct Raised {
    /// By the item's index.
    pub by_items: HashMap<u64, PyErr>,
    pub by_iterable: Option<PyErr>,
}

impl Faults {
    pub fn lock(&self) -> MutexGuard<'_, Raised> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Positions {
    pub fn new(iterable: &Bound<PyAny>, question: Question) -> PyResult<Positions> {
        let (iterator, length) = (Some(iterable.try_iter()?.unbind()), iterable.len().ok());
        let (read, faults) = (VecDeque::new(), Faults::default());
        Ok(Positions { iterator, length, question, read, count: 0, faults })
    }

    fn read_more(&mut self, py: Python) {
        let Some(mut iterator) = self.iterator.take().map(|own| own.into_bound(py)) else { return };
        let start = Instant::now();
        while self.read.is_empty() || start.elapsed() < READING_TIME {
            let problem = match iterator.next().map(|item| item.map(|item| self.question.of(&item)))
            {
                None => return,
                Some(Ok(Ok(problem))) => problem,
                Some(Ok(Err(fault))) if fault.is_instance_of::<PyException>(py) => {
                    self.faults.lock().by_items.insert(self.count, fault);
                    // Any error keeps the item's place in the stream.
                    Problem::new("")
                }
                Some(Err(fault) | Ok(Err(fault))) => {
                    self.faults.lock().by_iterable = Some(fault);
                    return;
                }
            };
            self.read.push_back(problem);
            self.count += 1;
        }
        self.iterator = Some(iterator.unbind());
    }
}

impl Iterator for Positions {
    type Item = deepmate::Result<Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.read.is_empty() {
            Python::attach(|py| self.read_more(py));
        }
        self.read.pop_front()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.length)
    }
}
