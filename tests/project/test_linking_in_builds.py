"""What a build links, and in which order."""

import pytest

from cu2cl.diagnostics import InputError

SOURCES = {"app/main.cu": "int main() {}\n", **{f"app/{name}.c": "" for name in "abc"}}


@pytest.fixture
def linked(read):
    """Reads a Makefile whose one rule has these commands, after compiling a.c, b.c and c.c."""

    def linked_(*commands, files=None, **choice):
        recipe = "".join(f"\t{command}\n" for command in ("cc -c a.c b.c c.c", *commands))
        return read({**SOURCES, **(files or {}), "app/Makefile": f"all:\n{recipe}"}, **choice)

    return linked_


def test_libraries_and_flags_keep_their_order(linked, cuda):
    link = "nvcc main.cu -Lv -lfast libx.a -lz -Xlinker --wrap,seed,--as-needed,--odd -u f -o app"
    project = linked("ar r libx.a a.o", link, files={"app/v/libfast.so": ""})
    vendor = cuda.folder / "app/v"
    assert project.programs[0].link_words == (
        *(f"-L{vendor}", f"-Wl,-rpath,{vendor}", "-lfast", "libx.a", "-lz"),
        *("-Wl,-u,f", "-Wl,--wrap,seed"),
    )
    [warning] = project.diagnostics
    assert "passes -Wl,--odd" in warning.message


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["ld -r a.o b.o -o both.o", "nvcc main.cu both.o -o app"], ["main.cu", "a.c", "b.c"]),
        (["c++ -r a.o b.o -o both.o", "nvcc main.cu both.o -o app"], ["main.cu", "a.c", "b.c"]),
        (["nvcc -lib main.cu a.o -o l.a", "c++ l.a -o app"], ["main.cu", "l.a"]),
        (["nvcc main.cu -o full", "strip full -o app"], ["main.cu"]),
        (
            [
                "ar r x.a a.o; ar r y.a b.o; nvcc -c main.cu",
                "c++ main.o -Wl,--push-state,--whole-archive x.a -Wl,--pop-state y.a -o app",
            ],
            ["main.cu", "a.c", "y.a"],
        ),
    ],
)
def test_what_a_program_consists_of(linked, outline, commands, expected):
    assert outline(linked(*commands))["app"] == expected


def test_a_member_of_an_archive_is_replaced(linked, outline):
    project = linked("ar r l.a a.o b.o", "cp c.o a.o", "ar r l.a a.o")
    assert outline(project) == {"l.a": ["b.c", "c.c"]}


def test_a_chain_of_shared_libraries_names_each_once(linked):
    names = [f"lib{number}.so" for number in range(20)]
    chain = [f"cc -shared a.o {' '.join(names[:n])} -o {name}" for n, name in enumerate(names)]
    project = linked(*chain, "nvcc main.cu lib19.so -o app")
    assert sorted(project.programs[0].link_words) == sorted(names)


@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("echo > d.o; nvcc main.cu d.o -o odd", "links d.o"),
        ("nvcc main.cu s.S -o odd", "needs s.S"),
    ],
)
def test_a_target_that_cannot_be_followed_stops_only_itself(linked, outline, command, why):
    commands, files = (command, "nvcc main.cu -o app"), {"app/s.S": ""}
    with pytest.raises(InputError, match=f"E110.*{why}"):
        linked(*commands, files=files)
    assert outline(linked(*commands, files=files, target="app")) == {"app": ["main.cu"]}
