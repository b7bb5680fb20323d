//! The few parts of `pjrt_c_api.h` that we call, declared by hand.
//!
//! Every call takes one struct: its size, an extension pointer, and then fields of its own. The API only ever appends
//! functions and fields, so these declarations suit later plugins too.

use std::ffi::c_void;
use std::path::Path;
use std::ptr::null;

use crate::base::diagnostic::{Diagnostic, Result};

/// A function, by its place in the plugin's table.
#[derive(Clone, Copy)]
pub(super) enum Function {
    ErrorDestroy = 0,
    ErrorMessage = 1,
    PluginInitialize = 3,
    EventDestroy = 5,
    EventAwait = 8,
    ClientCreate = 10,
    ClientDestroy = 11,
    ClientPlatformName = 12,
    ClientProcessIndex = 13,
    ClientPlatformVersion = 14,
    ClientDevices = 15,
    ClientAddressableDevices = 16,
    ClientBufferFromHostBuffer = 22,
    DescriptionId = 23,
    DescriptionProcessIndex = 24,
    DescriptionAttributes = 25,
    DescriptionKind = 26,
    DeviceDescription = 29,
    DeviceLocalHardwareId = 31,
    DeviceMemoryStats = 34,
    BufferDestroy = 58,
    BufferToHostBuffer = 70,
    BufferReadyEvent = 72,
    TopologyCreate = 82,
    TopologyDestroy = 83,
    TopologyPlatformVersion = 85,
    TopologyDescriptions = 86,
}

/// An object of the plugin's. Only the plugin makes one that is not null.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Handle(*mut c_void);

// SAFETY: PJRT's objects may be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

/// A pointer and a count.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Span<T>(pub *const T, pub usize);

impl<T> Default for Span<T> {
    fn default() -> Self {
        Self(null(), 0)
    }
}

impl<T: Copy> Span<T> {
    pub(super) fn of(items: &[T]) -> Self {
        Self(items.as_ptr(), items.len())
    }

    /// # Safety
    /// The plugin must have filled it in, for an object that still lives.
    pub(super) unsafe fn to_vec(self) -> Vec<T> {
        // SAFETY: by the caller's promise.
        if self.0.is_null() { Vec::new() } else { unsafe { std::slice::from_raw_parts(self.0, self.1) }.to_vec() }
    }
}

/// What every struct starts with.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Headed<T> {
    size: usize,
    extension: Handle,
    pub fields: T,
}

impl<T> Headed<T> {
    pub(super) fn new(fields: T) -> Self {
        Self { size: size_of::<Self>(), extension: Handle::default(), fields }
    }
}

/// The fields of a call that asks one object for one thing.
#[repr(C)]
struct Query<T>(Handle, T);

type Entry = unsafe extern "C" fn(*mut c_void) -> Handle;

/// The head of `PJRT_Api`. The functions follow it.
type Table = Headed<Headed<[i32; 2]>>;

/// A loaded plugin. It is never unloaded, because it starts threads.
#[derive(Clone, Copy)]
pub(super) struct Api {
    pub version: [i32; 2],
    entries: &'static [Option<Entry>],
}

impl Api {
    pub(super) fn load(path: &Path) -> Result<Self> {
        let refuse = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
            failure(cause.trim_start_matches(&format!("{}: ", path.display())))
        };
        // SAFETY: the user named this library as a plugin, and this process is expendable if it is not one.
        let api = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(path).map_err(refuse)?));
            let get_table = library.get::<unsafe extern "C" fn() -> *const Table>("GetPjrtApi").map_err(refuse)?;
            let start = get_table();
            let table = start.as_ref().ok_or_else(|| failure("GetPjrtApi returned nothing"))?;
            let count = table.size.saturating_sub(size_of::<Table>()) / size_of::<Entry>();
            Self { version: table.fields.fields, entries: std::slice::from_raw_parts(start.add(1).cast(), count) }
        };
        if api.version[0] != 0 {
            return Err(failure(format!("it has version {} of the PJRT API, and we know only 0", api.version[0])));
        }
        // SAFETY: this call has no fields.
        unsafe { api.call(Function::PluginInitialize, ()) }.map(|()| api)
    }

    /// Returns the fields as the plugin left them.
    ///
    /// # Safety
    /// `fields` must be laid out as that function's are, and what they point to must live.
    pub(super) unsafe fn call<T>(self, function: Function, fields: T) -> Result<T> {
        // SAFETY: by the caller's promise; an error is then ours to read and destroy.
        unsafe {
            let (fields, error) = self.enter(function, fields)?;
            if error == Handle::default() {
                return Ok(fields);
            }
            // These two return nothing, so what seems to be their error is ignored.
            let (Query(_, message), _) = self.enter(Function::ErrorMessage, Query(error, Span::<u8>::default()))?;
            let message = String::from_utf8_lossy(&message.to_vec()).lines().next().unwrap_or_default().to_owned();
            self.enter(Function::ErrorDestroy, error)?;
            Err(failure(message))
        }
    }

    unsafe fn enter<T>(self, function: Function, fields: T) -> Result<(T, Handle)> {
        let entry = self.entries.get(function as usize).copied().flatten();
        let entry =
            entry.ok_or_else(|| failure(format!("the plugin lacks function {} of the PJRT API", function as usize)))?;
        let mut arguments = Headed::new(fields);
        // SAFETY: as for `call`.
        let error = unsafe { entry((&raw mut arguments).cast()) };
        Ok((arguments.fields, error))
    }

    /// # Safety
    /// `function` must take `object`, which must live, and give a `T`.
    pub(super) unsafe fn get<T: Default>(self, function: Function, object: Handle) -> Result<T> {
        // SAFETY: by the caller's promise.
        unsafe { self.call(function, Query(object, T::default())) }.map(|Query(_, answer)| answer)
    }

    /// # Safety
    /// As for [`Self::get`], with a pointer and a count as the answer.
    pub(super) unsafe fn list<T: Copy>(self, function: Function, object: Handle) -> Result<Vec<T>> {
        // SAFETY: by the caller's promise.
        unsafe { self.get::<Span<T>>(function, object).map(|span| span.to_vec()) }
    }

    /// # Safety
    /// As for [`Self::list`].
    pub(super) unsafe fn text(self, function: Function, object: Handle) -> Result<String> {
        // SAFETY: by the caller's promise.
        unsafe { self.list(function, object) }.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Waits for an event and destroys it.
    ///
    /// # Safety
    /// `event` must be null, or a live event that nobody else destroys.
    pub(super) unsafe fn finish(self, event: Handle) -> Result<()> {
        if event == Handle::default() {
            return Ok(());
        }
        // SAFETY: by the caller's promise.
        unsafe { self.call(Function::EventAwait, event).and(self.call(Function::EventDestroy, event)).map(drop) }
    }
}

pub(super) fn failure(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("pjrt", message)
}
