"""Makes up arguments for a template, from its parameters' types and from how it uses each name."""

import random
import re

WORDS = ["alpha", "Beta two", "/srv/www", "10.0.0.1", "on", "café", "a,b"]
NAME = r"[a-z_]\w*"
DEEPEST = 6


def without_classes(template: str) -> str:
    """An agent has no class's variables and no type aliases. `$ntp::servers` becomes the parameter
    `$ntp__servers`, `$::fqdn` becomes `$fqdn`, and an alias becomes `NotUndef`."""

    def adapt(tag: re.Match[str]) -> str:
        code = re.sub(r"(\$\{?)::", r"\1", tag[0])
        code = re.sub(r"\$\{?\w+(::\w+)+", lambda name: name[0].replace("::", "__"), code)
        return re.sub(r"\b[A-Z]\w*(::[A-Z]\w*)+", "NotUndef", code)

    return re.sub(r"<%(?![%#]).*?%>", adapt, template, flags=re.S)


def split_at_commas(text: str) -> list[str]:
    parts, depth = [""], 0
    for piece in re.findall(r"'[^']*'|.", text, re.S):
        depth += (piece in "[{(") - (piece in "]})")
        if piece == "," and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts if part.strip()]


class Arguments:
    def __init__(self, template: str, seed: str) -> None:
        self.chance = random.Random(seed)
        code = "\n".join(re.findall(r"<%(?![%#])[-=]?(.*?)-?%>", template, re.S))
        self.code = re.sub(r"(?m)^\s*#.*", "", re.sub(r"\$\{(?=[a-z_])", "${$", code))
        # Some sets leave out little, so that inner branches are reached, and some leave out much.
        self.sparseness = self.chance.choice([0, 0.1, 0.3, 0.6])

    def all(self) -> dict[str, object]:
        if listed := re.match(r"\s*\|(.*?)\|", self.code, re.S):
            return self.declared(re.sub(r"\s#.*", "", listed[1]))
        # A name is the template's own if it is assigned to, or first comes as a lambda's parameter.
        is_argument: dict[str, bool] = {}
        for piece in self.finds(rf"\|\s*[\w ]*\$[^|]*\|\s*\{{|\${NAME}\b(?!::)"):
            for name in re.findall(rf"\$({NAME})", piece):
                is_argument.setdefault(name, piece.startswith("$"))
        names = {name for name in is_argument if is_argument[name]}
        names -= set(self.finds(r"\$(\w+)\s*=(?![=~>])"))
        return {name: self.used_as(rf"\${name}\b") for name in sorted(names - {"facts"})}

    def declared(self, parameters: str) -> dict[str, object]:
        given = {}
        for parameter in split_at_commas(parameters):
            parts = re.match(r"(.*?)\$(\w+)\s*(=)?", parameter, re.S)
            if parts and (not parts[3] or self.chance.random() >= self.sparseness):
                given[parts[2]] = self.of_type(parts[1].strip(), rf"\${parts[2]}\b")
        return given

    def of_type(self, kind: str, use: str) -> object:
        name, _, rest = kind.partition("[")
        inner, pick = split_at_commas(rest[:-1]), self.chance.choice
        match name, inner:
            case "Optional", [wrapped]:
                return (
                    None if self.chance.random() < self.sparseness else self.of_type(wrapped, use)
                )
            case "Variant", [_, *_]:
                return self.of_type(pick(inner), use)
            case "Enum", [_, *_]:
                return pick(inner).strip("'\"")
            case "Array", _:
                item = inner[0] if inner else "NotUndef"
                return [self.of_type(item, self.items(use)) for _ in range(pick([1, 2, 3]))]
            case "Hash", [_, values, *_]:
                return {key: self.of_type(values, self.values(use)) for key in ("b", "a")}
            case "Hash", _:
                return self.hash(use, 1)
            case "Struct", [members]:
                pairs = [member.split("=>", 1) for member in split_at_commas(members[1:-1])]
                return {
                    re.findall(r"\w+", key)[-1]: self.of_type(value.strip(), "(?!)")
                    for key, value in pairs
                }
            case "Sensitive", _:
                return {"__ptype": "Sensitive", "__pvalue": "hunter2"}
            case "Integer", [least, *_] if least.isdigit():
                return int(least) + pick([0, 1])
            case "String", _:
                return pick(self.literals(use) or WORDS)
        plain = {"Integer": [1, 8080], "Float": [0.5, 2.0], "Numeric": [3, 1.25], "Undef": [None]}
        plain["Boolean"] = [True, False]
        return pick(plain[name]) if name in plain else self.used_as(use, may_lack=not name)

    def finds(self, pattern: str) -> list[str]:
        return re.findall(pattern, self.code)

    def literals(self, use: str) -> list[str]:
        found = self.finds(rf"(?:{use})\s*[=!]=\s*['\"]([^'\"]+)")
        return [*found, "other"] if found else []

    def items(self, use: str) -> str:
        """A pattern for the lambda's parameter that each of its items is given to."""
        names = self.finds(rf"(?:{use})[\w.()]*\s*\|[^|]*\$(\w+)\s*\|")
        return "|".join(rf"\${name}\b" for name in names) or "(?!)"

    def values(self, use: str) -> str:
        """A pattern for the places where the template names any value of a hash."""
        indexed = rf"(?:{use})\[\$\w+\]"
        return indexed if self.finds(indexed) else self.items(use)

    def hash(self, use: str, depth: int) -> dict[str, object]:
        keys = sorted(set(self.finds(rf"(?:{use})\[['\"]([\w-]+)['\"]\]")))
        if not keys:
            return {key: self.used_as(self.values(use), depth, False) for key in ("b", "a")}
        return {key: self.used_as(rf"(?:{use})\[['\"]{key}['\"]\]", depth) for key in keys}

    def used_as(self, use: str, depth: int = 0, may_lack: bool = True) -> object:
        """`use` is a pattern for the places where the template names the value."""
        pick = self.chance.choice
        aliases = self.finds(rf"\$(\w+)\s*=\s*(?:{use})\s*\n")
        use = "|".join([use, *(rf"\${name}\b" for name in aliases)])

        def has(before: str, after: str) -> bool:
            return bool(self.finds(rf"{before}(?:{use}){after}"))

        is_tested = has(r"(?:if|unless|and) +!?", r"\s*(?:\{|and|or)") or has("", r" *.. *[Uu]ndef")
        if may_lack and is_tested and self.chance.random() < self.sparseness:
            return None
        if depth >= DEEPEST:
            return pick(WORDS)
        if has(r"bool2\w+\(", ""):
            return pick([True, False])
        if has(r"versioncmp\(", ""):
            return pick(["2.2", "2.4.10", "5.7", "12"])
        if has("", r"(?:\[['\"$]|\.keys|\.convert_to\(Array|\.\w+\s*\|[^|,]*,)") or has(
            r"keys\(", ""
        ):
            return self.hash(use, depth + 1)
        if has("", r"(?:\)?\.(?:each|map|join|sort|filter|flatten|member)|\[\d)") or has(
            r"(?:Array\(|(?<!\.)(?:join|member)\(|sort\(| in )", r"[^\[]"
        ):
            item = self.items(use)
            return [self.used_as(item, depth + 1, False) for _ in range(pick([1, 2, 3]))]
        if has("", r"\s*[-+*<>]=? "):
            return pick([0, 3, 70000])
        if literals := self.literals(use):
            return pick(literals)
        if has("", r"(?:\.|\s*=~\s*/)") or has(r"\w\(", ""):
            return pick(WORDS)
        return pick([*WORDS, True, 42, 1.5])
