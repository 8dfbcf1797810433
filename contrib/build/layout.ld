/* Nothing unwinds, and the standard library's tables would still add half a megabyte. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;

/* The kernel maps a binary's pages 64 kB at a time, so code that only a run needs is kept apart from the idle daemon's.
   A section is named after its function, in which each module and crate follows the length of its name. */
SECTIONS {
  .text.run : {
    *(.text.*5types* .text.*6engine* .text.*8resource* .text.*4ruby* .text.*5facts* .text.*8deferred* .text.*3run*)
    *(.text.*7catalog* .text.*6report* .text.*7sources* .text.*6client* .text.*4http* .text.*3pki* .text.*5value*)
    *(.text.*rustls* .text.*webpki* .text.*4ring* .text.*ureq* .text.*regex* .text.*serde* .text.*yaml*)
    *(.text.*gimli* .text.*backtrace_rs* .text.*libunwind*)
  }
} INSERT AFTER .text;
