//! Runs one query on threads of its own, and hands its rows to the caller's.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::common::DataFusionError;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use datafusion::prelude::SQLOptions;
use futures::StreamExt;
use tracescape_core::added::shared_recorded;
use tracescape_core::remote::far_side;
use tracescape_core::{Error, Progress, Trace, paging, wire};

use crate::arithmetic::{Checked, OVERFLOW};
use crate::error::{Mistake, SqlError, failure};
use crate::parse::{STACK, mistake, parse};
use crate::session::{Joins, session, threads};
use crate::tables::{Source, by_name_numbers};
use crate::{far, lineage};

/// How soon a query notices that it is cancelled.
const GLANCE: Duration = Duration::from_millis(20);

/// `take` gets the first `most` rows, in one batch at least. Each column's field tells its [`Meaning`](crate::Meaning).
pub fn run(
    trace: &Arc<Trace>,
    sql: &str,
    most: Option<usize>,
    progress: &Progress,
    take: &mut dyn FnMut(RecordBatch) -> Result<(), Error>,
) -> Result<(), SqlError> {
    if let Some(remote) = far_side(trace) {
        return far::ask(remote, sql, most, progress, take);
    }
    let (trace, failed) = (shared_recorded(trace), |cause: String| Error::unusable("the query", cause));
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(threads(trace)).thread_stack_size(STACK).thread_name("sql").enable_time();
    let runtime = runtime.build().map_err(|cause| failed(cause.to_string()))?;
    let (source, (sender, batches)) = (Source::new(trace.clone()), sync_channel(2));
    let query = runtime.spawn(answer(source.clone(), sql.to_owned(), most, sender));
    let pass_on = || loop {
        source.tell(progress)?;
        let next = batches.recv_timeout(GLANCE);
        // A part that cannot be read leaves rows out.
        paging::check(trace).map_err(|cause| Error::unusable("the trace", cause.to_string()))?;
        match next {
            Ok(batch) => take(batch)?,
            Err(RecvTimeoutError::Disconnected) => {
                return runtime
                    .block_on(query)
                    .map_err(|panic| failed(format!("a fault in its engine: {panic}")))?;
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    };
    let outcome = pass_on();
    drop(batches);
    // This lets its scans remove what they have spilled, and does not wait for a step that cannot be stopped.
    runtime.shutdown_timeout(10 * GLANCE);
    outcome
}

/// The far side's part. It gives the last reply.
pub fn serve(
    trace: &Arc<Trace>,
    question: &[u8],
    progress: &Progress,
    send_part: &dyn Fn(Vec<u8>),
) -> Result<Vec<u8>, Error> {
    let (sql, most): (String, Option<usize>) = wire::unpack(question)?;
    let mut send = |batch: RecordBatch| wire::pack(&far::encode(&batch).map_err(far::unfit)?).map(send_part);
    match run(trace, &sql, most, progress, &mut send) {
        Ok(()) => wire::pack(&Ok::<(), Mistake>(())),
        Err(SqlError::Mistake(mistake)) => wire::pack(&Err::<(), _>(mistake)),
        Err(SqlError::Failed(error)) => Err(error),
    }
}

/// A join can give rows for ever without reading any, and so never gets to where a query is stopped.
fn stoppable(plan: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>, DataFusionError> {
    let wrap = |step: Arc<dyn ExecutionPlan>| match step.name().ends_with("JoinExec") {
        true => Ok(Transformed::yes(Arc::new(CooperativeExec::new(step)) as _)),
        false => Ok(Transformed::no(step)),
    };
    Ok(plan.transform_up(wrap)?.data)
}

async fn answer(
    source: Arc<Source>,
    sql: String,
    most: Option<usize>,
    sender: SyncSender<RecordBatch>,
) -> Result<(), SqlError> {
    let (checked, mut has_sent) = (Checked::default(), false);
    let failed = |error: DataFusionError| failure(&error);
    for joins in [Joins::Hashed, Joins::Merged] {
        let context = session(&source, &checked, joins).map_err(failed)?;
        let (state, wrong) = (context.state(), |error: DataFusionError| mistake(&error, &sql));
        let statement = parse(&sql)?;
        let written = state.statement_to_plan(statement).await.map_err(wrong)?;
        let reading =
            SQLOptions::new().with_allow_ddl(false).with_allow_dml(false).with_allow_statements(false);
        reading.verify_plan(&written).map_err(wrong)?;
        let limited = match written {
            LogicalPlan::Explain(_) | LogicalPlan::Analyze(_) => written.clone(),
            _ if most.is_none() => written.clone(),
            _ => LogicalPlanBuilder::new(written.clone())
                .limit(0, most)
                .and_then(LogicalPlanBuilder::build)
                .map_err(wrong)?,
        };
        let limited = by_name_numbers(limited, &source).map_err(wrong)?;
        let plan = state.create_physical_plan(&limited).await.map_err(wrong)?;
        let schema = lineage::explained(&plan.schema(), &written);
        let mut rows =
            execute_stream(stoppable(plan).map_err(failed)?, context.task_ctx()).map_err(failed)?;
        loop {
            let next = rows.next().await;
            if checked.has_overflowed() {
                return Err(Error::unusable("the query", OVERFLOW).into());
            }
            let batch = match next {
                Some(Ok(batch)) if batch.num_rows() == 0 => continue,
                Some(Ok(batch)) => {
                    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
                    let batch =
                        RecordBatch::try_new_with_options(schema.clone(), batch.columns().to_vec(), &options);
                    batch.map_err(|error| failed(error.into()))?
                }
                Some(Err(error)) => match error.find_root() {
                    DataFusionError::ResourcesExhausted(_) if joins == Joins::Hashed && !has_sent => break,
                    _ => return Err(failed(error)),
                },
                None if has_sent => return Ok(()),
                None => {
                    return Ok(sender.send(RecordBatch::new_empty(schema)).map_err(|_| Error::Cancelled)?);
                }
            };
            sender.send(batch).map_err(|_| Error::Cancelled)?;
            has_sent = true;
        }
    }
    Ok(())
}
