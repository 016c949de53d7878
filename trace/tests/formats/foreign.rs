use crate::archives::zip;
use crate::chrome::gzip;
use crate::try_read;

#[test]
fn a_known_format_that_is_not_read_is_refused_by_its_name() {
    let workbook = zip(&vec![("[Content_Types].xml".into(), b"<Types/>".into())]);
    let etl = [&[0, 0, 1, 0][..], &[0; 200], b"@\0t\0z\0r\0e\0s\0.\0d\0l\0l\0"].concat();
    let samples: [(&[u8], &str); 15] = [
        (b"NVIDIA Tegra Profiler Report 1.\n", "nsys export"),
        (b"PERFILE2h\0\0\0", "perf.data"),
        (b"Index,KernelName,BeginNs,EndNs\n0,add,1,2\n", "rocprofv3"),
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
