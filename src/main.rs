fn main() -> std::process::ExitCode {
    yarnlab::cli::main(yarnlab::registry())
}
