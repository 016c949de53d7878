//! What the figures were measured on.

use std::fmt;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

const SOFTWARE_ADAPTERS: [&str; 5] = ["llvmpipe", "lavapipe", "swiftshader", "warp", "basic render"];

pub struct Machine {
    adapter: String,
    cpu: String,
    /// Those that this process may use.
    cores: usize,
}

impl Machine {
    pub fn with_adapter(adapter: &str) -> Self {
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand = system
            .iter()
            .flat_map(System::cpus)
            .map(|cpu| cpu.brand().trim())
            .find(|brand| !brand.is_empty());
        Self {
            adapter: adapter.to_owned(),
            cpu: brand.unwrap_or("an unnamed CPU").to_owned(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    pub fn has_hardware_gpu(&self) -> bool {
        let adapter = self.adapter.to_lowercase();
        !SOFTWARE_ADAPTERS.iter().any(|name| adapter.contains(name))
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { adapter, cpu, cores } = self;
        let plural = if *cores == 1 { "" } else { "s" };
        write!(out, "{cores} core{plural} of {cpu}, with the adapter `{adapter}`")
    }
}
