"""Random expressions with no effects, no undefined behaviour and no rounding.

Each carries a bound on its magnitude, and is reduced before it could overflow. Floats hold
whole numbers that a `float` represents exactly.
"""

import random
from dataclasses import dataclass

FLOATS = ("float", "double")
LIMITS = {
    "bool": 1,
    "signed char": 2**7,
    "unsigned char": 2**8,
    "short": 2**15,
    "unsigned short": 2**16,
    "int": 2**31,
    "unsigned": 2**32,
    "long long": 2**63,
    "unsigned long long": 2**64,
    "float": 2**23,
    "double": 2**23,
}
TYPES = list(LIMITS)
INTEGERS = TYPES[1:-2]
_SUFFIXES = {
    "int": "",
    "unsigned": "u",
    "long long": "LL",
    "unsigned long long": "ull",
    "float": ".0f",
    "double": ".0",
}


@dataclass(frozen=True)
class Value:
    text: str
    type: str
    bound: int


def anything(text, type_):
    return Value(text, type_, LIMITS[type_])


def common(*values):
    """The usual arithmetic conversions."""
    return max("int", *(value.type for value in values), key=TYPES.index)


def integer(value):
    return Value(f"(int){value.text}", "int", value.bound) if value.type in FLOATS else value


def small(value):
    """The same type, after promotion, with a magnitude of at most 100."""
    if value.bound <= 100:
        return value
    text = f"({integer(value).text} % 97)"
    return Value(f"({value.type}){text}" if value.type in FLOATS else text, common(value), 100)


def fitted(value, type_):
    """A value whose conversion to the type is defined and exact."""
    if type_ in FLOATS:
        return value if value.bound <= LIMITS[type_] else small(value)
    return value if type_ in ("bool", "int", "long long") else integer(value)


def _result(text, type_, bound):
    return anything(text, type_) if type_.startswith("unsigned") else Value(text, type_, bound)


class Values:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def leaf(self, depth):
        type_, number = self.pick(list(_SUFFIXES)), self.random.randint(0, 60)
        return Value(f"{number}{_SUFFIXES[type_]}", type_, number)

    def value(self, depth=2):
        if depth <= 0:
            return self.leaf(0)
        forms = [self.arithmetic, self.bits, self.division, self.comparison, self.choice]
        forms += [self.arithmetic, self.cast, self.unary, self.shift, *[self.leaf] * 5]
        return self.pick(forms)(depth - 1)

    def to(self, type_, depth=2):
        return fitted(self.value(depth), type_).text

    def index(self, depth=0):
        return f"{integer(self.value(depth)).text} & 3"

    def condition(self, depth=1):
        return f"({integer(self.value(depth)).text} + 0ull + t) % 3 {self.pick(['==', '!='])} 1"

    def pair(self, depth):
        a, b = self.value(depth), self.value(depth)
        type_ = common(a, b)
        return (fitted(a, type_), fitted(b, type_), type_) if type_ in FLOATS else (a, b, type_)

    def arithmetic(self, depth):
        (a, b, type_), op = self.pair(depth), self.pick("+-*")
        bound = a.bound * b.bound if op == "*" else a.bound + b.bound
        if bound >= LIMITS[type_] and not type_.startswith("unsigned"):
            a, b, bound = small(a), small(b), 10_000
        return _result(f"({a.text} {op} {b.text})", type_, bound)

    def bits(self, depth):
        a, b = integer(self.value(depth)), integer(self.value(depth))
        return anything(f"({a.text} {self.pick('&|^')} {b.text})", common(a, b))

    def division(self, depth):
        a, b = integer(self.value(depth)), integer(self.value(depth))
        text = f"({a.text} {self.pick('/%')} (({b.text} & 15) + 1))"
        return _result(text, common(a, b), a.bound)

    def shift(self, depth):
        a, count = integer(self.value(depth)), self.index(depth)
        if self.pick([True, False]):
            return anything(f"({a.text} >> ({count}))", common(a))
        return anything(f"(({a.text} & 0xffff) << ({count}))", common(a))

    def comparison(self, depth):
        a, b, _ = self.pair(depth)
        op = self.pick(["<", ">=", "==", "!=", "&&", "||"])
        return anything(f"({a.text} {op} {b.text})", "bool")

    def choice(self, depth):
        a, b, type_ = self.pair(depth)
        text = f"({self.value(depth).text} ? {a.text} : {b.text})"
        return _result(text, type_, max(a.bound, b.bound))

    def cast(self, depth):
        type_ = self.pick(TYPES)
        forms = ["({}){}", "static_cast<{}>({})", "as<{}>({})"] + ["{}({})"] * (" " not in type_)
        return anything(self.pick(forms).format(type_, self.to(type_, depth)), type_)

    def unary(self, depth):
        a = self.value(depth)
        return self.pick(
            [
                _result(f"(-{small(a).text})", common(a), 100),
                anything(f"(~{integer(a).text})", common(integer(a))),
                anything(f"(!{a.text})", "bool"),
                Value(f"(int)({small(a).text} * 0.75f)", "int", 100),
            ]
        )
