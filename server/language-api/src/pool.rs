use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::STACK_BYTES;

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().stack_size(STACK_BYTES).thread_name(|number| format!("index-{number}"));
    builder.build().expect("the system starts a thread for each core")
});

/// Runs `work`, and any parallel iterators in it, on the index's threads, whose stacks suit deeply nested code.
pub fn install<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    POOL.install(work)
}
