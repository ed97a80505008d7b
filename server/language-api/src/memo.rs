//! Remembered answers to questions that may, in broken or recursive code, depend on themselves.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

/// Questions nested deeper than this get no answer.
const MAX_NESTING: usize = 200;

thread_local! {
    static IN_PROGRESS: RefCell<Vec<Frame>> = const { RefCell::new(Vec::new()) };
}

struct Frame {
    /// The memo's address and the key's hash.
    question: (usize, u64),
    /// The outermost frame whose missing answer this one had to do without.
    leans_on: usize,
}

/// Threads never wait for each other here: two may work out the same answer, and both get the same one.
pub struct Memo<K, V> {
    answers: DashMap<K, V, FxBuildHasher>,
}

impl<K: Eq + Hash, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { answers: DashMap::default() }
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// `None` if this thread is already working on the same question.
    ///
    /// An answer that had to do without an outer question's answer is not remembered: asked by itself, the question
    /// may have a better one.
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> Option<V> {
        if let Some(answer) = self.answers.get(&key) {
            return Some(answer.clone());
        }
        let frame = Entered::new((std::ptr::from_ref(self).addr(), FxBuildHasher.hash_one(&key)))?;
        let answer = work_out();
        if frame.stands_alone() {
            self.answers.insert(key, answer.clone());
        }
        Some(answer)
    }
}

/// A place on this thread's stack of questions, given up on drop so that a panic leaves none behind.
struct Entered(usize);

impl Entered {
    fn new(question: (usize, u64)) -> Option<Self> {
        IN_PROGRESS.with_borrow_mut(|frames| {
            let depth = frames.len();
            let repeated = frames.iter().position(|frame| frame.question == question);
            if let Some(outer) = repeated.or((depth >= MAX_NESTING).then_some(0)) {
                frames[depth - 1].leans_on = frames[depth - 1].leans_on.min(outer);
                return None;
            }
            frames.push(Frame { question, leans_on: depth });
            Some(Self(depth))
        })
    }

    fn stands_alone(&self) -> bool {
        IN_PROGRESS.with_borrow(|frames| frames[self.0].leans_on == self.0)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        IN_PROGRESS.with_borrow_mut(|frames| {
            if let (Some(inner), Some(outer)) = (frames.pop(), frames.last_mut()) {
                outer.leans_on = outer.leans_on.min(inner.leans_on);
            }
        });
    }
}
