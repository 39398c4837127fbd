//! The allocator that suits analysis.
//!
//! mimalloc hands out every free block of a page before it reuses one that was just freed, so in a long run most small
//! allocations missed the cache, which took 13% of the time. Here the analysing thread reuses the last block first.
#![expect(unsafe_code, reason = "an allocator has no safe interface")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;

use mimalloc::MiMalloc;

/// Small blocks have a multiple of this size, and this alignment.
const STEP: usize = 16;
const SIZES: usize = 64;
const BLOCKS_A_SHELF: usize = 64;

/// mimalloc, with the small blocks that analysis frees kept at hand.
pub struct Allocator;

/// Free blocks of one size. Their addresses are kept apart from them, so that a cold block is not read.
struct Shelf {
    count: Cell<usize>,
    blocks: [Cell<*mut u8>; BLOCKS_A_SHELF],
}

thread_local! {
    static SHELVES: Cell<&'static [Shelf]> = const { Cell::new(&[]) };
}

/// Lets this thread keep blocks. They are never given back, so it should last as long as the process.
pub(super) fn keep_blocks() {
    let empty = |_| Shelf { count: Cell::new(0), blocks: [const { Cell::new(ptr::null_mut()) }; BLOCKS_A_SHELF] };
    SHELVES.set(Vec::from_iter((0..SIZES).map(empty)).leak());
}

impl Shelf {
    #[inline]
    fn take(&self) -> Option<*mut u8> {
        let last = self.count.get().wrapping_sub(1);
        let block = self.blocks.get(last)?.get();
        self.count.set(last);
        Some(block)
    }

    #[inline]
    fn put(&self, block: *mut u8) -> Option<()> {
        self.blocks.get(self.count.get())?.set(block);
        self.count.set(self.count.get() + 1);
        Some(())
    }
}

/// The shelf for a small layout, and the layout of that shelf's blocks.
#[inline]
fn shelved(layout: Layout) -> Option<(usize, Layout)> {
    let shelf = layout.size().wrapping_sub(1) / STEP;
    let is_small = shelf < SIZES && layout.align() <= STEP;
    is_small.then(|| Some((shelf, Layout::from_size_align((shelf + 1) * STEP, STEP).ok()?)))?
}

// SAFETY: every block comes from mimalloc and returns to it, with the layout that `shelved` makes of the caller's.
// A block on a shelf is free, and only that thread can take it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some((shelf, layout)) = shelved(layout) else { return unsafe { MiMalloc.alloc(layout) } };
        SHELVES.get().get(shelf).and_then(Shelf::take).unwrap_or_else(|| unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let Some((shelf, layout)) = shelved(layout) else { return unsafe { MiMalloc.dealloc(block, layout) } };
        if SHELVES.get().get(shelf).and_then(|shelf| shelf.put(block)).is_none() {
            unsafe { MiMalloc.dealloc(block, layout) }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { MiMalloc.alloc_zeroed(shelved(layout).map_or(layout, |(_, block)| block)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let Ok(new) = Layout::from_size_align(size, old.align()) else { return ptr::null_mut() };
        match (shelved(old), shelved(new)) {
            (None, None) => unsafe { MiMalloc.realloc(block, old, size) },
            (from, to) if from == to => block,
            _ => unsafe {
                let moved = self.alloc(new);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, old.size().min(size));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_block_freed_serves_the_next_of_its_size() {
        keep_blocks();
        unsafe {
            let first = Allocator.alloc(Layout::new::<[u8; 17]>());
            Allocator.dealloc(first, Layout::new::<[u8; 17]>());
            assert_ne!(Allocator.alloc(Layout::new::<[u8; 33]>()), first);
            assert_eq!(Allocator.alloc(Layout::new::<[u128; 2]>()), first);
            assert_ne!(Allocator.alloc(Layout::new::<[u128; 2]>()), first);
        }
    }

    #[test]
    fn blocks_keep_their_bytes_and_alignment_through_every_size() {
        keep_blocks();
        for align in [1, 16, 64] {
            let layout = |size| Layout::from_size_align(size, align).unwrap();
            let mut blocks: Vec<_> = (0..600).map(|_| unsafe { Allocator.alloc_zeroed(layout(1)) }).collect();
            let mut old = 1;
            for size in [1, 16, 17, 1024, 1025, 5000, 1000, 3] {
                for (block, mark) in blocks.iter_mut().zip((0..=u8::MAX).cycle()) {
                    *block = unsafe { Allocator.realloc(*block, layout(old), size) };
                    let kept = unsafe { std::slice::from_raw_parts(*block, old.min(size)) };
                    assert!(block.addr() % align == 0 && (size == 1 || kept.iter().all(|byte| *byte == mark)));
                    unsafe { block.write_bytes(mark, size) };
                }
                old = size;
            }
            blocks.into_iter().for_each(|block| unsafe { Allocator.dealloc(block, layout(old)) });
        }
    }
}
