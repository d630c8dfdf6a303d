"""A band formula such as (R800 - R670) / (R800 + R670). It is parsed as arithmetic, and never run as code."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from fielddaemon_models.arrays import Floats
from fielddaemon_models.errors import ModelError
from fielddaemon_models.graph.tensor import Opaque, Tensor, Values

_LONGEST = 500
_NM = (200, 30_000)
# The point of R753.75 becomes _, which makes it a name.
_FRACTIONAL_BAND, _BAND = re.compile(r"\b([Rr]\d+)\.(\d+)"), re.compile(r"[Rr](\d+(?:_\d+)?)")
_SIGNS = str.maketrans({"^": "**", "×": "*", "\N{MINUS SIGN}": "-", "–": "-"})


def _power(base: Values, exponent: Values) -> Values:
    if isinstance(base, Tensor) and not isinstance(exponent, Tensor):
        return Opaque("Pow", 1, base, parameters=[np.array([exponent])])
    return np.exp(exponent * np.log(base)) if isinstance(exponent, Tensor | np.ndarray) else np.power(base, exponent)


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: _power,
    ast.USub: np.negative,
    ast.UAdd: lambda x: x,
}
# There is no `log`, which is natural to some readers and decimal to others.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": np.sqrt,
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "log10": lambda x: np.log(x) / np.log(10),
}


class Formula:
    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split())
        if len(self.text) > _LONGEST:
            raise ModelError(f"A formula has over {_LONGEST} characters: shorten it, or use import-model.")
        try:
            source = _FRACTIONAL_BAND.sub(r"\1_\2", self.text.translate(_SIGNS))
            self._tree = ast.parse(source.replace("#", "?"), mode="eval").body  # no part may pass as a comment
        except (SyntaxError, ValueError) as error:
            raise self._refusal("its brackets or signs do not pair up") from error
        read: set[float] = set()

        def note(nm: float) -> float:
            read.add(nm)
            return 1.0

        with np.errstate(all="ignore"):
            self._value(self._tree, note)
        if not read:
            raise self._refusal("it names no band")
        self.wavelengths: Floats = np.array(sorted(read))

    def __call__(self, x: Values) -> Values:
        """`x` has a column for each of `wavelengths`."""
        return self._value(self._tree, lambda nm: x[:, self.wavelengths == nm])

    def _value(self, node: ast.expr, band: Callable[[float], Values]) -> Values:
        match node:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool) and number < 1e300:
                return float(number)
            case ast.Name(id=name) if found := _BAND.fullmatch(name):
                if not _NM[0] <= (nm := float(found[1].replace("_", "."))) <= _NM[1]:
                    raise self._refusal(f"{nm:g} is no wavelength in nm")
                return band(nm)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._value(left, band), self._value(right, band))
            case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](self._value(operand, band))
            case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
                return _FUNCTIONS[name](self._value(argument, band))
        raise self._refusal(f"{ast.unparse(node)} is not allowed")

    def _refusal(self, cause: str) -> ModelError:
        return ModelError(
            f"Cannot use the formula {self.text}, as {cause}: write bands as R800, with numbers, + - * / ^, "
            f"round brackets and {', '.join(_FUNCTIONS)}."
        )
