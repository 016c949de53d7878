//! Seeded Chrome JSON with the layout and the mix of PyTorch's profiler: nested operators on two
//! threads, then the CUDA calls that they made, each with its flow and perhaps a kernel.

use std::fmt::Write as _;
use std::io::Write;

use anyhow::Result;
use fastrand::Rng;

const PROCESS: u64 = 2_204_816;
/// The forward pass's, and the backward pass's.
const THREADS: [u64; 2] = [PROCESS, PROCESS + 9_731];
const GPU: u64 = 0;
const STREAM: u64 = 7;
/// Microseconds since 1970, as the profiler counts.
const START: u64 = 1_700_000_000_000_000;
/// The profiler writes all operators before all CUDA events. Here that holds for each batch.
const BATCH_BYTES: u64 = 16 << 20;
const DEEPEST: u32 = 4;

const OPERATORS: [&str; 20] = [
    "add",
    "add_",
    "addmm",
    "as_strided",
    "bmm",
    "cat",
    "copy_",
    "empty",
    "empty_strided",
    "expand",
    "fill_",
    "layer_norm",
    "linear",
    "mm",
    "mul",
    "relu",
    "reshape",
    "sum",
    "transpose",
    "view",
];
const QUERIES: [(&str, u32); 4] = [
    ("cudaEventQuery", 138),
    ("cudaEventRecord", 135),
    ("cudaStreamWaitEvent", 147),
    ("cudaStreamIsCapturing", 317),
];
const LAUNCH: (&str, u32) = ("cudaLaunchKernel", 211);
const EXTENTS: [u32; 8] = [1, 16, 64, 128, 256, 768, 1024, 3072];

/// Writes a little over `bytes`.
pub fn write(bytes: u64, out: &mut dyn Write) -> Result<()> {
    let mut profiler = Profiler {
        random: Rng::with_seed(1),
        now: START,
        gpu_free_at: START,
        last_id: 0,
        operators: String::new(),
        cuda: String::new(),
    };
    write!(out, "{{\n  \"schemaVersion\": 1,\n  \"traceEvents\": [")?;
    let mut left = bytes;
    while left > 0 {
        while profiler.buffered() < left.min(BATCH_BYTES) {
            let thread = THREADS[profiler.random.usize(..THREADS.len())];
            profiler.operator(thread, 0)?;
        }
        left = left.saturating_sub(profiler.buffered());
        for text in [&mut profiler.operators, &mut profiler.cuda] {
            out.write_all(text.as_bytes())?;
            text.clear();
        }
    }
    let metadata = [
        ("process_name", PROCESS, 0, "name", "python3"),
        ("process_labels", PROCESS, 0, "labels", "CPU"),
        ("thread_name", PROCESS, THREADS[0], "name", "main"),
        ("thread_name", PROCESS, THREADS[1], "name", "autograd"),
        ("process_name", GPU, 0, "name", "python3"),
        ("process_labels", GPU, 0, "labels", "GPU 0"),
        ("thread_name", GPU, STREAM, "name", "stream 7"),
    ]
    .map(|(name, process, thread, key, value)| {
        format!(
            r#"
  {{
    "name": "{name}", "ph": "M", "ts": {START}, "pid": {process}, "tid": {thread},
    "args": {{
      "{key}": "{value}"
    }}
  }}"#
        )
    });
    Ok(writeln!(out, "{}\n  ]\n}}", metadata.join(","))?)
}

struct Profiler {
    random: Rng,
    now: u64,
    gpu_free_at: u64,
    last_id: u64,
    operators: String,
    cuda: String,
}

impl Profiler {
    fn buffered(&self) -> u64 {
        (self.operators.len() + self.cuda.len()) as u64
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// Returns the time before the wait.
    fn wait(&mut self, longest: u64) -> u64 {
        let before = self.now;
        self.now += self.random.u64(1..=longest);
        before
    }

    fn operator(&mut self, thread: u64, depth: u32) -> Result<()> {
        let (id, name, start) = (self.next_id(), self.pick(&OPERATORS), self.wait(4));
        // A parent precedes its children in the file, but its length depends on theirs.
        let place = self.operators.len();
        for _ in 0..if depth < DEEPEST { self.random.u32(0..=2) } else { 0 } {
            self.operator(thread, depth + 1)?;
        }
        if self.random.f64() < 0.6 {
            self.cuda_call(thread, name)?;
        }
        let duration = self.now - start;
        self.wait(3);

        let inputs: Vec<Vec<u32>> = (0..self.random.u32(1..=5))
            .map(|_| (0..self.random.u32(0..=3)).map(|_| self.pick(&EXTENTS)).collect())
            .collect();
        let types: Vec<&str> =
            inputs.iter().map(|dims| if dims.is_empty() { "Scalar" } else { "float" }).collect();
        let (index, sequence) = (id % 50_000, id / 8);
        let event = format!(
            r#"
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::{name}", "pid": {PROCESS}, "tid": {thread},
    "ts": {start}, "dur": {duration},
    "args": {{
      "External id": {id}, "Record function id": 0,
      "Sequence number": {sequence}, "Fwd thread id": 1,
      "Ev Idx": {index}, "Input Dims": {inputs:?}, "Input type": {types:?}
    }}
  }},"#
        );
        self.operators.insert_str(place, &event);
        Ok(())
    }

    fn cuda_call(&mut self, thread: u64, operator: &str) -> Result<()> {
        let is_launch = self.random.f64() < 0.38;
        let (name, callback) = if is_launch { LAUNCH } else { self.pick(&QUERIES) };
        let (id, start) = (self.next_id(), self.wait(12));
        let duration = self.now - start;
        if is_launch {
            self.kernel(id, operator)?;
        }
        write!(
            self.cuda,
            r#"
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "{name}", "pid": {PROCESS}, "tid": {thread},
    "ts": {start}, "dur": {duration},
    "args": {{
      "External id": {id},
      "cbid": {callback}, "correlation": {id}
    }}
  }},"#
        )?;
        self.wait(2);
        // The profiler also ends a flow, which nothing began, at each call that launches nothing.
        self.flow(if is_launch { 's' } else { 'f' }, id, PROCESS, thread, start)
    }

    fn kernel(&mut self, id: u64, operator: &str) -> Result<()> {
        let (start, duration) = (self.gpu_free_at.max(self.now) + 2, self.random.u64(1..=60));
        self.gpu_free_at = start + duration;
        let (width, scalar) =
            (self.pick(&[1, 2, 4, 8]), self.pick(&["float", "double", "c10::Half", "long"]));
        let functor = format!("at::native::(anonymous namespace)::{operator}_functor<{scalar}>");
        let (grid, block) = (self.pick(&EXTENTS), self.pick(&[64, 128, 256]));
        let (registers, shared) = (self.random.u32(16..=160), self.pick(&[0, 0, 4096, 49_152]));
        let blocks_per_sm = f64::from(grid) / 108.0;
        let (warps_per_sm, occupancy) = (blocks_per_sm * f64::from(block / 32), self.random.u32(0..=100));
        write!(
            self.cuda,
            r#"
  {{
    "ph": "X", "cat": "kernel", "name": "void at::native::vectorized_elementwise_kernel<{width}, {functor}, at::detail::Array<char*, 3> >(int, {functor}, at::detail::Array<char*, 3>)", "pid": {GPU}, "tid": {STREAM},
    "ts": {start}, "dur": {duration},
    "args": {{
      "External id": {id},
      "queued": 0, "device": {GPU}, "context": 1,
      "stream": {STREAM}, "correlation": {id},
      "registers per thread": {registers},
      "shared memory": {shared},
      "blocks per SM": {blocks_per_sm:.6},
      "warps per SM": {warps_per_sm:.6},
      "grid": [{grid}, 1, 1],
      "block": [{block}, 1, 1],
      "est. achieved occupancy %": {occupancy}
    }}
  }},"#
        )?;
        self.flow('f', id, GPU, STREAM, start)
    }

    fn flow(&mut self, phase: char, id: u64, process: u64, thread: u64, time: u64) -> Result<()> {
        let binding = if phase == 'f' { r#", "bp": "e""# } else { "" };
        Ok(write!(
            self.cuda,
            r#"
  {{
    "ph": "{phase}", "id": {id}, "pid": {process}, "tid": {thread}, "ts": {time},
    "cat": "ac2g", "name": "ac2g"{binding}
  }},"#
        )?)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;

    const BYTES: u64 = 1_000_000;

    fn text() -> Vec<u8> {
        let mut text = Vec::new();
        write(BYTES, &mut text).unwrap();
        text
    }

    fn events_where(key: &str, value: &str) -> Vec<Value> {
        let trace: Value = serde_json::from_slice(&text()).unwrap();
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event[key] == value).cloned().collect()
    }

    #[test]
    fn it_is_seeded_and_has_the_size_and_mix_of_a_real_trace() {
        assert!(text() == text());
        assert!((BYTES..BYTES + 50_000).contains(&(text().len() as u64)));
        let slices = events_where("ph", "X").len();
        let bytes_per_slice = text().len() / slices;
        assert!((390..=470).contains(&bytes_per_slice), "{bytes_per_slice}");
        for (category, percent) in [("cpu_op", 54), ("cuda_runtime", 33), ("kernel", 12)] {
            assert!(
                (100 * events_where("cat", category).len() / slices).abs_diff(percent) <= 3,
                "{category}"
            );
        }
        assert!(events_where("cat", "cpu_op").iter().all(|event| event["args"]["Input Dims"].is_array()));
    }

    #[test]
    fn every_kernel_has_a_flow_from_its_launch() {
        let ids = |key: &str, value: &str, pointer: &str| -> BTreeSet<u64> {
            events_where(key, value)
                .iter()
                .map(|event| event.pointer(pointer).unwrap().as_u64().unwrap())
                .collect()
        };
        let kernels = ids("cat", "kernel", "/args/correlation");
        assert_eq!(kernels, ids("name", LAUNCH.0, "/args/correlation"));
        assert_eq!(kernels, ids("ph", "s", "/id"));
        assert!(kernels.is_subset(&ids("ph", "f", "/id")));
    }
}
