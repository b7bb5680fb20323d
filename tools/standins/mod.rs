//! Builds the stand-in libraries, for the tests that include this file.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub const PLUGIN: &str = "pjrt_standin.so";

/// A folder for `LD_LIBRARY_PATH`, with NVML, CUDA, the CUDA toolkit's stub and [`PLUGIN`] in it.
pub fn folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = std::env::current_exe().unwrap().with_extension("standins");
        std::fs::create_dir_all(&folder).unwrap();
        for (source, library) in [
            ("nvml.c", "libnvidia-ml.so.1"),
            ("cuda.c", "libcuda.so.1"),
            ("cuda_stub.c", "libcuda.so"),
            ("pjrt.c", PLUGIN),
        ] {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tools/standins").join(source);
            let mut compiler = Command::new("cc");
            compiler.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-o"]).arg(folder.join(library)).arg(source);
            assert!(compiler.status().expect("the tests need a C compiler named cc").success());
        }
        folder
    })
}
