//! What the names of MPI's calls tell.

/// Without the `v` or `w` that some may end in.
const COLLECTIVES: [&str; 12] = [
    "allgather",
    "allreduce",
    "alltoall",
    "barrier",
    "bcast",
    "exscan",
    "gather",
    "reduce",
    "reduce_scatter",
    "reduce_scatter_block",
    "scan",
    "scatter",
];

/// `bcast` for `PMPI_Bcast` and for Fortran's `mpi_bcast_`.
pub struct Verb(String);

impl Verb {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.strip_prefix(['P', 'p']).unwrap_or(name);
        let own = name.split_at_checked(4).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("MPI_"))?.1;
        Some(Self(own.split(['(', ' ']).next()?.trim_end_matches('_').to_ascii_lowercase()))
    }

    pub fn is_collective(&self) -> bool {
        COLLECTIVES.contains(&self.0.trim_end_matches(['v', 'w']))
    }

    /// A collective in which the root gives and the others take.
    pub fn spreads(&self) -> bool {
        self.0 == "bcast" || self.0.starts_with("scatter")
    }

    pub fn sends_without_blocking(&self) -> bool {
        matches!(&*self.0, "isend" | "issend" | "ibsend" | "irsend" | "start" | "startall")
    }

    pub fn waits_for_requests(&self) -> bool {
        self.0.starts_with("wait")
    }

    pub fn blocks_on_a_message(&self) -> bool {
        self.0.starts_with("sendrecv") || matches!(&*self.0, "send" | "ssend" | "recv" | "probe" | "mprobe")
    }
}
