"""The array type used throughout. Shapes and element types are given where they matter."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
