//! The binary. All that it does is in the library.

/// musl's own allocator maps and unmaps pages for each few small blocks, which a large catalog
/// pays for dearly. Other C libraries need no help.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> std::process::ExitCode {
    poppet::main()
}
