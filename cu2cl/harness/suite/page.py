"""The HTML report: one page that needs no other file."""

from importlib import resources

import jinja2

from cu2cl import __version__
from cu2cl.harness.suite.markup import legal
from cu2cl.harness.suite.model import rank
from cu2cl.harness.suite.summary import STAGES, Summary, facts


def html_report(summary: Summary) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    page = environment.from_string(template).render(
        summary=summary, version=__version__, stages=STAGES, facts=facts, rank=rank
    )
    return legal(page) + "\n"
