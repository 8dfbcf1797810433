/* Nothing unwinds, and the standard library's tables would still add half a megabyte. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;
