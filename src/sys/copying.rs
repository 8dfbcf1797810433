//! `memcpy` for x86_64 musl, whose own starts `rep movs` even for a few bytes. That was a fifteenth
//! of a large run.

// SAFETY: it keeps to the System V ABI (target in rdi, source in rsi, length in rdx), and touches
// only those two ranges. Every load comes before the store that could spoil it, so one routine
// serves as `memmove` too.
std::arch::global_asm!(
    ".pushsection .text.poppet_move, \"ax\"",
    ".p2align 4",
    ".globl poppet_move",
    "poppet_move:",
    "    mov rax, rdi",
    "    cmp rdx, 16",
    "    jb 5f",
    "    movups xmm0, [rsi]",
    "    movups xmm1, [rsi + rdx - 16]",
    "    cmp rdx, 32",
    "    jbe 4f",
    "    mov rcx, rdi",
    "    sub rcx, rsi",
    "    cmp rcx, rdx",
    "    jb 3f",
    "    cmp rdx, 2048",
    "    jae 9f",
    // Upwards, between the two ends that are already in hand.
    "    mov ecx, 32",
    "2:  movups xmm2, [rsi + rcx - 16]",
    "    movups [rdi + rcx - 16], xmm2",
    "    add rcx, 16",
    "    cmp rcx, rdx",
    "    jb 2b",
    "    jmp 4f",
    // Downwards, since the target starts inside the source.
    "3:  lea rcx, [rdx - 32]",
    "32: movups xmm2, [rsi + rcx]",
    "    movups [rdi + rcx], xmm2",
    "    sub rcx, 16",
    "    ja 32b",
    "4:  movups [rdi], xmm0",
    "    movups [rdi + rdx - 16], xmm1",
    "    ret",
    // Under 16 bytes: two words that overlap, or else the first, middle and last byte.
    "5:  cmp edx, 8",
    "    jb 6f",
    "    mov rcx, [rsi]",
    "    mov rsi, [rsi + rdx - 8]",
    "    mov [rdi], rcx",
    "    mov [rdi + rdx - 8], rsi",
    "    ret",
    "6:  cmp edx, 4",
    "    jb 7f",
    "    mov ecx, [rsi]",
    "    mov esi, [rsi + rdx - 4]",
    "    mov [rdi], ecx",
    "    mov [rdi + rdx - 4], esi",
    "    ret",
    "7:  test edx, edx",
    "    jz 8f",
    "    mov ecx, edx",
    "    shr ecx, 1",
    "    movzx r8d, byte ptr [rsi]",
    "    movzx r9d, byte ptr [rsi + rcx]",
    "    movzx esi, byte ptr [rsi + rdx - 1]",
    "    mov [rdi], r8b",
    "    mov [rdi + rcx], r9b",
    "    mov [rdi + rdx - 1], sil",
    "8:  ret",
    "9:  mov rcx, rdx",
    "    rep movsb",
    "    ret",
    // Both or neither: musl's `memmove` would bring its `memcpy` along.
    #[cfg(target_env = "musl")]
    ".globl memcpy, memmove; .set memcpy, poppet_move; .set memmove, poppet_move",
    ".popsection",
);

#[cfg(test)]
mod tests {
    unsafe extern "C" {
        fn poppet_move(target: *mut u8, source: *const u8, length: usize) -> *mut u8;
    }

    #[test]
    fn every_length_and_overlap_moves_those_bytes_and_no_others() {
        const SOURCE: usize = 2200;
        let before: Vec<u8> = (0..3 * SOURCE).map(|at| (at % 251) as u8).collect();
        for length in (0..200).chain(2040..2070) {
            let (just_below, just_above) = (SOURCE - length, SOURCE + length);
            let near = |place: usize| place - 35..=place + 35;
            for target in [just_below, SOURCE, just_above].into_iter().flat_map(near) {
                let (mut got, mut wanted) = (before.clone(), before.clone());
                wanted.copy_within(SOURCE..SOURCE + length, target);
                let start = got.as_mut_ptr();
                // SAFETY: both ranges lie inside `got`.
                unsafe {
                    assert_eq!(
                        poppet_move(start.add(target), start.add(SOURCE), length),
                        start.add(target)
                    )
                };
                assert!(got == wanted, "{length} bytes from {SOURCE} to {target}");
            }
        }
    }
}
