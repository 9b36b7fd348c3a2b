"""Adds a rule to a translation's Makefile that links its shared libraries into the program."""

import os
import re
from dataclasses import replace
from pathlib import PurePosixPath

from cu2cl.harness.linking import plan_link
from cu2cl.output.makefile import as_recipe, as_target
from cu2cl.output.plan import OBJECT_FOLDER, BuildPlan
from cu2cl.output.tree import Tree
from cu2cl.project.builds.find import MAKEFILES
from cu2cl.project.model import Kind

_PROGRAM = OBJECT_FOLDER / "whole"


def in_one_file(tree: Tree) -> Tree:
    plan = tree.plan
    if plan.support_kind is not Kind.SHARED:
        return tree
    names = list(map(PurePosixPath, MAKEFILES))
    makefile = next((name for name in names if name in tree.files), names[-1])
    text = os.fsdecode(tree.files.get(makefile, b""))
    goals = (replace(g, file=_PROGRAM) if g.kind is Kind.PROGRAM else g for g in plan.goals)
    return replace(
        tree,
        files=tree.files | {makefile: os.fsencode(text + _rule(plan, text))},
        plan=replace(plan, goals=tuple(goals)),
    )


def _rule(plan: BuildPlan, makefile: str) -> str:
    objects = {goal.target.name: _objects(goal.file, makefile) for goal in plan.goals}
    variables = {word for words in objects.values() for word in words}
    link = plan_link([g.target for g in plan.goals], lambda t: objects[t.name], f"{_PROGRAM}.")
    *steps, words = (
        " ".join(word if word in variables else as_recipe([word]) for word in command)
        for command in (*link.steps, link.words)
    )
    last = f"$(CXX) $(CXXFLAGS) $(LDFLAGS) {words} $(SUPPORT_OBJECTS) $(LIBS) $(LDLIBS) -o $@"
    return "\n\t".join([f"\n{_PROGRAM}: {as_target(plan.programs[0])}", *steps, last]) + "\n"


def _objects(file: PurePosixPath, makefile: str) -> list[str]:
    """The variable that lists a target's objects. An existing output may have more targets."""
    return re.findall(rf"(?m)^{re.escape(as_target(file))}: (\$\(\w+\))", makefile)[:1]
