//! A plugin's client, which holds its devices, and transfers through it.

use std::sync::{Arc, PoisonError, RwLock};

use super::api::{Api, Function, Handle, Span, failure};
use super::description::Description;
use super::values::NamedValue;
use crate::base::diagnostic::Result;
use crate::live::hardware::executor::{DeviceBuffer, Transfers};

const U8: u32 = 6;
const U32: u32 = 8;
/// `kImmutableUntilTransferCompletes`, under which a plugin may not keep the host's memory as the buffer.
const COPY_SEMANTICS: u32 = 1;

#[derive(Clone)]
pub(super) struct Client {
    api: Api,
    /// `None` once it is destroyed. Each use holds the lock, so that none is under way then.
    handle: Arc<RwLock<Option<Handle>>>,
}

/// All that a client tells of itself.
pub(super) struct Census {
    pub platform: String,
    pub version: String,
    pub process_index: u32,
    /// The devices of every host.
    pub all: Vec<Description>,
    pub local: Vec<LocalDevice>,
}

pub(super) struct LocalDevice {
    pub description: Description,
    pub hardware_id: Option<u32>,
    pub memory_limit: Option<u64>,
}

#[derive(Default)]
#[repr(C)]
struct Create<'a> {
    options: Span<NamedValue<'a>>,
    store_callbacks: [usize; 4],
    client: Handle,
    try_get_callback: [usize; 2],
}

#[derive(Default)]
#[repr(C)]
struct MemoryStats {
    in_use: i64,
    /// The peak, the number of allocations and the largest one.
    before_limit: [Statistic; 3],
    limit: Statistic,
    after_limit: [Statistic; 6],
}

#[derive(Default)]
#[repr(C)]
struct Statistic {
    value: i64,
    is_set: u8,
}

#[derive(Default)]
#[repr(C)]
struct FromHost {
    client: Handle,
    data: *const u8,
    element_type: u32,
    dimensions: Span<i64>,
    byte_strides: Span<i64>,
    semantics: u32,
    device: Handle,
    memory: Handle,
    layout: Handle,
    done_with_host_buffer: Handle,
    buffer: Handle,
}

#[derive(Default)]
#[repr(C)]
struct ToHost {
    source: Handle,
    layout: Handle,
    destination: *mut u8,
    size: usize,
    event: Handle,
}

impl Client {
    pub(super) fn create(api: Api, options: &[NamedValue]) -> Result<Self> {
        let create = Create { options: Span::of(options), ..Create::default() };
        // SAFETY: the fields are laid out as in the header, which allows null callbacks.
        let handle = unsafe { api.call(Function::ClientCreate, create) }?.client;
        Ok(Self { api, handle: Arc::new(RwLock::new(Some(handle))) })
    }

    pub(super) fn destroy(&self) {
        if let Some(handle) = self.handle.write().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: it is live, and nothing can use it after this.
            let _ = unsafe { self.api.call(Function::ClientDestroy, handle) };
        }
    }

    /// Runs `work` while the client, and so its devices and buffers, are sure to live.
    fn with<T>(&self, work: impl FnOnce(Api, Handle) -> Result<T>) -> Result<T> {
        let handle = self.handle.read().unwrap_or_else(PoisonError::into_inner);
        work(self.api, handle.ok_or_else(|| failure("the PJRT client has been destroyed"))?)
    }

    pub(super) fn census(&self) -> Result<Census> {
        // SAFETY: each function takes the object that it is given here, and gives what is asked of it.
        self.with(|api, client| unsafe {
            let describe = |device| Description::read(api, api.get(Function::DeviceDescription, device)?);
            let local = |device| {
                let stats = api.get::<MemoryStats>(Function::DeviceMemoryStats, device).unwrap_or_default();
                let hardware_id = api.get::<i32>(Function::DeviceLocalHardwareId, device).unwrap_or(-1);
                Ok(LocalDevice {
                    description: describe(device)?,
                    hardware_id: hardware_id.try_into().ok(),
                    memory_limit: stats.limit.value.try_into().ok().filter(|_| stats.limit.is_set != 0),
                })
            };
            Ok(Census {
                platform: api.text(Function::ClientPlatformName, client)?,
                version: api.text(Function::ClientPlatformVersion, client).unwrap_or_default(),
                process_index: api.get(Function::ClientProcessIndex, client)?,
                all: api.list(Function::ClientDevices, client)?.into_iter().map(describe).collect::<Result<_>>()?,
                local: api
                    .list(Function::ClientAddressableDevices, client)?
                    .into_iter()
                    .map(local)
                    .collect::<Result<_>>()?,
            })
        })
    }

    /// The bytes in use on each local device, where the plugin counts them.
    pub(super) fn memory_in_use(&self) -> Result<Vec<Option<u64>>> {
        // SAFETY: as in `census`.
        self.with(|api, client| unsafe {
            let in_use =
                |device| api.get::<MemoryStats>(Function::DeviceMemoryStats, device).ok()?.in_use.try_into().ok();
            Ok(api.list(Function::ClientAddressableDevices, client)?.into_iter().map(in_use).collect())
        })
    }

    pub(super) fn transfers(&self, ordinal: u32) -> Result<Arc<dyn Transfers>> {
        // SAFETY: as in `census`.
        self.with(|api, client| unsafe {
            let devices = api.list(Function::ClientAddressableDevices, client)?;
            let device =
                *devices.get(ordinal as usize).ok_or_else(|| failure("the plugin no longer has this device"))?;
            let platform = api.text(Function::ClientPlatformName, client)?;
            Ok(Arc::new(PjrtTransfers { client: self.clone(), device, platform }) as Arc<dyn Transfers>)
        })
    }
}

struct PjrtTransfers {
    client: Client,
    device: Handle,
    platform: String,
}

struct Buffer {
    client: Client,
    handle: Handle,
}

impl Transfers for PjrtTransfers {
    fn method(&self) -> String {
        format!("copies by the {} PJRT plugin from and to pageable host memory, with its allocations", self.platform)
    }

    fn copy_to_device(&self, data: &[u8]) -> Result<Box<dyn DeviceBuffer>> {
        // A TPU packs bytes into words on the host, and that is not the link's time.
        let in_words = data.len().is_multiple_of(4) && data.as_ptr().cast::<u32>().is_aligned();
        let (element_type, dimensions) =
            if in_words { (U32, [data.len() as i64 / 4]) } else { (U8, [data.len() as i64]) };
        // SAFETY: the fields are laid out as in the header, and `data` outlives the wait for the plugin to let go of it.
        let (handle, arrival) = self.client.with(|api, client| unsafe {
            let (data, dimensions, device) = (data.as_ptr(), Span::of(&dimensions), self.device);
            let fields = FromHost {
                client,
                data,
                element_type,
                dimensions,
                semantics: COPY_SEMANTICS,
                device,
                ..FromHost::default()
            };
            let FromHost { buffer, done_with_host_buffer, .. } =
                api.call(Function::ClientBufferFromHostBuffer, fields)?;
            let released = api.finish(done_with_host_buffer);
            Ok((buffer, released.and_then(|()| api.finish(api.get(Function::BufferReadyEvent, buffer)?))))
        })?;
        let buffer = Box::new(Buffer { client: self.client.clone(), handle });
        arrival.and(Ok(buffer))
    }
}

impl DeviceBuffer for Buffer {
    fn copy_to_host(&self, destination: &mut [u8]) -> Result<()> {
        let (size, destination) = (destination.len(), destination.as_mut_ptr());
        // SAFETY: the plugin writes at most `size` bytes, and has done so when the event comes.
        self.client.with(|api, _| unsafe {
            let fields = ToHost { source: self.handle, destination, size, ..ToHost::default() };
            api.finish(api.call(Function::BufferToHostBuffer, fields)?.event)
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it is live, and this is its only owner.
        let _ = self.client.with(|api, _| unsafe { api.call(Function::BufferDestroy, self.handle) });
    }
}
