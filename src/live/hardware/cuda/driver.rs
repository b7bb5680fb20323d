//! The calls that we make to the CUDA driver. The bindings on crates.io open `libcuda.so` first, which is the toolkit's
//! link-time stub wherever that is on the library path.

use std::ffi::{CStr, c_char, c_void};

use libloading::Library;

use crate::base::diagnostic::{Diagnostic, Result};
use crate::live::hardware::back_end::{DENIED, MISSING};

/// TensorFlow and JAX open the first.
const NAMES: [&str; 3] = ["libcuda.so.1", "libcuda.so", "nvcuda.dll"];

const OUT_OF_MEMORY: i32 = 2;
const STUB_LIBRARY: i32 = 34;
const DEVICE_UNAVAILABLE: i32 = 46;
pub(super) const NO_DEVICE: i32 = 100;
const OPERATING_SYSTEM: i32 = 304;
const NOT_FOUND: i32 = 500;
const NOT_PERMITTED: i32 = 800;

/// A context or a stream.
pub(super) type Handle = *mut c_void;

/// Each method gives the driver's code as its error. Its safety rules are those of the C function.
macro_rules! driver {
    ($($method:ident = $symbol:literal ($($argument:ident: $kind:ty),*);)*) => {
        pub(super) struct Driver {
            $($method: Option<unsafe extern "system" fn($($kind),*) -> i32>,)*
        }

        impl Driver {
            unsafe fn of(library: &'static Library) -> Self {
                // SAFETY: the signatures are those of `cuda.h`.
                unsafe { Self { $($method: library.get($symbol).ok().map(|function| *function),)* } }
            }

            $(pub(super) unsafe fn $method(&self, $($argument: $kind),*) -> Result<(), i32> {
                // SAFETY: the caller keeps the function's rules.
                match unsafe { self.$method.ok_or(NOT_FOUND)?($($argument),*) } {
                    0 => Ok(()),
                    code => Err(code),
                }
            })*
        }
    };
}

driver! {
    init = "cuInit" (flags: u32);
    error_string = "cuGetErrorString" (code: i32, text: *mut *const c_char);
    version = "cuDriverGetVersion" (version: *mut i32);
    count = "cuDeviceGetCount" (count: *mut i32);
    device = "cuDeviceGet" (device: *mut i32, ordinal: i32);
    name = "cuDeviceGetName" (name: *mut u8, length: i32, device: i32);
    uuid = "cuDeviceGetUuid" (uuid: *mut [u8; 16], device: i32);
    bus_id = "cuDeviceGetPCIBusId" (text: *mut u8, length: i32, device: i32);
    memory = "cuDeviceTotalMem_v2" (bytes: *mut usize, device: i32);
    attribute = "cuDeviceGetAttribute" (value: *mut i32, attribute: i32, device: i32);
    retain_context = "cuDevicePrimaryCtxRetain" (context: *mut Handle, device: i32);
    set_context = "cuCtxSetCurrent" (context: Handle);
    create_stream = "cuStreamCreate" (stream: *mut Handle, flags: u32);
    synchronize = "cuStreamSynchronize" (stream: Handle);
    allocate_host = "cuMemHostAlloc" (start: *mut *mut u8, bytes: usize, flags: u32);
    free_host = "cuMemFreeHost" (start: *mut u8);
    allocate = "cuMemAlloc_v2" (address: *mut u64, bytes: usize);
    free = "cuMemFree_v2" (address: u64);
    copy_to_device = "cuMemcpyHtoDAsync_v2" (to: u64, from: *const u8, bytes: usize, stream: Handle);
    copy_to_host = "cuMemcpyDtoHAsync_v2" (to: *mut u8, from: u64, bytes: usize, stream: Handle);
}

impl Driver {
    /// It stays loaded as long as this process lasts.
    pub(super) fn load() -> Result<&'static Self> {
        // SAFETY: loading the driver's library is what this process is for.
        let library = NAMES.into_iter().find_map(|name| unsafe { Library::new(name) }.ok());
        let missing = || Diagnostic::error(MISSING, "the CUDA driver's library, libcuda, was not found");
        // SAFETY: it is the CUDA driver, by its name.
        Ok(Box::leak(Box::new(unsafe { Self::of(Box::leak(Box::new(library.ok_or_else(missing)?))) })))
    }

    pub(super) fn failure(&self, code: i32) -> Diagnostic {
        let kind = match code {
            STUB_LIBRARY => MISSING,
            NOT_PERMITTED | OPERATING_SYSTEM => DENIED,
            _ => "cuda",
        };
        // SAFETY: the call writes a pointer to static text, or null.
        let text = unsafe {
            let text = written(|text| self.error_string(code, text)).ok().filter(|text| !text.is_null());
            text.map_or("no description".into(), |text| CStr::from_ptr(text).to_string_lossy())
        };
        let failure = Diagnostic::error(kind, format!("CUDA error {code}: {text}"));
        match code {
            OUT_OF_MEMORY | DEVICE_UNAVAILABLE => {
                failure.hint("another program may be using this GPU; try a smaller size or an idle GPU")
            }
            STUB_LIBRARY => failure.hint("take the CUDA toolkit's `stubs` folder out of LD_LIBRARY_PATH"),
            _ => failure,
        }
    }
}

/// What a call writes through its pointer.
pub(super) fn written<T: Default>(call: impl FnOnce(*mut T) -> Result<(), i32>) -> Result<T, i32> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}
