//! The names and numbers of the messages in TensorFlow 2.21's model files.
//!
//! Every field is listed, so that a misspelt one is an error. Those that placement never reads (weights, the object
//! graph, debug information) are `Skipped`, and what is inside them is not described.

use Type::{Bool, Dtype, Float, FullId, Int, Nested, Skipped, Text};

pub(super) struct Message {
    pub name: &'static str,
    pub fields: &'static [(&'static str, u8, Type)],
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    Text,
    Int,
    Float,
    Bool,
    Dtype,
    FullId,
    Nested(&'static Message),
    Skipped,
}

impl Message {
    pub(super) fn field(&self, name: &[u8]) -> Option<(u32, Type)> {
        self.fields.iter().find(|field| field.0.as_bytes() == name).map(|&(_, number, kind)| (number.into(), kind))
    }
}

macro_rules! messages {
    ($($item:ident $name:literal { $($field:ident $number:literal $kind:expr),* })*) => {
        $(pub(super) static $item: Message = Message { name: $name, fields: &[$((stringify!($field), $number, $kind)),*] };)*
    };
}

messages! {
    SAVED_MODEL "SavedModel" { saved_model_schema_version 1 Int, meta_graphs 2 Nested(&META_GRAPH) }
    META_GRAPH "MetaGraphDef" {
        meta_info_def 1 Nested(&META_INFO), graph_def 2 Nested(&GRAPH), saver_def 3 Skipped, collection_def 4 Skipped,
        signature_def 5 Nested(&SIGNATURE_ENTRY), asset_file_def 6 Skipped, object_graph_def 7 Skipped
    }
    META_INFO "MetaInfoDef" {
        meta_graph_version 1 Text, stripped_op_list 2 Nested(&OP_LIST), any_info 3 Skipped, tags 4 Text,
        tensorflow_version 5 Text, tensorflow_git_version 6 Text, stripped_default_attrs 7 Bool,
        function_aliases 8 Nested(&TEXT_ENTRY)
    }
    SIGNATURE_ENTRY "map entry" { key 1 Text, value 2 Nested(&SIGNATURE) }
    SIGNATURE "SignatureDef" {
        inputs 1 Nested(&TENSOR_INFO_ENTRY), outputs 2 Nested(&TENSOR_INFO_ENTRY), method_name 3 Text, defaults 4 Skipped
    }
    TENSOR_INFO_ENTRY "map entry" { key 1 Text, value 2 Nested(&TENSOR_INFO) }
    TENSOR_INFO "TensorInfo" {
        name 1 Text, dtype 2 Dtype, tensor_shape 3 Nested(&SHAPE), coo_sparse 4 Nested(&SPARSE),
        composite_tensor 5 Nested(&COMPOSITE)
    }
    SPARSE "CooSparse" { values_tensor_name 1 Text, indices_tensor_name 2 Text, dense_shape_tensor_name 3 Text }
    COMPOSITE "CompositeTensor" { type_spec 1 Skipped, components 2 Nested(&TENSOR_INFO) }

    GRAPH "GraphDef" {
        node 1 Nested(&NODE), library 2 Nested(&LIBRARY), version 3 Int, versions 4 Nested(&VERSIONS), debug_info 5 Skipped
    }
    VERSIONS "VersionDef" { producer 1 Int, min_consumer 2 Int, bad_consumers 3 Int }
    NODE "NodeDef" {
        name 1 Text, op 2 Text, input 3 Text, device 4 Text, attr 5 Nested(&ATTR_ENTRY),
        experimental_debug_info 6 Skipped, experimental_type 7 Nested(&FULL_TYPE)
    }
    FULL_TYPE "FullTypeDef" { type_id 1 FullId, args 2 Nested(&FULL_TYPE), s 3 Text, i 4 Int }
    ATTR_ENTRY "map entry" { key 1 Text, value 2 Nested(&ATTR) }
    ATTR "AttrValue" {
        list 1 Nested(&LIST), s 2 Text, i 3 Int, f 4 Float, b 5 Bool, type 6 Dtype, shape 7 Nested(&SHAPE),
        tensor 8 Nested(&TENSOR), placeholder 9 Text, func 10 Nested(&FUNCTION_REFERENCE)
    }
    LIST "ListValue" {
        s 2 Text, i 3 Int, f 4 Float, b 5 Bool, type 6 Dtype, shape 7 Nested(&SHAPE), tensor 8 Nested(&TENSOR),
        func 9 Nested(&FUNCTION_REFERENCE)
    }
    FUNCTION_REFERENCE "NameAttrList" { name 1 Text, attr 2 Nested(&ATTR_ENTRY) }
    SHAPE "TensorShapeProto" { dim 2 Nested(&DIMENSION), unknown_rank 3 Bool }
    DIMENSION "Dim" { size 1 Int, name 2 Text }
    TENSOR "TensorProto" {
        dtype 1 Dtype, tensor_shape 2 Nested(&SHAPE), version_number 3 Skipped, tensor_content 4 Skipped,
        float_val 5 Skipped, double_val 6 Skipped, int_val 7 Skipped, string_val 8 Skipped, scomplex_val 9 Skipped,
        int64_val 10 Skipped, bool_val 11 Skipped, dcomplex_val 12 Skipped, half_val 13 Skipped,
        resource_handle_val 14 Skipped, variant_val 15 Skipped, uint32_val 16 Skipped, uint64_val 17 Skipped,
        float8_val 18 Skipped
    }

    LIBRARY "FunctionDefLibrary" { function 1 Nested(&FUNCTION), gradient 2 Skipped, registered_gradients 3 Skipped }
    FUNCTION "FunctionDef" {
        signature 1 Nested(&OP), node_def 3 Nested(&NODE), ret 4 Nested(&TEXT_ENTRY), attr 5 Nested(&ATTR_ENTRY),
        control_ret 6 Nested(&TEXT_ENTRY), arg_attr 7 Nested(&ARGUMENT_ATTRS_ENTRY),
        resource_arg_unique_id 8 Nested(&INT_ENTRY)
    }
    TEXT_ENTRY "map entry" { key 1 Text, value 2 Text }
    INT_ENTRY "map entry" { key 1 Int, value 2 Int }
    ARGUMENT_ATTRS_ENTRY "map entry" { key 1 Int, value 2 Nested(&ARGUMENT_ATTRS) }
    ARGUMENT_ATTRS "ArgAttrs" { attr 1 Nested(&ATTR_ENTRY) }
    OP_LIST "OpList" { op 1 Nested(&OP) }
    OP "OpDef" {
        name 1 Text, input_arg 2 Nested(&ARGUMENT), output_arg 3 Nested(&ARGUMENT), attr 4 Nested(&ATTR_DEFINITION),
        summary 5 Skipped, description 6 Skipped, deprecation 8 Skipped, is_aggregate 16 Bool, is_stateful 17 Bool,
        is_commutative 18 Bool, allows_uninitialized_input 19 Bool, control_output 20 Text,
        is_distributed_communication 21 Bool
    }
    ARGUMENT "ArgDef" {
        name 1 Text, description 2 Skipped, type 3 Dtype, type_attr 4 Text, number_attr 5 Text, type_list_attr 6 Text,
        handle_data 7 Nested(&HANDLE_DATA), is_ref 16 Bool, experimental_full_type 17 Nested(&FULL_TYPE)
    }
    HANDLE_DATA "DtypeAndShape" { dtype 1 Dtype, shape 2 Nested(&SHAPE) }
    ATTR_DEFINITION "AttrDef" {
        name 1 Text, type 2 Text, default_value 3 Nested(&ATTR), description 4 Skipped, has_minimum 5 Bool,
        minimum 6 Int, allowed_values 7 Nested(&ATTR)
    }
}

/// Runs of consecutive values: the number of the first, then their names.
type Enum = [(u64, &'static str)];

const DATA_TYPES: &Enum = &[(
    0,
    "INVALID FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 BFLOAT16 QINT16 QUINT16 \
     UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64 FLOAT8_E5M2 FLOAT8_E4M3FN FLOAT8_E4M3FNUZ FLOAT8_E4M3B11FNUZ \
     FLOAT8_E5M2FNUZ INT4 UINT4 INT2 UINT2 FLOAT4_E2M1FN",
)];

const FULL_TYPES: &Enum = &[
    (0, "UNSET VAR ANY PRODUCT NAMED"),
    (20, "FOR_EACH"),
    (100, "CALLABLE"),
    (
        200,
        "BOOL UINT8 UINT16 UINT32 UINT64 INT8 INT16 INT32 INT64 HALF FLOAT DOUBLE COMPLEX64 COMPLEX128 STRING BFLOAT16",
    ),
    (1000, "TENSOR ARRAY OPTIONAL LITERAL ENCODED SHAPE_TENSOR"),
    (10102, "DATASET RAGGED ITERATOR"),
    (10202, "MUTEX_LOCK LEGACY_VARIANT"),
];

pub(super) fn data_type(word: &str) -> Option<u64> {
    const REFERENCE_OFFSET: u64 = 100;
    let name = word.strip_prefix("DT_")?;
    match name.strip_suffix("_REF") {
        Some(base) => Some(number(DATA_TYPES, base)? + REFERENCE_OFFSET),
        None => number(DATA_TYPES, name),
    }
}

pub(super) fn full_type(word: &str) -> Option<u64> {
    number(FULL_TYPES, word.strip_prefix("TFT_")?)
}

fn number(values: &Enum, name: &str) -> Option<u64> {
    values.iter().find_map(|(first, names)| Some(first + names.split(' ').position(|known| known == name)? as u64))
}
