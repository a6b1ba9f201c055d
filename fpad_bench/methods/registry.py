"""Finding a method by name, without importing the others."""

import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from fpad_bench.common.errors import UserError

if TYPE_CHECKING:
    from fpad_bench.methods.method import Method

ENTRY_POINT_GROUP = "fpad_bench.methods"
BUILT_IN = {
    "blind": "fpad_bench.methods.blind:Blind",
    "sliding-window": "fpad_bench.methods.sliding_window:SlidingWindow",
    "matching-network": "fpad_bench.methods.matching_network:MatchingNetwork",
    "cdc": "fpad_bench.methods.cdc:CDC",
    "fpad": "fpad_bench.methods.fpad.method:FPAD",
    "fpad-plus": "fpad_bench.methods.fpad_plus.method:FPADPlus",
    "dense": "fpad_bench.methods.dense.method:Dense",
}
#: Built in too, but they wrap a model of the user's, and so do not run without settings.
WRAPPERS: dict[str, str] = {
    "proposals": "fpad_bench.methods.proposals:Proposals",
    "vlm": "fpad_bench.methods.vlm.method:VLM",
}


def known_methods() -> dict[str, str]:
    """Names, and the `module:Class` behind each. An entry point cannot take a built-in's name."""
    from importlib.metadata import entry_points

    ours, outside = BUILT_IN | WRAPPERS, entry_points(group=ENTRY_POINT_GROUP)
    return ours | {point.name: point.value for point in outside if point.name not in ours}


def find_method(model: "str | type[Method]") -> "tuple[str, type[Method]]":
    """The name to record and the class, for a name, a `module:Class` or a class."""
    from fpad_bench.methods.method import Method

    found = _import(model) if isinstance(model, str) else model
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise UserError(f"{model} is not a subclass of fpad_bench.Method.")
    if found.detect is Method.detect and found.detect_batch is Method.detect_batch:
        raise UserError(f"{model} has no `detect`.")
    if found.state is not Method.state and found.load_state is Method.load_state:
        raise UserError(f"{model} has `state`, and so needs `load_state`.")
    address = f"{_module_of(found)}:{found.__qualname__}"
    if isinstance(model, str) and ":" not in model:
        return model, found
    names = {value: name for name, value in (BUILT_IN | WRAPPERS).items()}
    return names.get(address, address), found


def _module_of(method: type) -> str:
    """A script goes by its own name, so that the classes of two scripts are two methods."""
    script = vars(sys.modules["__main__"])
    if method.__module__ != "__main__" or Path(script.get("__file__", "")).suffix != ".py":
        return method.__module__
    return script["__spec__"].name if script.get("__spec__") else Path(script["__file__"]).stem


def _import(model: str) -> object:
    address = model if ":" in model else BUILT_IN.get(model) or known_methods().get(model)
    if address is None:
        names = ", ".join(known_methods())
        raise UserError(f"There is no method {model!r}. Use {names} or package.module:Class.")
    # `python -m fpad_bench` looks in the current folder, and so must `fpad-bench`.
    if ":" in model and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return resolve_name(address)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(f"Cannot import the method {address}: {error}.") from error
