//! Small blocks from free lists. musl's own allocator takes a lock, and maps and unmaps pages, for
//! each few of them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;

const GRAIN: usize = 16;
const LARGEST: usize = 1024;
const CHUNK: usize = 256 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// It spans several huge pages wherever it starts. Asking for an aligned one would take twice the
/// address space.
const LARGE_CHUNK: usize = 4 * HUGE_PAGE;

/// Each thread has its own, so there is no lock. A block joins the pool of whichever thread frees
/// it.
struct Pool {
    /// By size class; a free block starts with a pointer to the next.
    free: [Cell<*mut u8>; LARGEST / GRAIN],
    fresh: Cell<*mut u8>,
    left: Cell<usize>,
    taken: Cell<usize>,
}

impl Pool {
    /// False if there is no more memory.
    #[cold]
    fn refill(&self) -> bool {
        // Only a large catalog gets this far, and there page faults count for more than a part-used
        // page.
        let is_huge = cfg!(unix) && self.taken.get() >= HUGE_PAGE;
        let size = if is_huge { LARGE_CHUNK } else { CHUNK };
        // SAFETY: the size is not zero, and the alignment is a power of two.
        let chunk = unsafe { System.alloc(Layout::from_size_align_unchecked(size, GRAIN)) };
        if chunk.is_null() {
            return false;
        }
        #[cfg(unix)]
        if is_huge {
            let skipped = chunk.align_offset(HUGE_PAGE);
            // SAFETY: the range is ours, and advice changes no content. A kernel may refuse it.
            unsafe {
                libc::madvise(chunk.add(skipped).cast(), size - HUGE_PAGE, libc::MADV_HUGEPAGE)
            };
        }
        self.fresh.set(chunk);
        self.left.set(size);
        self.taken.set(self.taken.get() + size);
        true
    }
}

thread_local! {
    static POOL: Pool = const { Pool { free: [const { Cell::new(null_mut()) }; LARGEST / GRAIN], fresh: Cell::new(null_mut()), left: Cell::new(0), taken: Cell::new(0) } };
}

struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline(always)]
fn class_of(size: usize, align: usize) -> Option<usize> {
    (size <= LARGEST && align <= GRAIN).then_some(size.saturating_sub(1) / GRAIN)
}

// SAFETY: a small block is GRAIN-aligned, as large as its class, and on a free list only while
// nobody owns it. Chunks are never given back. All other blocks are the system allocator's, and the
// layout always tells which is which.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's layout is passed on.
        let Some(class) = class_of(layout.size(), layout.align()) else {
            return unsafe { System.alloc(layout) };
        };
        // SAFETY: a listed block holds the next one's address, and `left` bytes at `fresh` are
        // unused.
        POOL.with(|pool| unsafe {
            let (listed, size) = (pool.free[class].get(), (class + 1) * GRAIN);
            if !listed.is_null() {
                pool.free[class].set(listed.cast::<*mut u8>().read());
                return listed;
            }
            if pool.left.get() < size && !pool.refill() {
                return null_mut();
            }
            pool.left.set(pool.left.get() - size);
            pool.fresh.replace(pool.fresh.get().add(size))
        })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout.size(), layout.align()) {
            // SAFETY: the block is ours again, and has room and alignment for a pointer.
            Some(class) => POOL.with(|pool| unsafe {
                block.cast::<*mut u8>().write(pool.free[class].replace(block))
            }),
            // SAFETY: with this layout it came from the system.
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises about the block and the sizes are passed on.
        unsafe {
            match (class_of(layout.size(), layout.align()), class_of(new_size, layout.align())) {
                (None, None) => System.realloc(block, layout, new_size),
                (old, new) if old == new => block,
                _ => {
                    let moved =
                        self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}
