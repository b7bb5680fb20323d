//! Gives the native binary its page: a table of `include_bytes!` in a release build, the path of `dist/` otherwise.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// Names a folder that `site` wrote from the same source, so that builds for several processors share one page.
const BUILT_PAGE: &str = "DEVICE_EXPLORER_PAGE";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("TARGET")? == WASM_TARGET {
        // Stripping would drop this section too, and wasm-bindgen reads from it which features it may use.
        println!("cargo::rustc-link-arg-bins=--keep-section=target_features");
        return Ok(());
    }
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let dist = root.join("dist");
    let mut files = Vec::new();
    println!("cargo::rerun-if-env-changed={BUILT_PAGE}");
    if let Some(page) = env::var_os(BUILT_PAGE) {
        list(&root.join(page), "", &mut files)?;
    } else if root.join("Cargo.toml.orig").exists() && dist.exists() {
        // A packaged crate ships its page, and so needs no wasm target.
        list(&dist, "", &mut files)?;
    } else if env::var("PROFILE")? == "release" && cfg!(feature = "embed-page") {
        #[cfg(feature = "embed-page")]
        nested::build_page(&root, &out, &mut files)?;
    } else {
        println!("cargo::rustc-env=DEVICE_EXPLORER_DIST={}", dist.display());
    }
    files.sort();
    let rows: String = files.iter().map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),")).collect();
    Ok(fs::write(out.join("page.rs"), format!("&[{rows}]"))?)
}

fn list(folder: &Path, prefix: &str, files: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{name}/"), files)?;
        } else if !name.ends_with(".d.ts") {
            files.push((name, entry.path()));
        }
    }
    Ok(())
}

/// Compiles this package again, to wasm. Trunk is not involved, so `www/` must work unprocessed.
#[cfg(feature = "embed-page")]
mod nested {
    use std::process::Command;

    use super::*;

    pub fn build_page(root: &Path, out: &Path, files: &mut Vec<(String, PathBuf)>) -> Result<()> {
        for input in ["src", "www", "Cargo.lock", ".cargo"] {
            println!("cargo::rerun-if-changed={input}");
        }
        if !has_wasm_target()? {
            println!(
                "cargo::warning=the {WASM_TARGET} target is missing, so this builds the command line without the page"
            );
            println!(
                "cargo::warning=to get the page, run `rustup target add {WASM_TARGET}` and install again with `--force`"
            );
            return Ok(());
        }
        let (built, bound) = (compile(root, &out.join("wasm"))?, out.join("page"));
        // These are the settings with which Trunk runs wasm-bindgen.
        wasm_bindgen_cli_support::Bindgen::new()
            .input_path(built.join("device-explorer.wasm"))
            .web(true)?
            .omit_default_module_path(false)
            .generate(&bound)?;
        list(&bound, "", files)?;
        list(&root.join("www"), "", files)?;
        // The style sheets are compiled into the wasm.
        files.retain(|(name, _)| !name.starts_with("styles/"));
        Ok(())
    }

    fn has_wasm_target() -> Result<bool> {
        let printed =
            Command::new(env::var("RUSTC")?).args(["--print=target-libdir", "--target", WASM_TARGET]).output()?;
        Ok(Path::new(String::from_utf8(printed.stdout)?.trim()).is_dir())
    }

    fn compile(root: &Path, target_dir: &Path) -> Result<PathBuf> {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.current_dir(root).args(["build", "--locked", "--no-default-features", "--profile=wasm"]);
        cargo.args(["--target", WASM_TARGET, "--target-dir"]).arg(target_dir);
        // The outer build's settings are for the native target.
        for (name, _) in env::vars_os() {
            let name = name.to_string_lossy();
            if name.starts_with("CARGO_FEATURE_")
                || matches!(&*name, "CARGO_ENCODED_RUSTFLAGS" | "RUSTFLAGS" | "RUSTC_WORKSPACE_WRAPPER")
            {
                cargo.env_remove(&*name);
            }
        }
        if !cargo.status()?.success() {
            return Err("the page did not compile to wasm; `--no-default-features` builds without it".into());
        }
        Ok(target_dir.join(WASM_TARGET).join("wasm"))
    }
}
