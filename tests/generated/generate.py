"""Writes random C++ models, in the styles that people write: generate.py SEED COUNT FILE

Every tensor is 2x4, so any statement may follow any other. models.hpp has the macros, through which
one file is the plain models, the same with LayerScopes, and the same with a record of the truth.
"""

import random
import sys
from pathlib import Path

WEIGHTED = [
    ("nn::Linear", "4, 4"),
    ("nn::Linear", "nn::LinearOptions(4, 4).bias(false)"),
    ("nn::LayerNorm", "nn::LayerNormOptions({4})"),
    ("nn::BatchNorm1d", "4"),
]
WEIGHTLESS = [("nn::ReLU", ""), ("nn::Tanh", ""), ("nn::Dropout", "0.1"), ("nn::Softmax", "1")]
FUNCTIONS = ["torch::relu({})", "{}.sigmoid()", "({} * 0.5)", "{}.t().t()", "{}.flip(1)"]
LEAVES = [
    "RETURN(x * torch::rsqrt(x.pow(2).mean(-1, true) + 1e-6) * weight);",
    "RETURN((x * weight).sin());",
    "Tensor y = x.exp(); y = y / y.sum(1, true); RETURN(y + weight);",
    "RETURN(x * x.sigmoid());",
    "RETURN(x.view({4, 2}).t().contiguous());",
    "Tensor y = x; for (int i = 0; i < rounds; ++i) y = y + x; RETURN(y);",
]


class Block:
    """A module class: its members, and the statements of its forward."""

    def __init__(self, writer, depth, results):
        self.writer, self.depth, self.random = writer, depth, writer.random
        self.name = writer.new_name("Block")
        self.members, self.setup, self.lines = [], [], []
        self.results = results
        self.by_value = self.random.random() < 0.6
        self.current = "x"
        self.earlier = ["x"]
        self.reused = None
        for _ in range(self.random.randint(1, 4) + (depth == 2)):
            self.add_statement()
        self.add_return()

    def member(self, kind, made):
        name = self.writer.new_name("m")
        self.members.append(f'{kind} {name} = register_module("{name}", {made});')
        return name

    def standard(self, choices):
        kind, arguments = self.random.choice(choices)
        return self.member(kind, f"{kind}({arguments})")

    def custom(self, name):
        return self.member(f"std::shared_ptr<{name}>", f"std::make_shared<{name}>()")

    def inner_class(self):
        if self.depth == 0 or self.random.random() < 0.3:
            return self.writer.leaf()
        return self.writer.block(self.depth - 1, "one").name

    def call(self, member, argument):
        return f"{self.random.choice(['APPLY', 'CALL'])}({member}, {argument})"

    def expression(self, argument):
        kinds = [self.weighted, self.weightless, self.function, self.nested, self.sequence]
        return self.random.choices([*kinds, self.helper], [8, 4, 3, 6, 1, 1])[0](argument)

    def weighted(self, argument):
        return self.call(self.standard(WEIGHTED), argument)

    def weightless(self, argument):
        if self.reused is None or self.random.random() < 0.4:
            self.reused = self.standard(WEIGHTLESS)
        return self.call(self.reused, self.weighted(argument))

    def function(self, argument):
        return self.random.choice(FUNCTIONS).format(argument)

    def nested(self, argument):
        return f"CALL({self.custom(self.inner_class())}, {argument})"

    def sequence(self, argument):
        last = f"std::make_shared<{self.inner_class()}>()"
        made = f"nn::Sequential(nn::Linear(4, 4), nn::ReLU(), {last})"
        return f"CALL({self.member('nn::Sequential', made)}, {argument})"

    def helper(self, argument):
        """Code of the block's own that lies elsewhere: a method, or an unregistered module."""
        name = self.writer.new_name("helper")
        self.members.append(
            self.random.choice(
                [
                    f"Tensor {name}(const Tensor& t) {{ return t - t.mean(1, true); }}",
                    f"nn::GELU {name};",
                    f"nn::Linear {name} = unregistered_linear();",
                ]
            )
        )
        return f"{name}({argument})"

    def assign(self, value, keep=False):
        """Reassigns the current variable, or with `keep` declares another."""
        if keep or (self.current == "x" and not self.by_value):
            self.earlier.append(self.current)
            self.current = self.writer.new_name("t")
            self.lines.append(f"Tensor {self.current} = {value};")
        else:
            self.lines.append(f"{self.current} = {value};")

    def add_statement(self):
        kind = self.random.choices(
            ["plain", "chain", "residual", "list", "several", "in place"], [8, 2, 3, 2, 2, 1]
        )
        if kind == ["list"]:
            self.add_list()
        elif kind == ["in place"]:
            self.add_in_place()
        elif kind == ["several"] and self.depth > 0:
            self.add_several()
        else:
            value = self.expression(self.current)
            if kind == ["chain"]:
                value = self.expression(value)
            elif kind == ["residual"]:
                value = f"{value} + {self.random.choice([self.current, *self.earlier])}"
            self.assign(value, keep=self.random.random() < 0.3)

    def add_in_place(self):
        self.assign(self.weighted(self.current), keep=True)
        changes = [f"{self.current} += {self.earlier[-1]};", f"{self.current}.relu_();"]
        self.lines += self.random.choice([changes, changes[:1], changes[1:]])

    def add_list(self):
        inner = "nn::LinearImpl" if self.random.random() < 0.3 else self.inner_class()
        name = self.member("nn::ModuleList", "nn::ModuleList()")
        made = f"std::make_shared<{inner}>({'4, 4' if inner.startswith('nn') else ''})"
        self.setup.append(f"for (int i = 0; i < 2; ++i) {name}->push_back({made});")
        if self.current == "x" and not self.by_value:
            self.assign("x")
        step = f"CALL(each->as<{inner}>(), {self.current})"
        step = self.random.choice([step, step, f"torch::relu({step})", f"{self.current} + {step}"])
        self.lines.append(f"for (const auto& each : *{name}) {self.current} = {step};")

    def add_several(self):
        results = self.random.choice(["tuple", "vector"])
        call = (
            f"CALL({self.custom(self.writer.block(self.depth - 1, results).name)}, {self.current})"
        )
        name = self.writer.new_name("r")
        if results == "vector":
            self.lines.append(f"const std::vector<Tensor> {name} = {call};")
            self.assign(f"{name}[0] + {name}[1]")
        elif self.random.random() < 0.25:
            self.assign(f"std::get<{self.random.randint(0, 1)}>({call})", keep=True)
            self.assign(self.weighted(self.current))
        else:
            self.lines.append(f"auto [{name}a, {name}b] = {call};")
            self.assign(self.random.choice([f"{name}a * {name}b", f"{name}a.cos() - {name}b"]))

    def add_return(self):
        if self.results == "one":
            last = self.expression(self.current) if self.random.random() < 0.5 else self.current
            self.lines.append(f"RETURN({last});")
            return
        self.assign(self.weighted(self.current), keep=True)
        first = self.current
        self.assign(self.weighted(self.random.choice([first, self.earlier[-1]])), keep=True)
        hands_on_input = not self.by_value and self.random.random() < 0.2
        pair = ["x" if hands_on_input else first, self.current]
        if self.results == "tuple":
            self.random.shuffle(pair)
        self.lines.append(f"RETURN({self.type()}{{{', '.join(pair)}}});")

    def type(self):
        return {"one": "Tensor", "tuple": "Pair", "vector": "std::vector<Tensor>"}[self.results]

    def text(self):
        parameter = "Tensor x" if self.by_value else "const Tensor& x"
        apart = "[[gnu::noinline]] " if self.random.random() < 0.5 else ""
        members = [*self.members, f"{self.name}() {{ {' '.join(self.setup)} }}"]
        body = "".join(f"    {line}\n" for line in ["SCOPE", *self.lines])
        return (
            f"struct {self.name} : nn::Module {{\n"
            + "".join(f"  {member}\n" for member in members)
            + f"  {apart}{self.type()} forward({parameter}) {{\n{body}  }}\n}};\n"
        )


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        self.classes = []
        self.leaves = {}

    def new_name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def block(self, depth, results):
        block = Block(self, depth, results)
        self.classes.append(block.text())
        return block

    def leaf(self):
        body = self.random.choice(LEAVES)
        if body not in self.leaves:
            name = self.leaves[body] = self.new_name("Leaf")
            member = "int rounds = 3;"
            if "weight" in body:
                member = 'Tensor weight = register_parameter("weight", torch::randn(4));'
            apart = self.random.choice(["", "[[gnu::noinline]] "])
            parameter = self.random.choice(["Tensor x", "const Tensor& x"])
            self.classes.append(
                f"struct {name} : nn::Module {{\n  {member}\n"
                f"  {apart}Tensor forward({parameter}) {{ SCOPE {body} }}\n}};\n"
            )
        return self.leaves[body]


def main():
    seed, count, path = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    writer = Writer(seed)
    roots = [writer.block(2, "one").name for _ in range(count)]
    path.write_text(
        '#include "models.hpp"\n\nnamespace generated::VARIANT {\n\n'
        + "\n".join(writer.classes)
        + "\nstd::vector<Model> models() {\n  return {"
        + ", ".join(f"make<{root}>()" for root in roots)
        + "};\n}\n\n}\n"
    )


if __name__ == "__main__":
    main()
