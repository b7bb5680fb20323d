//! The outer module of the released wasm. `build.rs` appends the page's module to it, compressed with LZMA, which is a
//! fifth smaller than gzip can make it and needs nothing of the web server. `www/lib/unpack.js` drives these exports.
//!
//! It is downloaded without that compression, so it does without the standard library.
#![no_std]
#![no_main]

extern crate alloc;

use alloc::boxed::Box;
use core::alloc::{GlobalAlloc, Layout};
use core::arch::wasm32;

use lzma_rust2::{LzmaReader, Read};

type Reader = LzmaReader<&'static [u8]>;

#[panic_handler]
fn trap(_: &core::panic::PanicInfo<'_>) -> ! {
    wasm32::unreachable()
}

/// Gives each of the few allocations pages of its own. They are freed with the instance.
struct Pages;

#[global_allocator]
static ALLOCATOR: Pages = Pages;

const PAGE_BYTES: usize = 1 << 16;

// SAFETY: new pages are in use by nothing else, and a page's start has any alignment that is asked for here.
unsafe impl GlobalAlloc for Pages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match wasm32::memory_grow(0, layout.size().div_ceil(PAGE_BYTES)) {
            usize::MAX => core::ptr::null_mut(),
            first => core::ptr::with_exposed_provenance_mut(first * PAGE_BYTES),
        }
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}

/// Memory for JavaScript to use.
#[unsafe(no_mangle)]
extern "C" fn reserve(size: usize) -> *mut u8 {
    alloc::vec![0; size].leak().as_mut_ptr()
}

/// # Safety
///
/// `packed` is `size` reserved bytes, which are not written to again.
#[unsafe(no_mangle)]
unsafe extern "C" fn open(packed: *const u8, size: usize) -> Option<Box<Reader>> {
    Reader::new_mem_limit(unsafe { core::slice::from_raw_parts(packed, size) }, u32::MAX, None).ok().map(Box::new)
}

/// Unpacks the next piece and gives its size: 0 at the end, and -1 if the data is damaged.
///
/// # Safety
///
/// `piece` is `capacity` reserved bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn next(reader: Option<&mut Reader>, piece: *mut u8, capacity: usize) -> isize {
    let piece = unsafe { core::slice::from_raw_parts_mut(piece, capacity) };
    reader.and_then(|reader| reader.read(piece).ok()).map_or(-1, |size| size as isize)
}
