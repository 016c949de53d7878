//! What the tables share: each lists the jobs of a scan, and threads turn those into batches.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::array::ArrayRef;
use arrow::datatypes::SchemaRef;
use arrow::record_batch::{RecordBatch, RecordBatchOptions};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, Statistics};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use tokio::sync::mpsc::Sender;
use tracescape_core::{Error, Progress, Trace};

pub(super) const BATCH_ROWS: usize = 8192;

/// The trace of one query, and how far its scans have come.
pub(crate) struct Source {
    pub trace: Arc<Trace>,
    planned: AtomicU64,
    scanned: AtomicU64,
}

impl Source {
    pub fn new(trace: Arc<Trace>) -> Arc<Self> {
        Arc::new(Self { trace, planned: 0.into(), scanned: 0.into() })
    }

    pub fn tell(&self, progress: &Progress) -> Result<(), Error> {
        progress.begin("Querying", self.planned.load(Relaxed));
        progress.advance(self.scanned.load(Relaxed))
    }
}

/// What the engine asks of a table.
pub(super) struct Wanted<'a> {
    pub source: &'a Arc<Source>,
    pub session: &'a dyn Session,
    pub columns: Vec<usize>,
    pub filters: &'a [Expr],
}

/// A scan's share of the rows: the `nth` of so many.
pub(super) type Produce = dyn Fn([usize; 2], &Output) -> Result<()> + Send + Sync;

pub(super) struct Plan {
    /// How many it goes through, and how many it is likely to give.
    pub scanned: usize,
    pub rows: usize,
    pub produce: Arc<Produce>,
}

pub(super) struct Scanner {
    pub plan: fn(&Wanted) -> Result<Plan>,
    /// Whether its scan gives just the rows that pass. Any other filter may narrow it, and is applied again.
    pub applies: fn(&Expr) -> bool,
}

pub(super) struct Output {
    source: Arc<Source>,
    schema: SchemaRef,
    sender: Sender<Result<RecordBatch>>,
}

impl Output {
    /// The wanted columns, in their order.
    pub fn send(&self, rows: usize, columns: Vec<ArrayRef>) -> Result<()> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?;
        self.sender.blocking_send(Ok(batch)).map_err(|_| unwanted())
    }

    /// Fails once no more rows are wanted.
    pub fn advance(&self, scanned: usize) -> Result<()> {
        self.source.scanned.fetch_add(scanned as u64, Relaxed);
        if self.sender.is_closed() { Err(unwanted()) } else { Ok(()) }
    }
}

fn unwanted() -> DataFusionError {
    DataFusionError::External(Error::Cancelled.into())
}

pub(super) struct Table {
    pub source: Arc<Source>,
    pub schema: SchemaRef,
    pub scanner: Scanner,
}

impl fmt::Debug for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("Table")
    }
}

#[async_trait::async_trait]
impl TableProvider for Table {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Exact, Inexact};
        Ok(filters
            .iter()
            .map(|filter| if (self.scanner.applies)(filter) { Exact } else { Inexact })
            .collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let columns = projection.map_or_else(|| (0..self.schema.fields().len()).collect(), <[_]>::to_vec);
        let schema = Arc::new(self.schema.project(&columns)?);
        let Plan { scanned, rows, produce } =
            (self.scanner.plan)(&Wanted { source: &self.source, session, columns, filters })?;
        self.source.planned.fetch_add(scanned as u64, Relaxed);
        let shares = Partitioning::UnknownPartitioning(
            session.config().target_partitions().min(scanned / BATCH_ROWS).max(1),
        );
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            shares,
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Ok(Arc::new(Scan {
            source: self.source.clone(),
            properties: properties.with_scheduling_type(SchedulingType::Cooperative).into(),
            rows: if filters.is_empty() { Precision::Exact(rows) } else { Precision::Inexact(rows) },
            scanned,
            produce,
        }))
    }
}

struct Scan {
    source: Arc<Source>,
    properties: Arc<PlanProperties>,
    rows: Precision<usize>,
    scanned: usize,
    produce: Arc<Produce>,
}

impl fmt::Debug for Scan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "Scan: rows={}", self.scanned)
    }
}

impl DisplayAs for Scan {
    fn fmt_as(&self, _: DisplayFormatType, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self:?}")
    }
}

impl ExecutionPlan for Scan {
    fn name(&self) -> &str {
        "Scan"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn statistics_from_inputs(
        &self,
        _: &[Arc<Statistics>],
        args: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        let shares = self.properties.partitioning.partition_count();
        let rows = match args.partition() {
            Some(_) if shares > 1 => self.rows.map(|rows| rows / shares).to_inexact(),
            _ => self.rows,
        };
        Ok(Statistics::new_unknown(&self.schema()).with_num_rows(rows).into())
    }

    fn execute(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema(), 4);
        let output = Output { source: self.source.clone(), schema: self.schema(), sender: stream.tx() };
        let (produce, share) =
            (self.produce.clone(), [partition, self.properties.partitioning.partition_count()]);
        stream.spawn_blocking(move || produce(share, &output));
        Ok(stream.build())
    }
}
