fn main() -> std::process::ExitCode {
    wavebench::run()
}
