fn main() -> std::process::ExitCode {
    poppet::main()
}
