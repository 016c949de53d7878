//! What PyTorch's profiler and the GPU runtimes say in their names and arguments.

use serde_json::Value;

use super::calls::{is_numbered, plain};
use crate::{Arguments, Slice, Trace};

/// PyTorch's names for an element in NCCL's arguments and in an operator's, ours, and its bytes.
const ELEMENTS: [(&str, &str, &str, u64); 14] = [
    ("Float", "float", "f32", 4),
    ("Double", "double", "f64", 8),
    ("Half", "c10::Half", "f16", 2),
    ("BFloat16", "c10::BFloat16", "bf16", 2),
    ("Float8_e4m3fn", "c10::Float8_e4m3fn", "f8e4m3", 1),
    ("Float8_e5m2", "c10::Float8_e5m2", "f8e5m2", 1),
    ("Long", "long int", "i64", 8),
    ("Long", "long", "i64", 8),
    ("Long", "long long", "i64", 8),
    ("Int", "int", "i32", 4),
    ("Short", "short int", "i16", 2),
    ("Char", "signed char", "i8", 1),
    ("Byte", "unsigned char", "u8", 1),
    ("Bool", "bool", "bool", 1),
];
/// `c10::DeviceType`'s CUDA, which ROCm builds use too, HIP and XPU.
const GPU_TYPES: [i64; 3] = [1, 6, 12];

pub fn is_step(name: &str) -> bool {
    is_numbered(name, "ProfilerStep#", "")
}

/// `Linear_0` for `nn.Module: Linear_0`.
pub fn module_name(name: &str) -> Option<&str> {
    name.strip_prefix("nn.Module: ")
}

/// A call that the program does not need for its result: a look at whether the GPU is done, or the profiler's own.
pub fn is_incidental(name: &str) -> bool {
    const PROFILERS: [&str; 4] = [
        "torch/profiler/profiler.py(",
        "torch/autograd/profiler.py(",
        "<built-in method _disable_profiler",
        "<built-in function _disable_profiler",
    ];
    let call = ["cuda", "cu", "hip"].iter().find_map(|api| plain(name).strip_prefix(api));
    matches!(call, Some("EventQuery" | "StreamQuery" | "ProfilerStop" | "ThreadExchangeStreamCaptureMode"))
        || PROFILERS.iter().any(|own| name.starts_with(own))
}

/// The number that a launch shares with what it launched.
pub fn correlation(trace: &Trace, slice: &Slice, arguments: &mut Arguments) -> Option<i64> {
    let [id] = arguments.integers(trace, slice, ["correlation"]);
    id
}

pub fn is_allocation(name: &str) -> bool {
    name == "[memory]"
}

/// Of an allocator's event on a GPU: the GPU's number, and the bytes in use afterwards.
pub fn allocated(trace: &Trace, instant: &Slice, arguments: &mut Arguments) -> Option<(i64, i64)> {
    let [kind, gpu, bytes] =
        arguments.integers(trace, instant, ["Device Type", "Device Id", "Total Allocated"]);
    gpu.zip(bytes).filter(|_| kind.is_some_and(|kind| GPU_TYPES.contains(&kind)))
}

/// Of a GPU's counters, one that holds the bytes in use.
pub fn is_memory_counter(name: &str) -> bool {
    const NAMES: [&str; 6] =
        ["memory", "gpu memory", "allocated", "allocated bytes", "memory allocated", "total allocated"];
    NAMES.iter().any(|known| known.eq_ignore_ascii_case(name.trim_end_matches(" (bytes)")))
}

fn value_of<'a>(arguments: &'a [(String, String)], key: &str) -> Option<&'a str> {
    arguments.iter().find(|(own, _)| own == key).map(|(_, value)| value.as_str())
}

/// What the arguments of a communication call tell of it.
pub struct GroupCall {
    /// Its communicator or process group.
    pub group: Option<String>,
    /// Set for NCCL's send and receive: whether it sends.
    pub sends: Option<bool>,
    pub peer: Option<u32>,
    pub bytes: u64,
}

impl GroupCall {
    pub fn of(arguments: &[(String, String)]) -> Self {
        let value = |key: &str| value_of(arguments, key);
        let process_group = || {
            Some(format!(
                "{} {}",
                value("Process Group Name")?,
                value("Process Group Ranks").unwrap_or_default()
            ))
        };
        let sends = value("Collective name")
            .filter(|name| matches!(*name, "send" | "recv"))
            .map(|name| name == "send");
        let size =
            ELEMENTS.iter().find(|element| Some(element.0) == value("dtype")).map_or(0, |element| element.3);
        let elements = value("In msg nelems").and_then(|count| count.parse().ok()).unwrap_or(0_u64);
        Self {
            group: value("comm").map(str::to_owned).or_else(process_group),
            sends,
            peer: sends.and_then(|sends| value(if sends { "Dst Rank" } else { "Src Rank" })?.parse().ok()),
            bytes: elements.saturating_mul(size),
        }
    }
}

/// An operator's tensors, each as `[32, 128] f16`.
pub fn shapes(arguments: &[(String, String)]) -> Vec<String> {
    let list = |keys: &[&str]| -> Vec<Value> {
        let text = keys.iter().find_map(|key| value_of(arguments, key));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    };
    let types = list(&["Input type"]);
    let shape = |(nth, sizes): (usize, &Value)| {
        let given = types.get(nth).and_then(Value::as_str).unwrap_or_default();
        let element = ELEMENTS.iter().find(|element| element.1 == given).map(|element| element.2);
        // A scalar has no sizes, and a list of tensors a list of them.
        let is_tensor = element.is_some() || !sizes.as_array()?.is_empty();
        let sizes = sizes.to_string().replace(',', ", ");
        is_tensor.then(|| format!("{sizes} {}", element.unwrap_or(given)).trim_end().to_owned())
    };
    list(&["Input Dims", "Input dims"]).iter().enumerate().filter_map(shape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_leave_out_what_is_no_tensor() {
        let arguments = [
            ("Input Dims", "[[32,128],[],[],[[2],[3,4]]]"),
            ("Input type", r#"["c10::Half","Scalar","long int","TensorList"]"#),
        ];
        let arguments = arguments.map(|(key, value)| (key.to_owned(), value.to_owned()));
        assert_eq!(shapes(&arguments), ["[32, 128] f16", "[] i64", "[[2], [3, 4]] TensorList"]);
        assert_eq!(shapes(&arguments[..1]), ["[32, 128]", "[[2], [3, 4]]"]);
    }
}
