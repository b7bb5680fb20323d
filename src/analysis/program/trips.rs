//! The trip count of a `while`: XLA's own, or that of a counter with a constant start, step and bound.

use std::cell::Cell;

use super::hlo::{Cursor, Instruction, Module, Operand, Role};

/// Real counters are a few additions deep, and a few dozen copies away from their constants.
const MOST_DEPTH: u32 = 16;
const MOST_STEPS: u32 = 4096;
const COPIES: [&str; 7] = ["copy", "bitcast", "reshape", "convert", "opt-barrier", "copy-start", "copy-done"];

pub(super) struct Loops<'a> {
    module: &'a Module<'a>,
    /// For each computation, the place of its caller, if it has exactly one.
    callers: Vec<Option<Place>>,
    steps_left: Cell<u32>,
}

/// A computation and an instruction in it.
type Place = (usize, usize);

/// An instruction's result, or a part of it. The last index of `path` is into the outermost tuple.
#[derive(Clone, PartialEq)]
struct Value {
    place: Place,
    path: Vec<u32>,
}

/// A constant, plus a part of the loop's state if there is a `counter`.
struct Sum {
    counter: Option<Vec<u32>>,
    constant: i128,
}

impl<'a> Loops<'a> {
    pub(super) fn of(module: &'a Module) -> Self {
        let mut callers = vec![(0, (0, 0)); module.computations.len()];
        for (index, computation) in module.computations.iter().enumerate() {
            for (at, caller) in computation.instructions.iter().enumerate().filter(|it| it.1.calls()) {
                for &(_, callee) in &caller.callees {
                    callers[callee as usize] = (callers[callee as usize].0 + 1, (index, at));
                }
            }
        }
        let callers = callers.into_iter().map(|(count, place)| (count == 1).then_some(place)).collect();
        Self { module, callers, steps_left: Cell::new(0) }
    }

    pub(super) fn trips(&self, computation: usize, instruction: usize) -> Option<u64> {
        let place = (computation, instruction);
        let config = self.at(place).attributes.get("backend_config").unwrap_or_default();
        let Some((_, known)) = config.split_once("known_trip_count") else { return self.counted(place) };
        // JSON leaves out a zero, and in older text it is within a string.
        let count = known.split('}').next()?.trim_start_matches(|it: char| !it.is_ascii_digit());
        if count.is_empty() { Some(0) } else { Cursor::new(count).number() }
    }

    fn counted(&self, the_loop: Place) -> Option<u64> {
        self.steps_left.set(MOST_STEPS);
        let test = self.origin(self.root(self.at(the_loop).callee(Role::Condition)?, Vec::new()))?.place;
        let direction = self.at(test).attributes.get("direction").filter(|_| self.at(test).opcode == "compare")?;
        let side = |index| self.sum(self.operand(test, index, Vec::new())?, the_loop, 0);
        let (counter, bound, sign) = match (side(0)?, side(1)?) {
            (counter @ Sum { counter: Some(_), .. }, Sum { counter: None, constant }) => (counter, constant, 1),
            (Sum { counter: None, constant }, counter @ Sum { counter: Some(_), .. }) => (counter, constant, -1),
            _ => return None,
        };
        let path = counter.counter?;
        let next = self.sum(self.root(self.at(the_loop).callee(Role::Body)?, path.clone()), the_loop, 0)?;
        let step = next.counter.filter(|it| *it == path).map(|_| next.constant)?;
        let first = self.sum(self.operand(the_loop, 0, path)?, the_loop, 0).filter(|it| it.counter.is_none())?;
        let first = first.constant + counter.constant;

        // The loop goes on while `gap` is positive, and each trip takes `closing` from it.
        let (gap, closing) = (sign * (bound - first), sign * step);
        let (gap, closing) = match direction {
            "LT" => (gap, closing),
            "LE" => (gap + 1, closing),
            "GT" => (-gap, -closing),
            "GE" => (1 - gap, -closing),
            "NE" if gap == 0 || gap.checked_rem(closing) == Some(0) => (gap.abs(), closing * gap.signum()),
            _ => return None,
        };
        let trips = if gap <= 0 { 0 } else { (gap + closing - 1) / Some(closing).filter(|&it| it > 0)? };
        // A counter that wraps around is not followed.
        let range = integer_range(self.module.computations[test.0].shape_of(*self.at(test).operands.first()?)?)?;
        u64::try_from(trips).ok().filter(|_| range.contains(&first) && range.contains(&(first + trips * step)))
    }

    fn sum(&self, value: Value, the_loop: Place, depth: u32) -> Option<Sum> {
        let Value { place, path } = self.origin(value).filter(|_| depth < MOST_DEPTH)?;
        let (instruction, sum) = (self.at(place), |value| self.sum(value, the_loop, depth + 1));
        if instruction.opcode == "parameter" {
            let caller = self.callers[place.0].filter(|&it| self.at(it).opcode == "while")?;
            let body = self.at(caller).callee(Role::Body)?;
            let next = self.origin(self.root(body, path.clone()))?;
            return if next.place.0 == body && self.at(next.place).opcode == "parameter" && next.path == path {
                sum(self.operand(caller, 0, path)?)
            } else {
                (caller == the_loop).then_some(Sum { counter: Some(path), constant: 0 })
            };
        }
        let range = integer_range(instruction.shape)?;
        let side = |index| sum(self.operand(place, index, Vec::new())?);
        let found = match instruction.opcode {
            "constant" => Sum { counter: None, constant: instruction.literal.parse().ok()? },
            "add" | "subtract" | "multiply" => match (instruction.opcode, side(0)?, side(1)?) {
                ("add", a, b) if a.counter.is_none() || b.counter.is_none() => {
                    Sum { counter: a.counter.or(b.counter), constant: a.constant + b.constant }
                }
                ("subtract", a, Sum { counter: None, constant }) => Sum { constant: a.constant - constant, ..a },
                ("multiply", a @ Sum { counter: None, .. }, Sum { counter: None, constant }) => {
                    Sum { constant: a.constant.checked_mul(constant)?, ..a }
                }
                _ => return None,
            },
            _ => return None,
        };
        (found.counter.is_some() || range.contains(&found.constant)).then_some(found)
    }

    /// Follows a value back through tuples, copies and calls, to what computes it or to the state of a loop.
    fn origin(&self, mut value: Value) -> Option<Value> {
        loop {
            self.steps_left.set(self.steps_left.get().checked_sub(1)?);
            let (Value { place, mut path }, instruction) = (value.clone(), self.at(value.place));
            value = match instruction.opcode {
                "tuple" => self.operand(place, path.pop()? as usize, path)?,
                "get-tuple-element" => {
                    path.push(instruction.attributes.number("index")?);
                    self.operand(place, 0, path)?
                }
                "convert" if integer_range(instruction.shape).is_none_or(|it| *it.end() < i32::MAX.into()) => {
                    return None;
                }
                opcode if COPIES.contains(&opcode) => self.operand(place, 0, path)?,
                "fusion" | "call" => self.root(instruction.callee(Role::Called)?, path),
                "parameter" => match self.callers[place.0].map(|caller| (caller, self.at(caller).opcode)) {
                    Some((caller, "fusion" | "call")) => self.operand(caller, instruction.parameter_number()?, path)?,
                    Some((caller, "conditional")) => {
                        let branch = self.at(caller).callees.iter().position(|it| it.1 as usize == place.0)?;
                        self.operand(caller, branch + 1, path)?
                    }
                    _ => return Some(value),
                },
                _ => return Some(value),
            };
        }
    }

    fn at(&self, (computation, instruction): Place) -> &Instruction<'a> {
        &self.module.computations[computation].instructions[instruction]
    }

    fn root(&self, computation: usize, path: Vec<u32>) -> Value {
        Value { place: (computation, self.module.computations[computation].root), path }
    }

    fn operand(&self, place: Place, index: usize, mut path: Vec<u32>) -> Option<Value> {
        let &Operand { instruction, element } = self.at(place).operands.get(index)?;
        path.extend(element);
        Some(Value { place: (place.0, instruction as usize), path })
    }
}

/// The values that a scalar of this shape can have, if it is an integer.
fn integer_range(shape: &str) -> Option<std::ops::RangeInclusive<i128>> {
    let (dtype, _) = shape.split_once("[]")?;
    let bits = dtype.get(1..)?.parse::<u32>().ok().filter(|bits| (2..=64).contains(bits))?;
    match dtype.as_bytes()[0] {
        b's' => Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
        b'u' => Some(0..=(1 << bits) - 1),
        _ => None,
    }
}
