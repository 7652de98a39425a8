"""Conversion between text and the live modules of an MLIR Python package, without printing weights.

Each package has its own copy of the MLIR bindings, so the classes are looked up through the module's type.
Before a module is printed, a clone of it gets a `dense_resource` without data in place of each large constant.
After the result is parsed, those placeholders are replaced with the original attributes. The context owns
attributes and the clone shares them, so no weight is copied.
"""

import functools
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol

# Smaller constants are printed, because passes may need their values.
MIN_WEIGHT_ELEMENTS = 64

# The host appends a suffix to a resource name that its context already has.
PLACEHOLDER_PATTERN = re.compile(r"dense_resource<tenure_weight_(\d+)")


class LiveModule(Protocol):
    """An `ir.Module` of any MLIR Python package."""

    @property
    def context(self) -> Any: ...
    @property
    def operation(self) -> Any: ...
    @property
    def body(self) -> Any: ...


@functools.cache
def _detect_mlir_version(bindings: ModuleType) -> int:
    """Returns 24 if `bindings` parses the syntax of MLIR 24, and otherwise 22."""
    try:
        bindings.Module.parse("%0 = memref.alloc() alignment = 1 : memref<i8>", bindings.Context())
    except bindings.MLIRError:
        return 22
    return 24


class HostModule:
    """A live module, and the weights that its text omits."""

    def __init__(self, module: LiveModule) -> None:
        self._module = module
        self._bindings = sys.modules[type(module).__module__]
        self._weights: list[Any] = []
        # The bindings do not downcast a `dense_resource`, so it is recognized by its type id.
        resource = self._bindings.Attribute.parse("dense_resource<tenure> : tensor<i8>", module.context)
        self._resource_type_id = resource.typeid

    @property
    def mlir_version(self) -> int:
        return _detect_mlir_version(self._bindings)

    def print_without_weights(self) -> str:
        """Returns the generic form of the module, with locations and with placeholders for weights."""
        placeholders: dict[Any, Any] = {}

        def get_placeholder(attribute: Any) -> Any | None:
            if not self._is_weight(attribute):
                return None
            if attribute not in placeholders:
                text = f"dense_resource<tenure_weight_{len(self._weights)}> : {attribute.type}"
                placeholders[attribute] = self._bindings.Attribute.parse(text, self._module.context)
                self._weights.append(attribute)
            return placeholders[attribute]

        clone = self._module.operation.clone(ip=False)
        self._replace_attributes(clone.operation, get_placeholder)
        return str(clone.get_asm(print_generic_op_form=True, enable_debug_info=True, assume_verified=True))

    def parse_with_weights(self, text: str) -> Any:
        """Parses `text` into a new module in the same context, and restores the weights."""

        def get_weight(attribute: Any) -> Any | None:
            if attribute.typeid != self._resource_type_id:
                return None
            match = PLACEHOLDER_PATTERN.match(str(attribute))
            return self._weights[int(match[1])] if match else None

        module = self._bindings.Module.parse(text, self._module.context)
        if self._weights:
            self._replace_attributes(module.operation, get_weight)
        return module

    def _is_weight(self, attribute: Any) -> bool:
        bindings = self._bindings
        if isinstance(attribute, bindings.DenseElementsAttr):
            is_large = len(attribute) >= MIN_WEIGHT_ELEMENTS and not attribute.is_splat
            # A vector may be structure rather than data, as the cases of `cf.switch` are.
            return is_large and not isinstance(attribute.type, bindings.VectorType)
        return bool(attribute.typeid == self._resource_type_id)

    def _replace_attributes(self, root: Any, get_replacement: Callable[[Any], Any | None]) -> None:
        advance = self._bindings.WalkResult.ADVANCE

        def visit_operation(operation: Any) -> Any:
            attributes = operation.attributes
            for index in range(len(attributes)):
                entry = attributes[index]
                replacement = get_replacement(entry.attr.maybe_downcast())
                if replacement is not None:
                    attributes[entry.name] = replacement
            return advance

        root.walk(visit_operation)
