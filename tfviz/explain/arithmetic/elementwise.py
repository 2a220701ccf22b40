"""Ops that make each entry from the entries at the same place in their inputs."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from tfviz.explain.arithmetic.operands import Derivation, Operands, broadcast_index, term
from tfviz.explain.naming import listed
from tfviz.graph.nodes import shape_text
from tfviz.recording.text import number_text

Formula = tuple[str, Callable[..., Any]]

_BINARY: dict[str, Formula] = {
    "Add AddV2 BiasAdd": ("{0} + {1}", np.add),
    "Sub": ("{0} − {1}", np.subtract),
    "Mul": ("{0} × {1}", np.multiply),
    "RealDiv": ("{0} ÷ {1}", np.divide),
    "Div": ("{0} ÷ {1}", lambda a, b: np.trunc(a / b) if a.dtype.kind in "iu" else a / b),
    "DivNoNan": ("{0} ÷ {1}", lambda a, b: a / b if b else 0),
    "FloorDiv": ("floor({0} ÷ {1})", np.floor_divide),
    "FloorMod": ("{0} mod {1}", np.mod),
    "Pow": ("{0} ^ {1}", np.float_power),
    "SquaredDifference": ("({0} − {1})²", lambda a, b: (a - b) * np.conj(a - b)),
    "Maximum": ("max({0}, {1})", np.maximum),
    "Minimum": ("min({0}, {1})", np.minimum),
    "Equal": ("({0} == {1})", np.equal),
    "NotEqual": ("({0} ≠ {1})", np.not_equal),
    "Less": ("({0} < {1})", np.less),
    "LessEqual": ("({0} ≤ {1})", np.less_equal),
    "Greater": ("({0} > {1})", np.greater),
    "GreaterEqual": ("({0} ≥ {1})", np.greater_equal),
    "LogicalAnd": ("{0} and {1}", np.logical_and),
    "LogicalOr": ("{0} or {1}", np.logical_or),
}
_OTHERS: dict[str, Formula] = {
    "Neg": ("−{0}", np.negative),
    "Abs": ("abs({0})", np.abs),
    "Sign": ("sign({0})", np.sign),
    "Square": ("{0}²", np.square),
    "Sqrt": ("sqrt({0})", np.sqrt),
    "Rsqrt": ("1 ÷ sqrt({0})", lambda a: 1 / np.sqrt(a)),
    "Reciprocal Inv": ("1 ÷ {0}", np.reciprocal),
    "Exp": ("exp({0})", np.exp),
    "Expm1": ("exp({0}) − 1", np.expm1),
    "Log": ("log({0})", np.log),
    "Log1p": ("log(1 + {0})", np.log1p),
    "Sin": ("sin({0})", np.sin),
    "Cos": ("cos({0})", np.cos),
    "Tan": ("tan({0})", np.tan),
    "Tanh": ("tanh({0})", np.tanh),
    "Floor": ("floor({0})", np.floor),
    "Ceil": ("ceil({0})", np.ceil),
    "Round Rint": ("round({0})", np.rint),
    "Sigmoid": ("1 ÷ (1 + exp(−{0}))", lambda a: 1 / (1 + np.exp(-a))),
    "Softplus": ("log(1 + exp({0}))", lambda a: np.logaddexp(0, a)),
    "Softsign": ("{0} ÷ (1 + abs({0}))", lambda a: a / (1 + abs(a))),
    "Relu": ("max({0}, 0)", lambda a: np.maximum(a, 0)),
    "Relu6": ("min(max({0}, 0), 6)", lambda a: np.clip(a, 0, 6)),
    "Elu": ("{0} if {0} > 0 else exp({0}) − 1", lambda a: a if a > 0 else np.expm1(a)),
    "LogicalNot": ("not {0}", np.logical_not),
    "ClipByValue": ("max(min({0}, {2}), {1})", lambda a, low, high: max(min(a, high), low)),
    "Select SelectV2": ("{1} if {0} else {2}", lambda test, a, b: a if test else b),
    "ReluGrad": ("{0} if {1} > 0 else 0", lambda up, a: up if a > 0 else 0),
    "SigmoidGrad": ("{1} × {0} × (1 − {0})", lambda y, up: up * y * (1 - y)),
    "TanhGrad": ("{1} × (1 − {0}²)", lambda y, up: up * (1 - y * y)),
    "SqrtGrad": ("{1} ÷ (2 × {0})", lambda y, up: up / (2 * y)),
    "AssignAdd AssignAddVariableOp": ("{0} + {1}", np.add),
    "AssignSub AssignSubVariableOp": ("{0} − {1}", np.subtract),
    "ApplyGradientDescent ResourceApplyGradientDescent": (
        "{0} − {1} × {2}",
        lambda value, rate, gradient: value - rate * gradient,
    ),
}
_FORMULAS = {op: formula for group, formula in (_BINARY | _OTHERS).items() for op in group.split()}
BROADCASTING = frozenset(op for group in _BINARY for op in group.split())
ELEMENTWISE = frozenset({*_FORMULAS, "AddN", "Cast", "LeakyRelu"})
_BRACKETED_ARGUMENT = re.compile(r"(?<=[a-z]\()\{(\d)\}(?=[,)])|(?<=, )\{(\d)\}(?=\))")


def elementwise(operands: Operands) -> Derivation:
    template, compute = _formula(operands)
    places = [_place(operands, position) for position in range(len(operands.keys))]
    values = [operands.entry(position, place) for position, place in enumerate(places)]
    # A function's own brackets are enough around a negative argument.
    written = _BRACKETED_ARGUMENT.sub(lambda at: f"{{plain[{at[1] or at[2]}]}}", template)
    text = written.format(*map(term, values), plain=[number_text(value) for value in values])
    terms = template.format(*(operands.label(*pair) for pair in enumerate(places)))
    return Derivation(text, terms, compute(*values), _remark(operands, values))


def _formula(operands: Operands) -> Formula:
    op, attrs = operands.node.op, operands.node.attrs
    if op == "AddN":
        template = " + ".join(f"{{{position}}}" for position in range(len(operands.keys)))
        return template, lambda *values: sum(values)
    if op == "LeakyRelu":
        slope = float(attrs["alpha"])
        return f"{{0}} if {{0}} > 0 else {term(slope)} × {{0}}", lambda a: a if a > 0 else slope * a
    if op == "Cast":
        return (
            f"{attrs['DstT']}({{0}})",
            lambda a: a.astype(attrs["DstT"]) if a.dtype.kind != "c" else None,
        )
    return _FORMULAS[op]


def _place(operands: Operands, position: int) -> list[int]:
    node, index, shape = operands.node, operands.index, operands.shapes[position]
    if (node.op, position, node.attrs.get("data_format")) == ("BiasAdd", 1, "NCHW"):
        return [index[1]]
    if (node.op, position) == ("Select", 0):  # Its condition may choose whole rows.
        return list(index[: len(shape)])
    return broadcast_index(index, shape)


def _remark(operands: Operands, values: list[Any]) -> str:
    op = operands.node.op
    if op == "DivNoNan" and not values[1]:
        return "This op gives 0 where the divisor is 0."
    if op == "Div" and values[0].dtype.kind in "iu":
        return "Whole numbers lose the remainder."
    stretched = [
        name
        for name, shape in zip(operands.names, operands.shapes, strict=True)
        if shape != operands.shape and not name.startswith("the constant ")
    ]
    if not stretched or op not in BROADCASTING:
        return ""
    verb = "is" if len(stretched) == 1 else "are"
    return f"{listed(stretched)} {verb} broadcast to {shape_text(operands.shape)}."
