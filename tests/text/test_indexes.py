"""The quick ways to search give what the plain ones do."""

from random import Random

from cu2cl.text.source import Span
from cu2cl.text.spans import SpanIndex
from cu2cl.text.tokens import scan, words
from cu2cl.tree.graphs import cycles, reachable


def test_an_index_finds_the_spans_that_a_search_of_all_does():
    random = Random(1)

    def span():
        start = random.randrange(30)
        return Span(random.randrange(2), start, start + random.choice([0, 1, 2, 5, 20]))

    spans = [span() for _ in range(60)]
    index = SpanIndex((each, number) for number, each in enumerate(spans))
    for asked in (span() for _ in range(300)):
        assert index.holding(asked) == [n for n, each in enumerate(spans) if each.holds(asked)]
        assert index.overlapping(asked) == [
            number
            for number, each in enumerate(spans)
            if each.file == asked.file and each.start < asked.end and asked.start < each.end
        ]


def test_cycles_are_the_keys_that_reach_each_other():
    random = Random(2)
    for _ in range(200):
        edges = {key: random.sample(range(9), random.randrange(3)) for key in range(8)}
        reach = {key: reachable(edges, edges[key]) for key in edges}
        groups = (tuple(k for k in edges if k in reach[key] and key in reach[k]) for key in edges)
        assert cycles(edges) == [list(group) for group in dict.fromkeys(groups) if group]


def test_words_are_the_scanned_tokens_that_are_words():
    text = '\xef\xbb\xbfa R"x(b)")x" u8"c" 1e+f /* d */ e // f \\\n g\n L\'h\' i \\\n'
    assert words(text) == [token.text for token in scan(text) if token.is_word] == ["a", "e", "i"]
    assert [token.text for token in scan("i \\\n")] == ["i"]
