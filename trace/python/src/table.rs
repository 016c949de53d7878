//! A query's rows, which Python takes over through Arrow's C interface and so without a copy.

use arrow::ffi_stream::FFI_ArrowArrayStream;
use arrow::record_batch::RecordBatchIterator;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use tracescape_sql::RecordBatch;
use tracescape_sql::cells::{self, Cell};

/// It has one batch at least.
#[pyclass(frozen, module = "tracescape._tracescape")]
pub struct Table(pub Vec<RecordBatch>);

#[pymethods]
impl Table {
    fn columns(&self) -> Vec<String> {
        self.0[0].schema_ref().fields().iter().map(|field| field.name().clone()).collect()
    }

    fn __len__(&self) -> usize {
        self.0.iter().map(RecordBatch::num_rows).sum()
    }

    /// The first so many.
    fn rows<'py>(&self, py: Python<'py>, most: usize) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let value = |cell: Cell| match cell {
            Cell::Null => Ok(py.None()),
            Cell::Truth(truth) => truth.into_py_any(py),
            Cell::Whole(whole) => whole.into_py_any(py),
            Cell::Real(real) => real.into_py_any(py),
            Cell::Text(text) => text.into_py_any(py),
        };
        let mut rows = Vec::new();
        for batch in &self.0 {
            py.check_signals()?;
            let own = cells::rows(&batch.slice(0, batch.num_rows().min(most - rows.len())));
            for row in own.map_err(|error| PyValueError::new_err(error.to_string()))? {
                rows.push(PyTuple::new(py, row.into_iter().map(value).collect::<PyResult<Vec<_>>>()?)?);
            }
        }
        Ok(rows)
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = RecordBatchIterator::new(self.0.clone().into_iter().map(Ok), self.0[0].schema());
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), c"arrow_array_stream")
    }
}
