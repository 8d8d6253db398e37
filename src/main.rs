fn main() -> std::process::ExitCode {
    tribunal::main()
}
