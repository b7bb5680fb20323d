//! The program's parameters and outputs, and the memory that they take.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::groups::Devices;
use super::hlo::{ArrayShape, Cursor, Instruction, Module, Source, Tiling, arrays};
use crate::base::diagnostic::Result;
use crate::base::sort::Sort as _;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramArray")]
pub(crate) struct Array {
    pub dtype: String,
    /// What one device holds.
    pub shard_shape: Vec<u64>,
    /// The whole array's.
    pub shape: Option<Vec<u64>>,
    /// For each dimension, the mesh axes that split it, major first.
    pub spec: Option<Vec<Vec<String>>>,
    /// On one device, with the padding of its layout.
    pub bytes: u64,
    /// Whether it is a parameter and an output in one buffer.
    pub donated: bool,
    /// Whether it lies in the host's memory, and so counts for none of the device's.
    pub on_host: bool,
    #[serde(skip)]
    pub(super) tiling: Option<Rc<Tiling>>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramParameter")]
pub(crate) struct Parameter {
    /// As JAX names the argument.
    pub name: Option<String>,
    #[serde(flatten)]
    pub array: Array,
    /// The first line that uses it.
    pub source: Option<Source>,
}

/// Of one device.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProgramMemory")]
pub(crate) struct Memory {
    pub argument_bytes: u64,
    pub output_bytes: u64,
    /// The arguments whose buffers the outputs take over.
    pub alias_bytes: u64,
    /// Only a dump tells it.
    pub temp_bytes: Option<u64>,
    /// What a program may use on the machine's smallest device.
    pub device_bytes: Option<u64>,
    pub fits: Option<bool>,
}

impl Memory {
    pub(crate) fn of(
        parameters: &[Parameter],
        outputs: &[Array],
        temp_bytes: Option<u64>,
        device: Option<u64>,
    ) -> Self {
        let sum = |arrays: &mut dyn Iterator<Item = &Array>| {
            arrays.filter(|it| !it.on_host).fold(0u64, |sum, it| sum.saturating_add(it.bytes))
        };
        let arguments = || parameters.iter().map(|it| &it.array);
        let memory = Self {
            argument_bytes: sum(&mut arguments()),
            output_bytes: sum(&mut outputs.iter()),
            alias_bytes: sum(&mut arguments().filter(|it| it.donated)),
            temp_bytes,
            device_bytes: device,
            fits: None,
        };
        let fits = device.map(|device| memory.needed_bytes() <= device);
        Self { fits: fits.filter(|&fits| !fits || temp_bytes.is_some()), ..memory }
    }

    /// As far as it is known.
    pub(crate) fn needed_bytes(&self) -> u64 {
        let kept = self.argument_bytes - self.alias_bytes;
        kept.saturating_add(self.output_bytes).saturating_add(self.temp_bytes.unwrap_or(0))
    }
}

impl Array {
    pub(crate) fn is_replicated(&self) -> bool {
        self.shape.as_ref() == Some(&self.shard_shape)
    }
}

impl Parameter {
    pub(crate) fn label(&self) -> &str {
        self.name.as_deref().unwrap_or("(unnamed)")
    }
}

/// One array of a module's interface.
struct Leaf<'a> {
    instruction: &'a Instruction<'a>,
    /// Its index, if it is in a tuple.
    element: Option<usize>,
    shape: ArrayShape<'a>,
    sharding: Option<&'a str>,
}

/// `original` is the module before it was partitioned, which has whole shapes and the user's shardings.
pub(super) fn read<'a>(
    module: &'a Module,
    original: Option<&'a Module>,
    devices: &mut Devices<'a>,
) -> Result<(Vec<Parameter>, Vec<Array>)> {
    let aliases = aliases(module);
    let (inputs, results) = leaves(module)?;
    let (whole_inputs, whole_results) = original.and_then(|it| leaves(it).ok()).unwrap_or_default();
    let mut side = |own: &[Leaf<'a>], whole: &[Leaf<'a>], free: &str, is_donated: &dyn Fn(&Leaf) -> bool| {
        // Where the compiler was free to choose, a sharding in the original is only a wish.
        let free = Vec::from_iter(original.map_or("", |it| it.header.within(free).0).split(','));
        let is_free = |index: usize| free[if free.len() == own.len() { index } else { 0 }] == "true";
        let mut arrays = Vec::new();
        for (index, leaf) in own.iter().enumerate() {
            let whole = whole.get(index).filter(|it| whole.len() == own.len() && it.shape.dtype == leaf.shape.dtype);
            let sharding = leaf.sharding.or(whole.and_then(|it| it.sharding).filter(|_| !is_free(index)));
            let tiling = sharding.map(|text| devices.tiling(text)).transpose()?.flatten();
            arrays.push(array(leaf, whole, tiling, devices, is_donated(leaf)));
        }
        Ok(arrays)
    };
    let is_given = |it: &Leaf| aliases.0.contains(&(it.instruction.parameter_number(), it.element));
    let arguments: Result<_> = side(&inputs, &whole_inputs, "allow_spmd_sharding_propagation_to_parameters", &is_given);
    let is_taken = |it: &Leaf| aliases.1.contains(&it.element);
    let outputs = side(&results, &whole_results, "allow_spmd_sharding_propagation_to_output", &is_taken)?;

    let first_uses = first_uses(module);
    let parameter = |(leaf, array): (&Leaf, Array)| Parameter {
        name: leaf.instruction.op_name().filter(|_| leaf.element.is_none()),
        array,
        source: leaf.instruction.parameter_number().and_then(|number| first_uses.get(number)?.clone()),
    };
    let parameters = inputs.iter().zip(arguments?).filter(|it| !it.0.shape.is_token()).map(parameter).collect();
    Ok((parameters, results.iter().zip(outputs).filter(|it| !it.0.shape.is_token()).map(|it| it.1).collect()))
}

fn array(leaf: &Leaf, whole: Option<&Leaf>, tiling: Option<Rc<Tiling>>, devices: &Devices, donated: bool) -> Array {
    let shard_shape = leaf.shape.dimensions.clone();
    let whole = whole.map(|it| it.shape.dimensions.clone()).filter(|it| it.len() == shard_shape.len());
    let cuts = |tiling: &Tiling, dimension: usize| tiling.cuts.get(dimension).map_or(1, |&cuts| u64::from(cuts));
    let agrees = |tiling: &Rc<Tiling>| {
        let mut dimensions = whole.iter().flatten().zip(&shard_shape).enumerate();
        [0, shard_shape.len()].contains(&tiling.cuts.len())
            && dimensions.all(|(dimension, (whole, &shard))| whole.div_ceil(cuts(tiling, dimension)) == shard)
    };
    let is_whole = devices.count() == 1 || whole.as_ref() == Some(&shard_shape);
    // The replicas of `pmap` hold different data under one shape.
    let tiling = tiling.filter(agrees).or_else(|| is_whole.then(Rc::default)).filter(|_| devices.replicas == 1);
    let multiplied = |tiling: &Rc<Tiling>| {
        shard_shape.iter().enumerate().map(|(dimension, size)| size.checked_mul(cuts(tiling, dimension))).collect()
    };
    let shape = whole.filter(|_| devices.replicas == 1).or_else(|| tiling.as_ref().and_then(multiplied));
    let ArrayShape { dtype, stored_bytes: bytes, is_on_host: on_host, .. } = leaf.shape;
    Array { dtype: dtype.to_owned(), shard_shape, shape, spec: None, bytes, donated, on_host, tiling }
}

/// The arrays of the entry's parameters in the order of their numbers, and those of its result.
fn leaves<'a>(module: &'a Module) -> Result<(Vec<Leaf<'a>>, Vec<Leaf<'a>>)> {
    let entry = module.entry();
    let of = |instruction: &'a Instruction| -> Result<Vec<Leaf>> {
        let shapes = arrays(instruction.shape).ok_or_else(|| module.unreadable(instruction, "shape"))?;
        let shardings = instruction.attributes.get("sharding").map(Tiling::parts).unwrap_or_default();
        let leaf = |(index, shape)| Leaf {
            instruction,
            element: instruction.shape.starts_with('(').then_some(index),
            shape,
            sharding: shardings.get(if shardings.len() == 1 { 0 } else { index }).copied(),
        };
        Ok(shapes.into_iter().enumerate().map(leaf).collect())
    };
    let mut parameters = Vec::from_iter(entry.instructions.iter().filter_map(|it| Some((it.parameter_number()?, it))));
    parameters.small_sort_by_key(|it| it.0);
    let mut inputs = Vec::new();
    for (index, (number, parameter)) in parameters.into_iter().enumerate() {
        if number != index {
            return Err(module
                .unreadable(parameter, "number")
                .amended(|it| it.message += ", so the text is incomplete"));
        }
        inputs.extend(of(parameter)?);
    }
    Ok((inputs, of(entry.root())?))
}

type Aliases = (FxHashSet<(Option<usize>, Option<usize>)>, FxHashSet<Option<usize>>);

/// From `{ {0}: (1, {}, may-alias) }`: each parameter's number with the index in it, and the index in the result.
fn aliases(module: &Module) -> Aliases {
    let alias = |cursor: &mut Cursor| {
        let output = cursor.numbers("{", "}")?;
        let number = cursor.expect(":").and(cursor.expect("(")).and(cursor.number())?;
        let input = cursor.expect(",").and(cursor.numbers("{", "}"))?;
        while cursor.eat(",") {
            cursor.word()?;
        }
        cursor.expect(")").map(|()| ((Some(number), input.first().copied()), output.first().copied()))
    };
    let found = module.header.find("input_output_alias").and_then(|mut it| it.expect("{").and(it.list("}", alias)));
    found.into_iter().flatten().unzip()
}

/// By the parameter's number.
fn first_uses(module: &Module) -> Vec<Option<Source>> {
    let instructions = &module.entry().instructions;
    let mut sources = vec![None; instructions.iter().filter(|it| it.opcode == "parameter").count()];
    for user in instructions {
        for number in user.operands.iter().filter_map(|it| instructions[it.instruction as usize].parameter_number()) {
            if let Some(source @ None) = sources.get_mut(number) {
                *source = module.source(user);
            }
        }
    }
    sources
}
