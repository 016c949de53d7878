//! What the names of MPI's calls tell.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// The standard's calls, by what they begin with. Those of one family are parted by spaces.
const FAMILIES: [(&str, &str); 10] = [
    (
        "",
        "abort accumulate alloc_mem bsend buffer_attach buffer_detach cancel cartdim_get close_port \
        compare_and_swap dims_create fetch_and_op finalize finalized free_mem get get_accumulate get_address \
        get_count get_elements get_library_version get_processor_name get_version init init_thread initialized \
        intercomm_create intercomm_merge is_thread_main mprobe mrecv op_create op_free open_port pack pack_size \
        parrived pcontrol pready pready_list pready_range precv probe psend put query_thread raccumulate recv \
        reduce_local request_free request_get_status rget rget_accumulate rput rsend send sendrecv \
        sendrecv_replace session_finalize session_init ssend start startall test test_cancelled testall testany \
        testsome topo_test unpack wait waitall waitany waitsome wtick wtime",
    ),
    ("neighbor_", "allgather allgatherv alltoall alltoallv alltoallw"),
    ("cart_", "coords create get map rank shift sub"),
    ("graph_", "create get map neighbors neighbors_count"),
    ("dist_graph_", "create create_adjacent neighbors neighbors_count"),
    (
        "comm_",
        "accept compare connect create create_from_group create_group create_keyval delete_attr disconnect dup \
        dup_with_info free free_keyval get_attr get_name get_parent group idup join rank remote_group \
        remote_size set_attr set_errhandler set_info set_name size spawn spawn_multiple split split_type \
        test_inter",
    ),
    (
        "group_",
        "compare difference excl free incl intersection range_excl range_incl rank size translate_ranks union",
    ),
    (
        "type_",
        "commit contiguous create_darray create_hindexed create_hindexed_block create_hvector \
        create_indexed_block create_resized create_struct create_subarray dup extent free get_extent \
        get_true_extent hindexed hvector indexed size struct vector",
    ),
    (
        "win_",
        "allocate allocate_shared attach complete create create_dynamic detach fence flush flush_all flush_local \
        flush_local_all free get_attr get_group lock lock_all post shared_query start sync test unlock \
        unlock_all wait",
    ),
    (
        "file_",
        "close delete get_info get_position get_size get_view iread iread_all iread_at iread_at_all iread_shared \
        iwrite iwrite_all iwrite_at iwrite_at_all iwrite_shared open preallocate read read_all read_all_begin \
        read_all_end read_at read_at_all read_at_all_begin read_at_all_end read_ordered read_shared seek \
        seek_shared set_atomicity set_info set_size set_view sync write write_all write_all_begin write_all_end \
        write_at write_at_all write_at_all_begin write_at_all_end write_ordered write_shared",
    ),
];

static CALLS: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
    let of_family = |&(stem, calls): &(&'static str, &'static str)| {
        calls.split(' ').map(move |call| [stem, call].concat())
    };
    FAMILIES.iter().flat_map(of_family).collect()
});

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

fn is_collective(verb: &str) -> bool {
    COLLECTIVES.contains(&verb.strip_suffix(['v', 'w']).unwrap_or(verb))
}

/// `bcast` for `PMPI_Bcast` and for Fortran's `mpi_bcast_`.
pub struct Verb(String);

impl Verb {
    /// None for a name that only begins like MPI's, such as `mpi_setup_grid`.
    pub fn of(name: &str) -> Option<Self> {
        let name = name.strip_prefix(['P', 'p']).unwrap_or(name);
        let own = name.split_at_checked(4).filter(|(prefix, _)| prefix.eq_ignore_ascii_case("MPI_"))?.1;
        let own = own.split('(').next()?.trim_end_matches([' ', '_']).to_ascii_lowercase();
        // The bindings of Fortran 2008, and those for large counts.
        let verb = ["_f08", "_f08ts", "_c"].iter().find_map(|end| own.strip_suffix(end)).unwrap_or(&own);
        let is_known = |verb: &str| CALLS.contains(verb) || is_collective(verb);
        // Most calls have a form that does not block, and a persistent one.
        let forms = [Some(verb), verb.strip_prefix('i'), verb.strip_suffix("_init")];
        forms.into_iter().flatten().any(is_known).then(|| Self(verb.to_owned()))
    }

    /// One that blocks.
    pub fn is_collective(&self) -> bool {
        is_collective(&self.0) || self.0 == "win_fence"
    }

    pub fn starts_collective(&self) -> bool {
        self.0.strip_prefix('i').is_some_and(is_collective)
    }

    pub fn is_barrier(&self) -> bool {
        self.0 == "barrier"
    }

    /// A collective that no member can finish before all have begun it.
    pub fn holds_everyone(&self) -> bool {
        matches!(&*self.0, "barrier" | "allreduce" | "allgather" | "alltoall")
    }

    /// A collective in which the root gives and the others take.
    pub fn spreads(&self) -> bool {
        self.0 == "bcast" || self.0.starts_with("scatter")
    }

    pub fn sends_without_blocking(&self) -> bool {
        matches!(&*self.0, "isend" | "issend" | "ibsend" | "irsend" | "start" | "startall")
    }

    pub fn posts_receive(&self) -> bool {
        matches!(&*self.0, "irecv" | "imrecv")
    }

    /// It looks for a message or a finished request, and a later call may take what it found.
    pub fn polls(&self) -> bool {
        matches!(&*self.0, "test" | "testall" | "testany" | "testsome" | "request_get_status" | "win_test")
            || self.0.ends_with("probe")
    }

    /// It may wait for other ranks, though it is no message and none of the collectives.
    pub fn synchronises(&self) -> bool {
        const STEMS: [&str; 18] = [
            "neighbor_",
            "comm_split",
            "comm_dup",
            "comm_create",
            "cart_create",
            "cart_sub",
            "graph_create",
            "dist_graph_create",
            "intercomm_",
            "win_create",
            "win_allocate",
            "win_free",
            "win_start",
            "win_complete",
            "win_wait",
            "win_lock",
            "win_unlock",
            "win_flush",
        ];
        STEMS.iter().any(|stem| self.0.starts_with(stem))
            || self.0.starts_with("file_") && self.0.ends_with("_all")
    }

    pub fn waits_for_requests(&self) -> bool {
        self.0.starts_with("wait")
    }

    pub fn waits_for_all(&self) -> bool {
        self.0 == "waitall"
    }

    pub fn blocks_on_a_message(&self) -> bool {
        self.0.starts_with("sendrecv") || matches!(&*self.0, "send" | "ssend" | "recv" | "probe" | "mprobe")
    }
}

/// It begins when its rank has done its work. EZTrace records a region of its own in place of the call.
pub fn is_finalisation(name: &str) -> bool {
    name == "EZTrace finalize" || Verb::of(name).is_some_and(|verb| verb.0 == "finalize")
}
