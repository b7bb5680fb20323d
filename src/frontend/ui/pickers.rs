//! Buttons that open files or a folder. What is chosen arrives as if it had been dropped.

use js_sys::{Array, Reflect};
use web_sys::{File, HtmlInputElement};
use yew::prelude::*;

use super::message::{Content, Message, Purpose};

pub(super) fn file_picker(send: &Callback<Message>) -> Html {
    picker("Open…", false, send)
}

pub(super) fn folder_picker(send: &Callback<Message>) -> Html {
    picker("Open a folder…", true, send)
}

fn picker(label: &'static str, is_for_folder: bool, send: &Callback<Message>) -> Html {
    let onchange = send.reform(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = input.files();
        let files = files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index)));
        let files = files.map(named_by_path).collect();
        // Otherwise picking the same file again would do nothing.
        input.set_value("");
        Message::receive(Content::Files(files), Purpose::Any)
    });
    html! {
        <label class="button">
            {label}<input type="file" multiple=true webkitdirectory={is_for_folder} class="unseen" {onchange} />
        </label>
    }
}

fn named_by_path(file: File) -> File {
    let path = Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
    let path = path.filter(|path| !path.is_empty());
    path.and_then(|path| File::new_with_str_sequence(&Array::of1(&file), &path).ok()).unwrap_or(file)
}
