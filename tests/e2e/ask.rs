//! Asks the Rust library one question: `ask QUESTION SUBJECT OPTIONS`, with the options as JSON under their Rust names.
//! Prints the report, or `{"refusal": …}`.

#[cfg(target_arch = "wasm32")]
fn main() {}

#[cfg(not(target_arch = "wasm32"))]
fn main() {
    use device_explorer::{Machine, Model, Program, diagnose};
    use serde_json::{Value, from_value, json};

    let [_, question, subject, options] = &Vec::from_iter(std::env::args())[..] else { panic!("three arguments") };
    let options: Value = serde_json::from_str(options).unwrap();
    let machine = |name| Machine::built_in(name, &from_value(options.clone()).unwrap());
    let count = |key: &str| options[key].as_u64();
    let ask = || match &**question {
        "devices" => Ok(machine(subject)?.devices()),
        "links" => machine(subject)?.links(count("host").unwrap_or(0) as usize),
        "topology" => machine(subject)?.topology(),
        "cluster" => machine(subject)?.cluster(&from_value(options.clone()).unwrap()),
        "collective" => machine(subject)?.collective(&from_value(options.clone()).unwrap()),
        "mesh" => machine(subject)?.mesh(&from_value(options.clone()).unwrap()),
        "assign" => {
            machine(subject)?.assign(options["computation_shape"].as_str().unwrap(), count("replicas").unwrap())
        }
        "place" => Model::new(std::fs::read(subject).unwrap())
            .place(&machine(options["devices"].as_str().unwrap())?, &from_value(options.clone()).unwrap()),
        "program" => {
            let on = options["devices"].as_str().map(machine).transpose()?;
            let program = Program::read(&[("", &std::fs::read(subject).unwrap())])?;
            program.report(on.as_ref(), None, &from_value(options.clone()).unwrap())
        }
        _ => match options["devices"].as_str() {
            Some(name) => machine(name)?.diagnose(subject),
            None => diagnose(subject),
        },
    };
    println!("{}", ask().unwrap_or_else(|refusal| json!({ "refusal": refusal })));
}
