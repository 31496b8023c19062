"""Puts scopes into preprocessed C++. api/binding/scoped_layers.hpp has the functions.

    Tensor forward(Tensor x) { BODY }
    Tensor forward(Tensor x) { return scoped_forward(this, [&]() -> Tensor { BODY }, x); }

LibTorch's own layers are compiled already, so they get their scope where they are called:

    relu->forward(x)
    scoped_pointer(relu)->forward(x)

It knows nothing of types. Those functions leave alone what turns out to be no such module.
"""

from __future__ import annotations

from collections.abc import Iterator

from tokens import Tokens, is_name

DETAIL = "::layerprof::detail::"
# LibTorch's holders are read before the header that defines these.
DECLARATION = (
    "namespace layerprof::detail { inline namespace api { "
    "template <class Object> constexpr decltype(auto) scoped_call(Object&& object); "
    "template <class Object> constexpr decltype(auto) scoped_pointer(Object&& object); } }\n"
)
STATEMENTS = {
    "return",
    "co_return",
    "co_await",
    "co_yield",
    "throw",
    "else",
    "do",
    "if",
    "while",
    "for",
    "switch",
}
SPECIFIERS = {"virtual", "inline", "explicit", "__inline", "__inline__"}
ATTRIBUTES = {"__attribute__", "__declspec", "alignas"}
TYPE_WORDS = {
    "bool",
    "char",
    "short",
    "int",
    "long",
    "unsigned",
    "signed",
    "float",
    "double",
    "void",
    "auto",
    "const",
}


def chain_start(tokens: Tokens, last: int) -> int:
    """Where `a.b[i]->as<C>()` or `ns::Net<T>::forward` starts, given its last token."""
    at = last
    while True:
        if tokens[at] in (")", "]", "}") and at in tokens.partners:
            at = tokens.partners[at]
            before = tokens[at - 1]
            is_condition = before == ")" and tokens[tokens.partners[at - 1] - 1] in STATEMENTS
            is_callee = is_name(before) and before not in STATEMENTS
            if is_condition or not (is_callee or before in (")", "]", ">")):
                return at
        elif tokens[at] == ">":
            opener = tokens.angle_partner(at)
            if opener is None:
                return at + 1
            at = opener
        else:
            at -= tokens[at - 1] == "template"
            if tokens[at - 1] not in (".", "->", "::"):
                return at
            at -= 1
            before = tokens[at - 1]
            if (
                tokens[at] == "::"
                and before != ">"
                and (not is_name(before) or before in STATEMENTS)
            ):
                return at
        at -= 1


def declaration_start(tokens: Tokens, at: int) -> int:
    """Where the declaration that has this token starts, after any `template <...>`."""
    while tokens[at - 1] not in (";", "{", "}"):
        if tokens[at - 1] == ":" and tokens[at - 2] in ("public", "protected", "private"):
            break
        at = min(at - 1, tokens.partners.get(at - 1, at))
    while tokens[at] == "template" and tokens[at + 1] == "<":
        at = (tokens.angle_partner(at + 1) or at) + 1
    return at


def plain_tokens(tokens: Tokens, start: int, end: int) -> Iterator[int]:
    """Tokens.outermost, without attributes."""
    for at in tokens.outermost(start, end):
        is_attribute = tokens[at] in ATTRIBUTES or tokens[at - 1] in ATTRIBUTES
        if not is_attribute and tokens[at] + tokens[at + 1] != "[[":
            yield at


def class_name(tokens: Tokens, brace: int) -> str | None:
    """The name of the class whose body this brace opens, if it opens one."""
    head = [tokens[at] for at in plain_tokens(tokens, declaration_start(tokens, brace), brace)]
    head = head[: head.index(":")] if ":" in head else head
    if not {"class", "struct"} & set(head) or {"(", "=", "enum"} & set(head):
        return None
    return next(word for word in reversed(head) if is_name(word) and word != "final")


def parameter_names(tokens: Tokens, opener: int) -> list[str]:
    names = []
    words: list[str] = []
    for at in plain_tokens(tokens, opener + 1, tokens.partners[opener] + 1):
        if tokens[at] not in (",", ")"):
            words.append(tokens[at])
            continue
        words = words[: words.index("=")] if "=" in words else words
        words = [word for word in words if word not in ("const", "struct", "class", "typename")]
        if len(words) > 1 and is_name(words[-1]) and words[-1] not in TYPE_WORDS:
            names += [] if words[-2] == "::" else [words[-1] + "..." * (words[-2] == "...")]
        words = []
    return names


class Rewriter:
    def __init__(self, text: str) -> None:
        self.tokens = Tokens(text)
        self.insertions: list[tuple[int, str]] = []
        # Whether a class's `forward` has a `this`. Of two classes with one name, both must.
        self.is_method: dict[str, bool] = {}
        classes: list[str | None] = [None]
        for at, word in enumerate(self.tokens.words):
            if word == "{":
                classes.append(class_name(self.tokens, at))
            elif word == "}" and len(classes) > 1:
                classes.pop()
            elif word != "forward" or self.tokens[at + 1] != "(":
                continue
            elif self.tokens[at - 1] in (".", "->"):
                self.scope_call(at)
            elif not self.tokens.in_holder[at]:
                self.scope_definition(at, classes[-1])

    def insert(self, before: int, text: str) -> None:
        self.insertions.append((self.tokens.places[before], text))

    def scope_call(self, name: int) -> None:
        tokens = self.tokens
        # A list in braces has no type that could be passed on.
        at = name + 2
        while at < tokens.partners[name + 1]:
            if tokens[at] == "{" and tokens[at - 1] in ("(", ","):
                return
            at = tokens.after(at)
        function = "scoped_call" if tokens[name - 1] == "." else "scoped_pointer"
        self.insert(chain_start(tokens, name - 2), f" {DETAIL}{function}(")
        self.insert(name - 1, ")")

    def scope_definition(self, name: int, in_class: str | None) -> None:
        tokens = self.tokens
        start, declarator = declaration_start(tokens, name), chain_start(tokens, name)
        head = [
            at for at in plain_tokens(tokens, start, declarator) if tokens[at] not in SPECIFIERS
        ]
        words = {tokens[at] for at in head}
        if not head or words & {"=", "friend", *STATEMENTS}:
            return
        if declarator < name:
            last = tokens.angle_partner(name - 2) if tokens[name - 2] == ">" else None
            is_method = self.is_method.get(tokens[name - 2 if last is None else last - 1], False)
        else:
            is_method = in_class is not None and "static" not in words
            if in_class is not None:
                self.is_method[in_class] = is_method and self.is_method.get(in_class, True)
        body, trailing = self.find_body(tokens.partners[name + 1] + 1)
        if not is_method or body is None or words & {"constexpr", "consteval"}:
            return
        ends = [*tokens.outermost(start, declarator), declarator]
        result = trailing or "".join(tokens.text(at, ends[ends.index(at) + 1]) for at in head)
        inputs = "".join(f", {each}" for each in parameter_names(tokens, name + 1))
        self.insert(body, f"{{ return {DETAIL}scoped_forward(this, [&]() -> {result} ")
        self.insert(tokens.partners[body], f"}}{inputs}); ")

    def find_body(self, start: int) -> tuple[int | None, str]:
        """From the end of a function's parameters: its body, and any trailing return type."""
        tokens = self.tokens
        arrow = None
        trailing = ""
        for at in tokens.outermost(start, len(tokens.words)):
            if arrow is not None and not trailing and tokens[at] in ("{", "override", "final"):
                trailing = tokens.text(arrow + 1, at)
            if tokens[at] == "{":
                return at, trailing
            if tokens[at] in (";", "=", ",", ")", "try", "requires"):
                break
            if tokens[at] == "->" and arrow is None:
                arrow = at
        return None, ""


def rewrite(text: str) -> str | None:
    """None, if the user's own code does not mention `forward` or a layer."""
    rewriter = Rewriter(text)
    tokens = rewriter.tokens
    own = (word for word, in_holder in zip(tokens.words, tokens.in_holder) if not in_holder)
    if not {"forward", "nn"} & set(own):
        return None
    # The first two lines may name the source and its folder, for the debug information.
    at = text.index("\n", text.index("\n") + 1) + 1
    parts = [text[:at], DECLARATION]
    for place, added in sorted(rewriter.insertions, key=lambda insertion: insertion[0]):
        parts += [text[at:place], added]
        at = place
    return "".join([*parts, text[at:]])
