//! Shapes such as `bf16[16,64]{1,0:T(8,128)(2,1)S(1)}`, and tuples of them.

use super::cursor::Cursor;

/// No array is larger, so that sums of sizes cannot overflow unnoticed.
const MAX_BYTES: u64 = 1 << 56;
/// XLA's number for the memory space of the host.
const HOST_MEMORY: u32 = 5;

pub(crate) struct ArrayShape<'a> {
    pub dtype: &'a str,
    pub dimensions: Vec<u64>,
    /// Elements times their size.
    pub payload_bytes: u64,
    /// With the layout's tiles and packing.
    pub stored_bytes: u64,
    pub is_on_host: bool,
}

/// The parts of a tuple.
pub(crate) fn elements(shape: &str) -> Option<Vec<&str>> {
    let mut cursor = Cursor::new(shape);
    cursor.expect("(")?;
    cursor.list(")", Cursor::term)
}

/// The leaves of a shape, however deep its tuples are. Tokens are among them, with no bytes.
pub(crate) fn arrays(shape: &str) -> Option<Vec<ArrayShape<'_>>> {
    let (mut cursor, mut leaves) = (Cursor::new(shape), Vec::new());
    loop {
        while cursor.eat("(") || cursor.eat(",") || cursor.eat(")") {}
        if cursor.peek().is_none() {
            return Some(leaves);
        }
        leaves.push(array(&mut Cursor::new(cursor.term()?))?);
    }
}

impl ArrayShape<'_> {
    pub(crate) fn is_token(&self) -> bool {
        matches!(self.dtype, "token" | "opaque")
    }
}

fn array<'a>(cursor: &mut Cursor<'a>) -> Option<ArrayShape<'a>> {
    let dtype = cursor.word()?;
    cursor.expect("[")?;
    // A dynamic dimension has room for its bound.
    let dimensions = cursor.list("]", |cursor| {
        cursor.eat("<=");
        cursor.number::<u64>()
    })?;
    let whole_bits = bits(dtype)?.next_multiple_of(8);
    let (mut padded, mut stored_bits, mut is_on_host) = (dimensions.clone(), whole_bits, false);
    if let Some((order, extras)) = cursor.rest().trim_matches(['{', '}']).split_once(':') {
        let extra = |letter: &str| Some(Cursor::new(extras.split_once(letter)?.1));
        let tile = extra("T(").and_then(|mut it| it.list(")", Cursor::number::<u64>)).unwrap_or_default();
        let mut minor_first = order.split(',').filter_map(|it| it.parse::<usize>().ok());
        for &size in tile.iter().rev() {
            match minor_first.next().and_then(|dimension| padded.get_mut(dimension)) {
                Some(dimension) => *dimension = dimension.checked_next_multiple_of(size)?,
                // A tile may have more dimensions than its array.
                None => padded.push(size),
            }
        }
        stored_bits = extra("E(").and_then(|mut it| it.number()).unwrap_or(whole_bits);
        is_on_host = extra("S(").and_then(|mut it| it.number()) == Some(HOST_MEMORY);
    }
    let size = |dimensions: &[u64], bits: u64| {
        let bits = dimensions.iter().try_fold(bits, |product, &size| product.checked_mul(size))?;
        Some(bits.div_ceil(8)).filter(|&bytes| bytes <= MAX_BYTES)
    };
    let (payload_bytes, stored_bytes) = (size(&dimensions, whole_bits)?, size(&padded, stored_bits)?);
    Some(ArrayShape { dtype, dimensions, payload_bytes, stored_bytes, is_on_host })
}

/// A type's name has its width, as in `bf16` and `f8e4m3fn`, so types that are yet to come are read too.
fn bits(dtype: &str) -> Option<u64> {
    match dtype {
        "pred" => Some(8),
        "token" | "opaque" => Some(0),
        _ => Cursor::new(dtype.trim_start_matches(char::is_alphabetic)).number::<u16>().map(u64::from),
    }
}
