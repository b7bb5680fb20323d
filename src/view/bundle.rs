//! One HTML file with the page and a view's inputs inside it. `www/lib/unpack.js` is its other half.
//!
//! Each file is gzipped and in Base64, so no text of a user's is ever markup.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;

use super::link::escape;
use super::state::{Input, Machine, Model, Place, State, Texts};

const UNPACKER: &str = "lib/unpack.js";
const PAGE_STYLE: &str = "page.css";

/// The files of the site that it holds.
pub(crate) const PAGE_FILES: [&str; 18] = [
    UNPACKER,
    PAGE_STYLE,
    "embed.js",
    "device-explorer.js",
    "device-explorer_bg.wasm",
    "lib/engine.js",
    "lib/handler.js",
    "lib/host.js",
    "lib/intake.js",
    "lib/location.js",
    "lib/sight.js",
    "lib/wasm.js",
    "lib/worker.js",
    "data/registry.txt.gz",
    "examples/conflict.pb",
    "examples/saved_model.pb",
    "examples/towers.pb",
    "examples/transformer-step.hlo.gz",
];

/// The browser itself then holds the file to making no request.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval' data:; \
    worker-src blob: data:; style-src 'unsafe-inline'; img-src data: blob:";

/// A view, and the content of each input that it shows.
pub(crate) struct Bundle<Content> {
    state: State,
    pub inputs: Vec<Content>,
}

impl<Content> Bundle<Content> {
    pub(crate) fn of(state: &State) -> Self {
        Self { state: state.only_shown(), inputs: Vec::new() }
    }

    pub(crate) fn put_machine(&mut self, snapshot: (String, Content)) {
        self.state.machine.input = Machine::Listed(self.texts(snapshot));
    }

    pub(crate) fn put_other(&mut self, snapshot: (String, Content)) {
        self.state.other = Some(Machine::Listed(self.texts(snapshot)));
    }

    pub(crate) fn put_log(&mut self, log: (String, Content)) {
        self.state.log.input = Some(self.texts(log));
    }

    pub(crate) fn put_model(&mut self, name: &str, version: Option<u64>, graph: Content) {
        let name = version.map_or(name.to_owned(), |version| format!("{name}, version {version}"));
        self.state.model.input = Some(Model::Held(self.hold(&name, graph)));
    }

    pub(crate) fn put_program(&mut self, (name, text): (String, Content)) {
        self.state.program.input = Some(Model::Held(self.hold(&name, text)));
    }

    pub(crate) fn put_against(&mut self, (name, text): (String, Content)) {
        self.state.against = Some(Model::Held(self.hold(&name, text)));
    }

    pub(crate) fn fragment(&self) -> String {
        let mut link = self.state.link();
        // The file has only the graph of the version that was chosen.
        link.set("model-version", None);
        link.fragment()
    }

    fn texts(&mut self, (name, content): (String, Content)) -> Texts {
        Texts::new(vec![self.hold(&name, content)], None)
    }

    fn hold(&mut self, name: &str, content: Content) -> Input {
        self.inputs.push(content);
        Input::new(name, Place::Held(self.inputs.len() as u64))
    }
}

/// `files` are the contents of [`PAGE_FILES`], and then the bundle's inputs.
pub(crate) fn write(fragment: &str, files: &[&[u8]]) -> String {
    let inputs = (1..).map(|number: u32| format!("inputs/{number}"));
    let mut packed = String::new();
    for (path, content) in PAGE_FILES.map(String::from).into_iter().chain(inputs).zip(files) {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        let gzipped = gzip.write_all(content).and_then(|()| gzip.finish()).unwrap_or_default();
        packed += &format!("<script type=\"application/gzip\" data-path=\"{path}\">");
        STANDARD.encode_string(gzipped, &mut packed);
        packed += "</script>\n";
    }
    let [unpacker, style] = [0, 1].map(|index| String::from_utf8_lossy(files[index]));
    format!(
        "<!doctype html>
<html lang=\"en\">
<meta charset=\"utf-8\">
<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">
<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">
<meta name=\"color-scheme\" content=\"light dark\">
<title>device-explorer</title>
<link rel=\"icon\" href=\"data:,\">
<style>{style}</style>
<main>
<device-explorer standalone data-view=\"{}\">This is a saved view of device-explorer. If this text stays, download the file and open it in a current browser.</device-explorer>
</main>
{packed}<script type=\"module\">{unpacker}</script>
</html>
",
        escape(fragment)
    )
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use super::*;
    use crate::view::link::Params;
    use crate::view::state::Step;

    #[test]
    fn it_lists_every_script_and_example_of_the_site() {
        for folder in ["lib", "data", "examples"] {
            for file in std::fs::read_dir(format!("{}/www/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
                let path = format!("{folder}/{}", file.unwrap().file_name().display());
                assert!(PAGE_FILES.contains(&&*path), "{path}");
            }
        }
    }

    #[test]
    fn it_holds_what_the_view_shows_and_no_text_as_markup() {
        let link =
            Params::parse("listing=AAAA&view=placement&log=BBBB&model=m.zip&model-version=2&search=\"></script>");
        let mut bundle = Bundle::of(&State::default().after(Step::Open { link, has_bridge: false }));
        bundle.put_machine(("<b>.txt".to_owned(), &b"</script>"[..]));
        bundle.put_model("m.zip", Some(2), b"graph");
        let fragment = bundle.fragment();
        assert_eq!(
            fragment,
            "listing=@1:%3Cb%3E.txt&view=placement&model=@2:m.zip,+version+2&search=%22%3E%3C/script%3E"
        );
        let html = write(&fragment, &[&[&b""[..]; PAGE_FILES.len()][..], &bundle.inputs].concat());
        assert_eq!(html.matches("</script>").count(), PAGE_FILES.len() + 3);
        assert!(html.contains("data-path=\"inputs/2\""));
    }
}
