"""Both builds, and the programs that `verify` runs, link as the original did."""

from dataclasses import replace
from pathlib import PurePosixPath

import pytest

from cu2cl.harness.reference.cpu import build_cpu
from cu2cl.harness.running.translated import UnobservableError, build_translated
from cu2cl.output.tree import assemble
from cu2cl.output.write import write_tree
from cu2cl.project.model import Flags, Kind, Language, Project, Target, Unit
from cu2cl.translation import Module, TranslatedFile, TranslatedUnit, Translation

SHOWN = '__attribute__((visibility("default")))'
SOURCES = {
    "main.cpp": """
        extern "C" int printf(const char *, ...), seed(), chosen(), mine(), ping(int);
        int last, registered, weak();
        extern "C" int __wrap_seed() { return 7; }
        int main() {
            printf("%d %d %d %d %d %d %d", last, weak(), seed(), registered, chosen(), mine(), ping(1));
        }
    """,  # noqa: E501
    "early.cpp": "extern int last; static int x = last = 1; [[gnu::weak]] int weak() { return 1; }",
    "late.cpp": "extern int last; static int x = last = 2; [[gnu::weak]] int weak() { return 2; }",
    "mine.cpp": 'extern "C" int mine() { return 5; }',
    "default.cpp": 'extern "C" int mine() { return 0; }',
    "unnamed.cpp": "extern int registered; static int x = registered = 3;",
    "first.cpp": 'extern "C" int chosen() { return 4; }',
    "second.cpp": 'extern "C" int chosen() { return 0; }',
    "ping.cpp": 'int pong(); extern "C" int ping(int) { return pong(); }',
    "pong.cpp": "int end(); int pong() { return end(); }",
    "end.cpp": "int end() { return 6; }",
    "user.cpp": """
        extern "C" int printf(const char *, ...);
        int a(), b(), asks(), early = a();
        int answer() { return 9; }
        int main() { printf("%d %d %d", early, b(), asks()); }
    """,
    "a.cpp": f"""
        volatile int one = 1; static int ready = one;
        inline int helper() {{ return ready; }}
        int (*pointer)() = helper;
        {SHOWN} int a() {{ return pointer(); }}
    """,
    "b.cpp": f"inline int helper() {{ return 2; }} int (*pointer)() = helper;\n"
    f"{SHOWN} int b() {{ return pointer(); }}",
    "c.cpp": "int answer() { return 0; } int asks() { return answer(); }",
    "wraps.cpp": 'extern "C" void *__real_malloc(unsigned long);\n'
    'extern "C" void *__wrap_malloc(unsigned long n) { return __real_malloc(n); }\nint main() {}',
}
HIDDEN = Flags(host_options=("-fvisibility=hidden",))


def units(made, *names, flags=None):
    return tuple(Unit(made.root / f"{name}.cpp", Language.CXX, flags or Flags()) for name in names)


def with_archives(made):
    members = {"all": ["unnamed"], "second": ["second"], "first": ["first", "default"]}
    members |= {"ping": ["ping", "end"], "pong": ["pong"]}
    archives = [Target(f"lib{n}.a", units(made, *m), kind=Kind.STATIC) for n, m in members.items()]
    tuned = units(made, "early", flags=Flags(host_options=("-ffast-math",)))
    own = (*units(made, "main"), *tuned, *units(made, "late", "mine"))
    line = ["-Wl,--wrap=seed", "-rdynamic", "-Wl,-rpath,/my libs/$x", "-Wl,-u,chosen"]
    line += ["-Wl,--whole-archive", "liball.a", "-Wl,--no-whole-archive"]
    line += ["libfirst.a", "libsecond.a", "libping.a", "libpong.a", "libping.a"]
    flags = tuple(word for word in line if word.startswith("-"))
    program = Target("app", own, flags, libraries=tuple(archives), link_order=tuple(line))
    return Project((*archives, program)), "2 1 7 3 4 5 6"


def with_shared_libraries(made):
    shared = [
        Target(f"lib{name}.so", units(made, name, flags=flags), kind=Kind.SHARED)
        for name, flags in {"a": HIDDEN, "b": HIDDEN, "c": None}.items()
    ]
    return Project((*shared, Target("app", units(made, "user"), libraries=tuple(shared)))), "1 2 9"


def tree_of(made, project, with_kernels=()):
    names = {unit: PurePosixPath(unit.path.name) for unit in project.units}
    files = (TranslatedFile(n, n, SOURCES[str(n)].encode()) for n in names.values())
    module = Module(PurePosixPath("k.cl"), "kernels", (), ())
    translated = (
        TranslatedUnit(u, n, module if n.stem in with_kernels else None) for u, n in names.items()
    )
    return assemble(project, Translation(made.root, (*files,), (*translated,), frozenset(), ()))


def output_of(cuda, *command):
    result = cuda.execute(command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "build",
    [
        "make -C out && mv out built",
        "cmake -S out -B built && make -C built",
        "cmake -S out -B built -GNinja && ninja -C built",
    ],
    ids=["make", "cmake", "ninja"],
)
def test_the_builds_keep_the_order_of_objects_libraries_and_flags(cuda, made, build):
    project, expected = with_archives(made)
    write_tree(tree_of(made, project), made.out)
    output_of(cuda, "sh", "-c", build)
    assert output_of(cuda, cuda.folder / "built/app") == expected
    assert b"/my libs/$x\0" in (cuda.folder / "built/app").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("example", [with_archives, with_shared_libraries])
def test_verify_links_both_versions_as_the_original(cuda, made, example):
    project, expected = example(made)
    cuda.write({f"in/{name}": text for name, text in SOURCES.items()})
    assert output_of(cuda, build_translated(tree_of(made, project), 2, cuda.folder)) == expected
    assert output_of(cuda, build_cpu(project, 2).program) == expected


def test_a_clash_with_the_probe_is_no_fault_of_the_translation(cuda, made):
    project = Project((Target("app", units(made, "wraps"), ("-Wl,--wrap=malloc",)),))
    with pytest.raises(UnobservableError, match=r"multiple definition of .__wrap_malloc"):
        build_translated(tree_of(made, project), 2, cuda.folder)


def test_a_long_chain_of_libraries_gives_a_flat_plan(made):
    chain = []
    for number in range(14):
        needs = tuple(replace(each, libraries=()) for each in chain)
        chain.append(Target(f"lib{number}.so", units(made, "a"), (), Kind.SHARED, needs))
    last = tree_of(made, Project(tuple(chain))).plan.goals[-1]
    assert [library.libraries for library in last.libraries] == [()] * 13


def test_the_cmake_project_is_named_after_the_program_with_kernels(made):
    programs = {"setup": "wraps", "solver": "main", "tool": "user"}
    project = Project(tuple(Target(name, units(made, own)) for name, own in programs.items()))
    lists = tree_of(made, project, ["main"]).files[PurePosixPath("CMakeLists.txt")]
    assert b"\nproject(solver " in lists
