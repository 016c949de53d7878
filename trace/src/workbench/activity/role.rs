//! What a slice means for its thread or stream, judged by its name and category.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Work,
    /// Work that its user knows better than the calls within it: one of PyTorch's operators.
    Operator,
    Communication,
    Wait(Awaited),
    /// It names a stretch of time, and is no work.
    Annotation,
    /// It says nothing of what happens: a wrapper, or the shadow of another slice.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Awaited {
    Gpu,
    Others,
    Time,
}

const GPU_CATEGORIES: [&str; 7] =
    ["kernel", "gpu_memcpy", "gpu_memset", "gpu_user_annotation", "cuda_sync", "memcpy", "memset"];
const COMMUNICATING_CATEGORIES: [&str; 8] =
    ["transfer", "collective", "communication", "network", "mpi", "nccl", "gpu_memcpy", "memcpy"];
const COMMUNICATING_PREFIXES: [&str; 11] = [
    "mpi_",
    "pmpi_",
    "nccl",
    "rccl",
    "gloo",
    "c10d::",
    "shmem_",
    "nvshmem",
    "cudamemcpy",
    "cumemcpy",
    "hipmemcpy",
];
const GPU_WORDS: [&str; 6] = ["cuda", "cu", "hip", "gpu", "vk", "cl"];

pub(super) fn is_of_gpu(category: &str) -> bool {
    is_among(category, &GPU_CATEGORIES)
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn begins(name: &str, prefix: &str) -> bool {
    name.get(..prefix.len()).is_some_and(|own| own.eq_ignore_ascii_case(prefix))
}

/// Of `cudaStreamSynchronize` and of `wait for the GPU` alike.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_ascii_alphabetic()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
            let (word, later) =
                rest.split_at(rest.as_bytes().windows(2).position(is_hump).map_or(rest.len(), |at| at + 1));
            rest = later;
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

/// Only the first and last words tell, for `cudaStreamWaitEvent` does not wait.
fn awaited(name: &str) -> Option<Awaited> {
    let own = name.rsplit("::").next().unwrap_or(name);
    let ends = [words(own).next()?, words(own).last()?];
    let says = |known: &[&str]| ends.iter().any(|word| is_among(word, known));
    if says(&["sleep", "usleep", "nanosleep"]) {
        return Some(Awaited::Time);
    }
    let waits = says(&["wait", "waiting", "synchronize", "synchronise", "barrier", "futex"])
        || is_among(own, &["idle", "pthread_join", "clFinish", "vkWaitForFences", "vkQueueWaitIdle"]);
    let is_of_gpu = || words(name).any(|word| is_among(word, &GPU_WORDS));
    waits.then(|| if is_of_gpu() { Awaited::Gpu } else { Awaited::Others })
}

impl Role {
    /// In a skeleton program the calls are the work, and regions only group them.
    pub fn of(name: &str, category: &str, has_skeletons: bool) -> Self {
        let name = name.strip_prefix("void ").unwrap_or(name);
        // LLVM's `MemCpyOptPass` copies nothing.
        let communicates = || {
            COMMUNICATING_PREFIXES.iter().any(|prefix| begins(name, prefix))
                || words(name).next().is_some_and(|word| is_among(word, &["memcpy"]))
        };
        match category {
            "Trace" | "gpu_user_annotation" | "cuda_sync" => Self::Nothing,
            "user_annotation" if begins(name, "gloo:") => Self::Communication,
            "user_annotation" => Self::Annotation,
            "region" | "iteration" if has_skeletons => Self::Annotation,
            "kernel" | "Kernel" if begins(name, "nccl") || begins(name, "rccl") => Self::Communication,
            "kernel" | "Kernel" | "skeleton" | "chunk" => Self::Work,
            // Nsight Systems records only those calls into the system that take long.
            "os_runtime" => Self::Wait(awaited(name).unwrap_or(Awaited::Others)),
            // A copy within one GPU goes nowhere.
            _ if begins(name, "memcpy dtod") => Self::Work,
            _ if name == "main" || name.starts_with("int main(") || name.starts_with("PyTorch Profiler") => {
                Self::Nothing
            }
            _ if name.starts_with("ProfilerStep#") => Self::Annotation,
            _ => match awaited(name) {
                // That is where a non-blocking message travels.
                Some(_) if communicates() && words(name).any(|word| is_among(word, &["wait"])) => {
                    Self::Communication
                }
                Some(awaited) => Self::Wait(awaited),
                None if communicates() || is_among(category, &COMMUNICATING_CATEGORIES) => {
                    Self::Communication
                }
                None if category == "cpu_op" => Self::Operator,
                None => Self::Work,
            },
        }
    }

    pub fn is_work(self) -> bool {
        matches!(self, Self::Work | Self::Operator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_work_from_communication_and_waiting() {
        for (name, category, role) in [
            ("cudaStreamSynchronize", "cuda_runtime", Role::Wait(Awaited::Gpu)),
            ("wait for the GPU", "runtime", Role::Wait(Awaited::Gpu)),
            ("cudaStreamWaitEvent", "cuda_runtime", Role::Work),
            ("MPI_Barrier", "", Role::Wait(Awaited::Others)),
            ("base::WaitableEvent::Wait", "", Role::Wait(Awaited::Others)),
            ("nanosleep", "", Role::Wait(Awaited::Time)),
            ("FireIdleCallback", "", Role::Work),
            ("MPI_Wait", "", Role::Communication),
            ("ncclKernel_AllReduce", "kernel", Role::Communication),
            ("gloo:all_reduce", "user_annotation", Role::Communication),
            ("Memcpy HtoD (Pinned -> Device)", "gpu_memcpy", Role::Communication),
            ("Memcpy DtoD (Device -> Device)", "gpu_memcpy", Role::Work),
            ("MemCpyOptPass", "", Role::Work),
            ("spin_wait", "kernel", Role::Work),
            ("行", "", Role::Work),
        ] {
            assert_eq!(Role::of(name, category, false), role, "{name}");
        }
    }
}
