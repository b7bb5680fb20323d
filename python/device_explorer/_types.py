"""What the keywords take. Only type checkers import this."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Union


class JaxDevice(Protocol):
    @property
    def device_kind(self) -> str: ...


class TensorFlowDevice(Protocol):
    @property
    def device_type(self) -> str: ...


class JaxMesh(Protocol):
    @property
    def devices(self) -> Any: ...


class Array(Protocol):
    @property
    def flat(self) -> Any: ...


class Compiled(Protocol):
    def memory_analysis(self) -> Any: ...


Path = Union[str, os.PathLike[str]]
Content = Union[Path, bytes, bytearray, memoryview]
Listing = Union[Content, Mapping[str, Any], JaxDevice, TensorFlowDevice]
Source = Union[Listing, Sequence[Listing], JaxMesh, Array]
Model = object  # TensorFlow's objects have no types to name.
Program = Union[Content, Compiled]
Logs = Union[Content, BaseException, Sequence[Union[Content, BaseException]]]
Size = Union[int, str]
Items = Union[int, str, Sequence[Union[int, str]]]
Shape = Union[int, str, Sequence[int], Mapping[str, int]]
Spec = object  # A PartitionSpec is no Sequence.
