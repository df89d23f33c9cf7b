// Reading a large dump is mostly small allocations, which this makes a good deal faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fleetsim::simulate_main()
}
