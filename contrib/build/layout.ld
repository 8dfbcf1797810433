/* Nothing unwinds, and the standard library's tables would still add half a megabyte. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;

/* The kernel maps a binary's pages 64 kB at a time, so code that only a run needs is kept apart from the idle daemon's.
   A section is named after its function, in which each module and crate follows the length of its name.
   The first pattern that fits decides. */
SECTIONS {
  .text.idle : {
    *(.text.*8settings* .text.*9arguments* .text.*6daemon* .text.*7watched*)
    /* Identical functions are folded into any one of them, so these are the daemon's whatever types they name. */
    *(.text.*7raw_vec* .text.*3vec*7reserve* .text.*15append_elements* .text.*9from_elem*)
    *(.text.*13drop_in_place* .text.*4Drop4drop* .text.*4core3str* .text.*5slice5index* .text.*5slice3cmp*)
    *(.text.*5alloc3str* .text.*5alloc6borrow* .text.*13RawTableInner* .text.*4core3fmt*7Display*)
  }
  .text.run : {
    *(.text.*5types* .text.*6engine* .text.*8resource* .text.*4ruby* .text.*5facts* .text.*8deferred* .text.*3run*)
    *(.text.*7catalog* .text.*6report* .text.*7sources* .text.*6client* .text.*4http* .text.*3pki* .text.*5value*)
    *(.text.*6poppet7process* .text.*4base7pattern* .text.*3cli6status* .text.*3cli6facter*)
    *(.text.*rustls* .text.*webpki* .text.*4ring* .text.*ureq* .text.*regex* .text.*serde* .text.*yaml*)
    *(.text.*5btree* .text.*miniz* .text.*crc32* .text.*4sha2* .text.*5diffy* .text.*7flt2dec*)
    *(.text.*gimli* .text.*backtrace_rs* .text.*libunwind* .text.*demangle*)
    *libring-*(.text .text.*)
  }
} INSERT AFTER .text;
