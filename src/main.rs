fn main() -> std::process::ExitCode {
    fleetsim::simulate_main()
}
