//! The calls of the interfaces that we know. A name counts only if it is one of them exactly.

use super::{Kind, Role, Verb};

pub fn meaning(name: &str) -> Option<(Role, Kind)> {
    let name = name.strip_prefix("void ").unwrap_or(name);
    Some(match plain(name) {
        _ if Verb::of(name).is_some() => (Role::Communication, Kind::Mpi),
        // The standard reserves these for its tools and for extensions.
        _ if name.starts_with("MPI_T_") || name.starts_with("MPIX_") => (Role::Communication, Kind::Mpi),
        _ if name.starts_with("ncclKernel_") || name.starts_with("ncclDevKernel_") => {
            (Role::Communication, Kind::Nccl)
        }
        _ if is_numbered(name, "ProfilerStep#", "") => (Role::Annotation, Kind::Code),
        _ if is_numbered(name, "PyTorch Profiler (", ")") => (Role::Scaffolding, Kind::Code),
        _ if is_numbered(name, "<built-in method acquire of _thread.lock object at 0x", ">") => {
            (Role::Wait, Kind::SystemCall)
        }
        _ if direction_of_copy(name).is_some() => (role_of_copy(name), Kind::GpuCopy),
        "EZTrace finalize" | "TRACE BUFFER FLUSH" => (Role::Scaffolding, Kind::Code),

        // JAX and XLA. The number is a line of JAX's source.
        _ if ["block_until_ready", "try_to_block"]
            .iter()
            .any(|call| name.strip_suffix(call).is_some_and(|place| is_numbered(place, "$api.py:", " "))) =>
        {
            (Role::Wait, Kind::Code)
        }
        "ThunkExecutor::Execute (wait for completion)"
        | "CommonPjRtBuffer::Await"
        | "SlinkyThreadPool::Await"
        | "Wait for donation holds"
        | "Wait for usage holds" => (Role::Wait, Kind::Code),

        "gloo:all_reduce"
        | "gloo:sparse_all_reduce"
        | "gloo:all_gather"
        | "gloo:all_to_all"
        | "gloo:barrier"
        | "gloo:broadcast"
        | "gloo:gather"
        | "gloo:reduce"
        | "gloo:scatter" => (Role::Communication, Kind::GlooCollective),
        "gloo:send" | "gloo:recv" | "gloo:recvAnySource" => (Role::Communication, Kind::Code),
        "ncclAllReduce" | "ncclAllGather" | "ncclBroadcast" | "ncclBcast" | "ncclReduce"
        | "ncclReduceScatter" | "ncclSend" | "ncclRecv" => (Role::Launch, Kind::GpuCall),
        "shmem_barrier_all" | "shmem_sync_all" | "shmem_quiet" | "shmem_fence" | "shmem_putmem"
        | "shmem_getmem" => (Role::Communication, Kind::Code),

        "sleep" | "usleep" | "nanosleep" | "clock_nanosleep" | "time.sleep" | "<built-in function sleep>" => {
            (Role::Wait, Kind::Sleep)
        }
        "pthread_create"
        | "pthread_detach"
        | "pthread_mutex_trylock"
        | "pthread_mutex_unlock"
        | "pthread_rwlock_unlock"
        | "pthread_cond_signal"
        | "pthread_cond_broadcast"
        | "sem_post" => (Role::Work, Kind::SystemCall),
        "pthread_join"
        | "pthread_mutex_lock"
        | "pthread_rwlock_rdlock"
        | "pthread_rwlock_wrlock"
        | "pthread_cond_wait"
        | "pthread_cond_timedwait"
        | "pthread_cond_clockwait"
        | "pthread_barrier_wait"
        | "sem_wait"
        | "sem_timedwait"
        | "futex"
        | "epoll_wait"
        | "epoll_pwait"
        | "waitpid"
        | "WaitForSingleObject"
        | "WaitForMultipleObjects"
        | "_thread.lock.acquire"
        | "GOMP_barrier"
        | "GOMP_taskwait"
        | "__kmpc_barrier"
        | "OpenMP barrier"
        | "OpenMP implicit barrier"
        | "base::WaitableEvent::Wait"
        | "WaitableEvent::Wait" => (Role::Wait, Kind::SystemCall),

        call => (role_of_gpu_call(call)?, Kind::GpuCall),
    })
}

/// Without what TAU and CUPTI append.
pub(super) fn plain(name: &str) -> &str {
    let name =
        name.split_once("()").filter(|(_, rest)| matches!(rest.trim(), "" | "C")).map_or(name, |call| call.0);
    if !name.starts_with("cu") {
        return name;
    }
    let is_variant = |suffix: &str| matches!(suffix, "ptsz" | "ptds") || is_numbered(suffix, "v", "");
    name.split_once('_').filter(|(_, rest)| rest.split('_').all(is_variant)).map_or(name, |call| call.0)
}

pub(super) fn is_numbered(name: &str, before: &str, after: &str) -> bool {
    let number = name.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
    number.is_some_and(|number| !number.is_empty() && number.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

fn role_of_gpu_call(call: &str) -> Option<Role> {
    const HOUSEKEEPING: &str = "DeviceGetAttribute DeviceReset EventCreate EventCreateWithFlags EventDestroy \
        EventElapsedTime EventQuery EventRecord Free FreeHost FuncGetAttributes GetDevice GetDeviceCount \
        GetDeviceProperties GetLastError HostAlloc HostFree HostMalloc HostRegister HostUnregister Malloc \
        MallocHost MallocManaged MemAlloc MemFree MemGetInfo PeekAtLastError PointerGetAttributes SetDevice \
        StreamCreate StreamCreateWithFlags StreamDestroy StreamIsCapturing StreamQuery StreamWaitEvent";
    // CUDA's runtime, its driver and HIP name their calls alike.
    let Some(own) = ["cuda", "cu", "hip"].iter().find_map(|api| call.strip_prefix(api)) else {
        return match call {
            "clFinish"
            | "hsa_signal_wait_scacquire"
            | "hsa_signal_wait_relaxed"
            | "hsa_amd_signal_wait_any"
            | "clWaitForEvents"
            | "vkWaitForFences"
            | "vkWaitSemaphores"
            | "vkQueueWaitIdle"
            | "vkDeviceWaitIdle"
            | "zeEventHostSynchronize"
            | "zeCommandQueueSynchronize"
            | "zeCommandListHostSynchronize"
            | "zeFenceHostSynchronize" => Some(Role::Wait),
            "clEnqueueNDRangeKernel"
            | "vkQueueSubmit"
            | "vkQueueSubmit2"
            | "zeCommandListAppendLaunchKernel"
            | "zeCommandQueueExecuteCommandLists" => Some(Role::Launch),
            "clEnqueueReadBuffer" | "clEnqueueWriteBuffer" => Some(Role::Transfer),
            _ => None,
        };
    };
    match own.strip_suffix("Async").unwrap_or(own) {
        "DeviceSynchronize" | "StreamSynchronize" | "EventSynchronize" | "ThreadSynchronize"
        | "CtxSynchronize" => Some(Role::Wait),
        "Launch"
        | "LaunchKernel"
        | "LaunchKernelEx"
        | "LaunchKernelExC"
        | "LaunchCooperativeKernel"
        | "GraphLaunch"
        | "ModuleLaunchKernel"
        | "ExtLaunchKernel"
        | "ExtModuleLaunchKernel"
        | "Memset"
        | "Memset2D"
        | "Memset3D"
        | "MemsetD8"
        | "MemsetD16"
        | "MemsetD32"
        | "MemcpyDtoD" => Some(Role::Launch),
        // Even an asynchronous one holds its thread, if the host's memory is not pinned.
        "Memcpy" | "Memcpy2D" | "Memcpy3D" | "MemcpyHtoD" | "MemcpyDtoH" | "MemcpyPeer"
        | "MemcpyToSymbol" | "MemcpyFromSymbol" | "MemcpyWithStream" => Some(Role::Transfer),
        own => HOUSEKEEPING.split(' ').any(|call| call == own).then_some(Role::Work),
    }
}

/// Of a kernel.
pub(super) fn is_of_nccl(name: &str) -> bool {
    let name = name.strip_prefix("void ").unwrap_or(name);
    let own = ["nccl", "rccl", "msccl"].iter().find_map(|library| name.strip_prefix(library));
    own.is_some_and(|own| own.starts_with(char::is_uppercase) || own.starts_with("_main_kernel"))
}

/// `HtoD` for CUPTI's `Memcpy HtoD (Pinned -> Device)`.
fn direction_of_copy(name: &str) -> Option<&str> {
    let (direction, rest) = name.strip_prefix("Memcpy ")?.split_at_checked(4)?;
    (direction.get(1..3) == Some("to") && (rest.is_empty() || rest.starts_with(" ("))).then_some(direction)
}

/// A copy within one GPU goes nowhere.
pub(super) fn role_of_copy(name: &str) -> Role {
    match direction_of_copy(name) {
        Some("DtoD" | "AtoD" | "DtoA" | "AtoA") => Role::Work,
        _ => Role::Transfer,
    }
}

/// Of a call that is known to be the system's, since a program may have a `poll` or a `read` of its own.
pub(super) fn blocks_in_the_system(name: &str) -> bool {
    const CALLS: &str = "accept accept4 connect fgets flock getc getchar lockf msgrcv pause poll ppoll pselect \
        pthread_mutex_timedlock pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock pthread_spin_lock pthread_timedjoin_np read recv \
        recvfrom recvmsg sched_yield select sem_clockwait semop sigsuspend sigtimedwait sigwait sigwaitinfo \
        system wait wait3 wait4 waitid";
    CALLS.split(' ').any(|call| call == name) || meaning(name).is_some_and(|known| known.0 == Role::Wait)
}

/// As Score-P names the constructs: `!$omp barrier @solver.c:12`.
pub(super) fn is_openmp_wait(name: &str) -> bool {
    let construct = name.split(" @").next().unwrap_or(name);
    matches!(construct, "!$omp barrier" | "!$omp implicit barrier" | "!$omp taskwait")
}
