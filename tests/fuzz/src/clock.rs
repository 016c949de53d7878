//! Ends the run after `FUZZ_SECONDS` of CPU time. libFuzzer's own limit is in wall time, of which a
//! busy machine gives it only a part.

use std::time::Duration;

pub fn start() {
    let Some(limit) = std::env::var("FUZZ_SECONDS").ok().and_then(|text| text.parse().ok()) else { return };
    std::thread::spawn(move || {
        while cpu_seconds() < limit {
            std::thread::sleep(Duration::from_secs(1));
        }
        eprintln!("CPU seconds: {}", cpu_seconds());
        // SAFETY: it takes no pointer. On this signal, libFuzzer prints its figures and ends.
        unsafe { libc::raise(libc::SIGUSR1) };
    });
}

fn cpu_seconds() -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is there to be written.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec
}
