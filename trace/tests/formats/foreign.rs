use crate::archives::zip;
use crate::chrome::gzip;
use crate::try_read;

#[test]
fn a_known_format_that_is_not_read_is_refused_by_its_name() {
    let workbook = zip(&vec![("[Content_Types].xml".into(), b"<Types/>".into())]);
    let etl = [&[0, 0, 1, 0][..], &[0; 200], b"@\0t\0z\0r\0e\0s\0.\0d\0l\0l\0"].concat();
    let samples: [(&[u8], &str); 26] = [
        (b"NVIDIA Tegra Profiler Report 1.\n", "nsys export"),
        (b"\x0a\x10\x08\x01\x12\x09/host:CPU\x1a\x01\x00", "XPlane"),
        (b"\x0a\x04\x08\x01\x10\x02\x0a\x04\x08\x03\x10\x04", "pprof"),
        (b"PERFILE2h\0\0\0", "perf.data"),
        (b"solver 41 [003] 652.5425: 5000 cycles:\n\t4005d0 main+0x10 (/bin/solver)\n", "perf script"),
        (b"main;solve;step 31\nmain;write 2\n", "folded stacks"),
        (br#"{"nodes":[{"id":1,"callFrame":{"functionName":"(root)"}}],"samples":[1]}"#, ".cpuprofile"),
        (br#"{"meta":{"interval":1,"startTime":0},"threads":[]}"#, "Firefox"),
        (br#"{"shared":{"frames":[]},"profiles":[{"type":"evented","events":[{"type":"O","at":0}]}]}"#, "speedscope"),
        (b"#Paraver (01/01/2026 at 10:00):10_ns:1(2):1:2(1:1,1:1),3\n1:1:1:1:1:0:10:1\n", "Paraver"),
        (b"\"Kind\",\"Kernel_Name\",\"Start_Timestamp\",\"End_Timestamp\"\n\"KERNEL_DISPATCH\",\"add\",1,2\n", "rocprof"),
        (b"Name,Correlation_Id,Start_Timestamp,End_Timestamp\nadd,1,1,2\n", "rocprof"),
        (br#"{"resourceSpans":[{"scopeSpans":[]}]}"#, "OTLP"),
        (b"\x0a\x19\x0a\x17\x0a\x15\x0a\x0cservice.name\x12\x05\x0a\x03api", "OTLP"),
        (b"tr\xfdP\x01\x04", "Tracy"),
        (&etl, "ETL"),
        (b"\x10\x00\x04\x46\x78\x54\x16\x00", "Fuchsia"),
        (b"# tracer: nop\n#\n", "ftrace"),
        (b"  bash-1977  [000] 17284.993652: sys_close <-system_call\n", "ftrace"),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (&workbook, "xlsx"),
        (b"7z\xbc\xaf\x27\x1c\0\x04", "7z"),
        (b"\xfd7zXZ\0\0\x04", "xz -dc"),
        (b"BZh91AY&SY", "bzip2"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ];
    for (bytes, name) in samples {
        for bytes in [bytes.to_vec(), gzip(bytes)] {
            let message = try_read(bytes).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains("does not read"), "{name}: {message}");
        }
    }
}

#[test]
fn a_broken_file_of_ours_is_not_taken_for_another_format() {
    for text in
        [r#"{"traceEvents":[{"ph":"P","args":{"nodes":[{"callFrame":"#, "name;count\na 1\n", "Hello, 1\n"]
    {
        let message = try_read(text).unwrap_err().to_string();
        assert!(!message.contains("does not read"), "{message}");
    }
}
