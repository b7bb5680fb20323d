//! The outer module of the released wasm. `build.rs` appends the page's module to it, compressed with LZMA, which is a
//! fifth smaller than gzip can make it and needs nothing of the web server. `www/lib/unpack.js` drives these exports.

use std::io::Read;

use lzma_rust2::LzmaReader;

type Reader = LzmaReader<&'static [u8]>;

fn main() {}

/// Memory for JavaScript to use. It is freed with the instance.
#[unsafe(no_mangle)]
extern "C" fn reserve(size: usize) -> *mut u8 {
    vec![0; size].leak().as_mut_ptr()
}

/// # Safety
///
/// `packed` is `size` reserved bytes, which are not written to again.
#[unsafe(no_mangle)]
unsafe extern "C" fn open(packed: *const u8, size: usize) -> Option<Box<Reader>> {
    Reader::new_mem_limit(unsafe { std::slice::from_raw_parts(packed, size) }, u32::MAX, None).ok().map(Box::new)
}

/// Unpacks the next piece and gives its size: 0 at the end, and -1 if the data is damaged.
///
/// # Safety
///
/// `piece` is `capacity` reserved bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn next(reader: Option<&mut Reader>, piece: *mut u8, capacity: usize) -> isize {
    let piece = unsafe { std::slice::from_raw_parts_mut(piece, capacity) };
    reader.and_then(|reader| reader.read(piece).ok()).map_or(-1, |size| size as isize)
}
