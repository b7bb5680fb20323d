//! Buttons and form fields.

use gloo::timers::future::sleep;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::frontend::ui::browser;

/// `class` is empty, `primary`, `quiet`, `chip`, or `link` for a number or name inside a sentence.
pub(crate) fn button(class: &'static str, label: impl Into<AttrValue>, on_press: impl Fn() + 'static) -> Html {
    html! { <button type="button" {class} onclick={move |_| on_press()}>{label.into()}</button> }
}

/// A cross, which `label` names for a screen reader.
pub(crate) fn close_button(label: &str, on_press: Callback<()>) -> Html {
    html! { <button type="button" class="quiet" aria-label={label.to_owned()} onclick={on_press.reform(drop)}>{"✕"}</button> }
}

/// Reports its text on Enter and on leaving it.
pub(crate) fn text_field(label: &str, value: &str, placeholder: &str, on_commit: Callback<String>) -> Html {
    checked_field(label, value, placeholder, false, on_commit)
}

/// A [`text_field`] that is marked while its text is at fault.
pub(crate) fn checked_field(
    label: &str,
    value: &str,
    placeholder: &str,
    is_invalid: bool,
    on_commit: Callback<String>,
) -> Html {
    html! {
        <label class="field">
            <span>{label}</span>
            <TextInput value={value.to_owned()} placeholder={placeholder.to_owned()} {is_invalid} {on_commit} />
        </label>
    }
}

#[derive(PartialEq, Properties)]
struct TextInputProps {
    value: String,
    placeholder: String,
    is_invalid: bool,
    on_commit: Callback<String>,
}

/// Yew would put `value` back on every redraw, and so wipe what is being typed. This sets it only when it changes.
#[function_component]
fn TextInput(props: &TextInputProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), props.value.clone()), |(node, value)| {
        node.cast::<HtmlInputElement>().inspect(|input| input.set_value(value));
    });
    let onchange = props.on_commit.reform(|event: Event| browser::value_of(&event).trim().to_owned());
    html! {
        <input ref={node} type="text" spellcheck="false" autocomplete="off" autocapitalize="off"
            placeholder={props.placeholder.clone()} aria-invalid={props.is_invalid.then_some("true")} {onchange} />
    }
}

/// `options` are values with their labels.
pub(crate) fn select(label: &str, value: &str, options: &[(&str, &str)], on_choose: Callback<String>) -> Html {
    let options = options.iter().map(|&(option, text)| {
        html! { <option value={option.to_owned()} selected={option == value}>{text}</option> }
    });
    html! {
        <label class="field">
            <span>{label}</span>
            <Chooser value={value.to_owned()} {on_choose}>{for options}</Chooser>
        </label>
    }
}

#[derive(PartialEq, Properties)]
pub(crate) struct ChooserProps {
    pub value: String,
    pub on_choose: Callback<String>,
    pub children: Html,
}

/// A `<select>` that follows `value` also after the user has chosen, when `selected` attributes no longer count.
#[function_component]
pub(crate) fn Chooser(props: &ChooserProps) -> Html {
    let (node, value) = (use_node_ref(), props.value.clone());
    let select = node.clone();
    use_effect(move || _ = select.cast::<web_sys::HtmlSelectElement>().inspect(|select| select.set_value(&value)));
    let onchange = props.on_choose.reform(|event: Event| browser::value_of(&event));
    html! { <select ref={node} {onchange}>{props.children.clone()}</select> }
}

pub(crate) fn check_box(label: &str, checked: bool, on_toggle: Callback<bool>) -> Html {
    let onchange = on_toggle.reform(|event: Event| event.target_unchecked_into::<HtmlInputElement>().checked());
    html! { <label class="check"><input type="checkbox" {checked} {onchange} />{label}</label> }
}

#[derive(PartialEq, Properties)]
pub(crate) struct CopyProps {
    pub label: AttrValue,
    pub text: AttrValue,
    /// As for [`button`].
    #[prop_or("quiet")]
    pub class: &'static str,
}

/// Where the browser refuses the clipboard, the text is shown for copying by hand.
#[function_component]
pub(crate) fn CopyButton(props: &CopyProps) -> Html {
    let copied = use_state(|| None);
    let on_press = {
        let (copied, text) = (copied.clone(), props.text.clone());
        move || {
            let (copied, text) = (copied.clone(), text.clone());
            wasm_bindgen_futures::spawn_local(async move {
                let done = browser::copy(&text).await;
                copied.set(Some(done));
                if done {
                    sleep(std::time::Duration::from_secs(2)).await;
                    copied.set(None);
                }
            });
        }
    };
    let outcome = match *copied {
        None => Html::default(),
        Some(true) => html! { <span class="toast">{"Copied."}</span> },
        Some(false) => html! {
            <span class="toast">
                <label>{"Copy this:"}<textarea readonly=true rows="3" value={props.text.clone()} /></label>
                {button("quiet", "Close", move || copied.set(None))}
            </span>
        },
    };
    html! { <span class="copy">{button(props.class, props.label.clone(), on_press)}<span role="status">{outcome}</span></span> }
}
