"""What could not be translated, and how to tell the user.

Each kernel stands or falls alone: a failure takes down only the callers of what failed.
"""

from collections.abc import Iterator
from dataclasses import replace

from cu2cl.device.context import Context
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.text.source import Span
from cu2cl.tree.nodes import UntranslatableError
from cu2cl.tree.program import Function, Item, Remark, Role


class Failures:
    def __init__(self, context: Context, by_function: dict[str, UntranslatableError]) -> None:
        self._program = context.program
        self._by_function = by_function
        self._callers: dict[str, list[Function]] = {}
        for instance in context.instances.values():
            for key in instance.callees():
                callee = context.instances[key].function
                self._callers.setdefault(callee.key, []).append(instance.function)
        for key, failure in list(by_function.items()):
            for caller in self._callers.get(key, ()):
                self.add(caller, failure)

    def __contains__(self, function: Function) -> bool:
        return function.key in self._by_function

    def add(self, function: Function, failure: UntranslatableError) -> None:
        if function not in self:
            self._by_function[function.key] = failure
            for caller in self._callers.get(function.key, ()):
                self.add(caller, failure)

    def of(self, function: Function) -> Diagnostic:
        return self._diagnose(self._by_function[function.key], function.item.span)

    def _diagnose(self, failure: UntranslatableError, fallback: Span) -> Diagnostic:
        remark = Remark(failure.code, failure.message, failure.span or fallback)
        return self._program.diagnose(remark)

    def by_item(self) -> Iterator[tuple[Item, Diagnostic]]:
        """Why each function that is missing from the .cl files is missing."""
        items, functions = self._program.items, self._program.functions.values()
        own = [function for function in functions if not function.is_part]
        failures = {f.item: self._by_function[f.key] for f in own if f in self}
        failures |= {item: item.failure for item in items if item.key and item.failure}
        fatal = {failure for item, failure in failures.items() if item.role is Role.KERNEL}
        used = {function.item for function in functions}
        for item in items:
            failure = failures.get(item)
            is_device_only = item.body is not None and item.role is not Role.BOTH
            if failure in fatal and failure:
                yield item, self._diagnose(failure, item.span)
            elif failure and is_device_only:
                finding = self._diagnose(failure, item.span)
                yield item, replace(finding, code=Code.UNUSED_NOT_TRANSLATED)
            elif item.is_template and is_device_only and item not in used:
                message = f"the template '{item.name}' is never used"
                yield item, self._program.diagnose(Remark(Code.NO_INSTANCE, message, item.span))

    def diagnostics(self) -> list[Diagnostic]:
        found = [finding for _, finding in self.by_item()]
        found += [self.of(f) for f in self._program.functions.values() if f.is_kernel and f in self]
        for item in self._program.items:
            if item.failure and item.has_device_variable:
                found.append(self._diagnose(item.failure, item.span))
        return list(dict.fromkeys(found))


def short_place(finding: Diagnostic) -> str:
    """File and line, without the folder: the output holds no paths of the machine that made it."""
    assert finding.location is not None
    return f"{finding.location.path.name}:{finding.location.line}"
