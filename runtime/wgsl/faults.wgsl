// Where Rust panics, a thread notes a fault and goes on. See `faults.rs`.

@group(0) @binding(1) var<storage, read_write> faults: array<atomic<u32>>;

// Of a call's faults, the greatest is kept.
const STOPPED = 1u;
const OVERFLOW = 2u;
const DIVISION_BY_ZERO = 3u;
const OUT_OF_BOUNDS = 4u;
const BAD_CLAMP = 5u;
const CUT_SHORT = 6u;

var<private> fault: u32;

fn fail_if(fails: bool, kind: u32) {
    fault = select(fault, kind, fails & (fault == 0u));
}

// After a fault, values mean nothing, and a loop over them may never end.
fn must_stop() -> bool {
    return RUNS_LONG && fault != 0u;
}

fn begin_thread() {
    zero = words[1].z;
    if RUNS_LONG {
        fail_if(atomicLoad(&faults[word(7u)]) != 0u, STOPPED);
    }
}

fn end_thread() {
    if RUNS_LONG {
        // Once llvmpipe's turns are spent, it leaves every loop after one.
        var turns = 0u;
        while turns < 4u + hidden_zero() {
            turns++;
        }
        if turns < 4u {
            fault = CUT_SHORT;
        }
    }
    if fault != 0u {
        atomicMax(&faults[word(7u)], word(8u) | fault);
    }
}
