//! One fuzzer for every parser. `TARGET` names the parser, and `scripts/fuzz` has its seeds.

#![no_main]

mod allocator;
mod clock;
mod files;
mod native;
mod questions;
mod walk;

use std::sync::LazyLock;

use libfuzzer_sys::{Corpus, fuzz_target};

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TARGET").expect("TARGET names a parser"));

fn prepare() {
    clock::start();
    // With one thread, an input takes the same path each time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

fuzz_target!(init: prepare(), |bytes: &[u8]| -> Corpus {
    let verdict = match TARGET.as_str() {
        "query" => questions::query(bytes),
        "views" => questions::views(bytes),
        "tscape" => native::run(bytes),
        format => files::run(format, bytes),
    };
    // Work that was left to the pool would pile up.
    while rayon::yield_now() == Some(rayon::Yield::Executed) {}
    verdict
});
