"""Checking a call's arguments: Python's keywords, the keys of an object, and their number."""

from collections.abc import Container
from dataclasses import dataclass, replace

from gitmcp.api.calls import Callee, keyword_of
from gitmcp.api.resolver import Resolver
from gitmcp.api.symbols import BUILT_IN, Kind, Parameter, Passing, Signature, Symbol, unknown
from gitmcp.checking.findings import Finding, Verdict
from gitmcp.checking.suggestions import nearest
from gitmcp.checking.uses import Keyword, Step
from gitmcp.checking.verdicts import MAY_BE_ADDED, Use
from gitmcp.text.fencing import inline

_DEEPEST, _MOST_BASES = 8, 20


@dataclass(frozen=True)
class Arguments:
    """Those of one step. `path` names what they are given to."""

    resolver: Resolver
    use: Use
    path: str
    added: Container[str]

    def check_keywords(self, function: Symbol, callee: Callee) -> None:
        cited = callee.signatures[-1][1] if callee.signatures else function
        names = {p.name for s, _ in callee.signatures for p in s.parameters if s.keyword(p.name)}
        for keyword in self.use.step.keywords:
            name, path = keyword.name, f"{self.path}({keyword.name}=…)"
            use = replace(self.use, line=keyword.line, key=name)
            found = keyword_of(self.resolver, callee, name)
            if isinstance(found, Parameter):
                use.found(path, cited, found.deprecated)
            elif found and self._is_field(function, name):
                use.found(path, cited, "")
            else:
                use.missing(path, cited, found, "keyword", "" if found else nearest(name, names))

    def check_objects(self, callee: Callee) -> None:
        keywords = self.use.step.keywords
        for position in {each.position for each in keywords}:
            keys = [each for each in keywords if each.position == position]
            self.check_keys(keys, self._types_at(callee, position), str(position))

    def check_keys(self, keys: list[Keyword], types: list[Symbol], within: str = "") -> None:
        """Those of an object, which must be of one of the types."""
        resolver = self.resolver
        types = [each for each in types if each.kind not in (Kind.BUILTIN, Kind.FUNCTION)]
        for key in keys if types else ():
            use = replace(self.use, line=key.line, key=f"{within}.{key.name}")
            path = f"{self.path}({{{use.key.partition('.')[2]}}})"
            answers = [resolver.member(each, key.name) for each in types]
            if members := [each for each in answers if isinstance(each, Symbol)]:
                is_deprecated = all(each.deprecated for each in members)
                use.found(path, members[0], members[0].deprecated * is_deprecated)
                inner = [shape for each in types for shape in self._types_of(each, key.name)]
                self.check_keys(key.keys, inner, use.key)
                continue
            names = {name for each in types for name in resolver.members(each)}
            why = next((str(each) for each in answers if each and each != BUILT_IN), "")
            why = why or (MAY_BE_ADDED if key.name in self.added else "")
            why = why or ("" if names else "its type lists no keys")
            use.missing(path, types[0], why, "option", "" if why else nearest(key.name, names))

    def check_number(self, callee: Callee, *, has_names: bool) -> Callee:
        """Returns the overloads that it fits, or all if it fits none."""
        step, use = self.use.step, replace(self.use, key="()")
        fitting = [each for each in callee.signatures if not _misfit(each[0], step)]
        if callee.signatures and not callee.open and step.positional >= 0:
            signature, owner = (fitting or callee.signatures)[-1]
            finding = Finding(
                step.line, f"{self.path}(…)", Verdict.FINE, "", owner, is_of_arguments=True
            )
            if not (fitting or use.is_excused):
                message = f"In {owner.file.model.label}, it {_misfit(signature, step)}."
                finding = replace(finding, verdict=Verdict.BROKEN, message=message)
            elif has_names and len(callee.signatures) == 1 and not use.is_excused:
                reached = [each.name for each in signature.positional[: step.positional]]
                finding = replace(
                    finding, bound=(*reached, "", *(p.name for p in signature.parameters))
                )
            use.record(finding)
        return Callee(fitting or callee.signatures, callee.open)

    def _is_field(self, owner: Symbol, name: str) -> bool:
        """As with pydantic and the like, an open constructor takes the class's fields."""
        found = self.resolver.member(owner, name) if owner.kind is Kind.CLASS else ""
        return isinstance(found, Symbol) and found.kind is Kind.VALUE

    def _types_at(self, callee: Callee, position: int) -> list[Symbol]:
        found = [unknown(callee.open)] if callee.open else []
        for signature, owner in callee.signatures:
            if any(each.passing is Passing.REST for each in signature.parameters[: position + 1]):
                found.append(unknown("it takes any further arguments"))
            elif position < len(signature.parameters):
                declared = self.resolver.resolve(signature.parameters[position].type, owner)
                found.append(self.resolver.shape(declared))
        return found

    def _types_of(self, owner: Symbol, key: str, depth: int = 0) -> list[Symbol]:
        """Each side of a union may give the key another type."""
        if key in owner.members or not owner.bases or depth > _DEEPEST:
            found = self.resolver.member(owner, key)
            if isinstance(found, Symbol):
                return [self.resolver.shape(found)]
            return [] if found in ("", BUILT_IN) else [unknown(found)]
        bases = self.resolver.bases(owner)[:_MOST_BASES]
        return [each for base in bases for each in self._types_of(base, key, depth + 1)]


def _misfit(signature: Signature, step: Step) -> str:
    """Why the number of arguments is wrong."""
    positional = signature.positional
    if step.positional < 0:
        return ""
    if step.positional > len(positional) and not signature.takes(Passing.REST):
        return f"takes at most {len(positional)} by position"
    given = {each.name for each in positional[: step.positional]}
    given |= {each.name for each in step.keywords if signature.keyword(each.name)}
    lacking = (p.name for p in signature.parameters if not p.optional and p.name not in given)
    return f"requires {inline(name, 60)}" if (name := next(lacking, "")) else ""
