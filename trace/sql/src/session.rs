//! The engine as one query gets it: the tables and functions, a share of the memory, and no way to a file.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{FunctionRegistry, SessionStateBuilder, SessionStateDefaults};
use datafusion::prelude::{SessionConfig, SessionContext};
use tracescape_core::model::internals;
use tracescape_core::{Trace, private};

use crate::arithmetic::Checked;
use crate::functions;
use crate::tables::{self, Source};

/// Whatever the budget.
const MIN_MEMORY: u64 = 64 << 20;
/// Or else one sort's merge takes all memory, while the others of its query still need theirs.
const MAX_MERGED_RUNS: usize = 8;
const SPILLED_BATCH_ROWS: usize = 2048;
/// A smaller trace is scanned by one thread, so its rows come in the same order each time.
const MIN_SHARED: u64 = 200_000;

/// A hash join is quicker than a merge join, but cannot spill.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Joins {
    Hashed,
    Merged,
}

pub(crate) fn threads(trace: &Trace) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Each thread's sort needs some room of its own.
    let fitting = (memory(trace) / MIN_MEMORY).max(1) as usize;
    if is_large(trace) { cores.min(fitting) } else { 1 }
}

fn is_large(trace: &Trace) -> bool {
    trace.slice_count() + trace.flows().len() as u64 >= MIN_SHARED
}

/// The quarters that an import has and a query does not need.
fn memory(trace: &Trace) -> u64 {
    (2 * internals::memory(trace).quarter()).max(MIN_MEMORY)
}

pub(crate) fn session(source: &Arc<Source>, checked: &Checked, joins: Joins) -> Result<SessionContext> {
    let trace = &source.trace;
    // The engine merges only where it has several partitions.
    let mut config = SessionConfig::new()
        .with_target_partitions(threads(trace).max(if joins == Joins::Merged { 2 } else { 1 }));
    if joins == Joins::Merged {
        config = config.with_batch_size(SPILLED_BATCH_ROWS);
    }
    let options = config.options_mut();
    options.sql_parser.collect_spans = true;
    options.sql_parser.default_null_ordering = "nulls_last".to_owned();
    options.optimizer.prefer_hash_join = joins == Joins::Hashed;

    let folder = internals::memory(trace)
        .folder()
        .filter(|folder| is_large(trace) && private::create_folder(folder).is_ok());
    let runtime = |mode: DiskManagerMode| {
        let disk = DiskManagerBuilder::default().with_mode(mode).with_max_temp_directory_size(u64::MAX);
        let disk = disk.with_max_spill_merge_fan_in(MAX_MERGED_RUNS);
        let pool = FairSpillPool::new(memory(trace).try_into().unwrap_or(usize::MAX));
        RuntimeEnvBuilder::new().with_memory_pool(Arc::new(pool)).with_disk_manager_builder(disk).build_arc()
    };
    let beside_cache =
        folder.and_then(|folder| runtime(DiskManagerMode::Directories(vec![folder.to_owned()])).ok());
    let runtime = beside_cache.map_or_else(|| runtime(DiskManagerMode::OsTmpDirectory), Ok)?;

    // Without the default file formats and table factories, nothing can name a file.
    let mut planners = SessionStateDefaults::default_expr_planners();
    planners.push(Arc::new(functions::Patterns));
    let mut state = SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(runtime)
        .with_expr_planners(planners)
        .with_scalar_functions(
            [SessionStateDefaults::default_scalar_functions(), functions::all(trace)].concat(),
        )
        .with_aggregate_functions(SessionStateDefaults::default_aggregate_functions())
        .with_window_functions(SessionStateDefaults::default_window_functions())
        .with_table_function_list(SessionStateDefaults::default_table_functions())
        .build();
    state.register_function_rewrite(Arc::new(checked.clone()))?;
    let context = SessionContext::new_with_state(state);
    tables::register(&context, source)?;
    Ok(context)
}

/// Sorted.
pub fn function_names() -> Vec<String> {
    let scalar =
        SessionStateDefaults::default_scalar_functions().into_iter().map(|own| own.name().to_owned());
    let aggregate =
        SessionStateDefaults::default_aggregate_functions().into_iter().map(|own| own.name().to_owned());
    let window =
        SessionStateDefaults::default_window_functions().into_iter().map(|own| own.name().to_owned());
    let all = scalar.chain(aggregate).chain(window).chain(functions::NAMES.map(str::to_owned));
    std::collections::BTreeSet::from_iter(all).into_iter().collect()
}
