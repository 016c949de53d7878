fn main() -> std::process::ExitCode {
    tracescape::run(std::env::args_os(), |_| {})
}
