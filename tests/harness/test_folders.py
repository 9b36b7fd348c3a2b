"""A program may do what it likes with files and folders, and the user's stay as they were."""

import os

from cu2cl import Verdict

SOURCE = """
    #include <cassert>
    #include <dirent.h>
    #include <fcntl.h>
    #include <filesystem>
    #include <fstream>
    #include <sys/stat.h>
    #include <unistd.h>
    namespace fs = std::filesystem;
    __global__ void set(int *x) { *x = 3; }
    int main() {
        int *x = upload<int>({0});
        set<<<1, 1>>>(x);
        assert(rmdir("old") != 0 && errno == ENOTEMPTY && rename("old", "older") != 0);
        std::ofstream("old/inner/new.txt") << "new";
        assert(fs::remove_all("old") == 5 && !fs::exists("old/a.txt") && rmdir("empty") == 0);
        assert(fs::create_directories("old/a/b") && !fs::exists("old/inner"));
        assert(truncate("log.txt", 2) == 0 && fs::file_size("log.txt") == 2);
        fs::permissions("keep.txt", fs::perms::owner_all);
        fs::permissions(".", fs::perms::all);
        fs::create_symlink(fs::absolute("keep.txt"), "latest");
        std::ofstream("latest", std::ios::app) << " more";
        assert(fs::file_size("keep.txt") == 9 && link("keep.txt", "hard") == 0);
        assert(unlink("alias") == 0 && fs::exists("keep.txt"));
        char name[] = "tmpXXXXXX";
        assert(close(mkstemp(name)) == 0 && fs::exists(name));
        int here = open(".", O_RDONLY | O_DIRECTORY);
        assert(mkdirat(here, "run", 0777) == 0 && renameat(here, "log.txt", here, "run/log") == 0);
        assert(close(openat(here, "at.txt", O_WRONLY | O_CREAT, 0666)) == 0);
        assert(chdir("run") == 0);
        std::ofstream("z.txt") << fetch(x) + 0;
        std::ofstream("../up.txt") << "up";
        int entries = 0;
        for (DIR *folder = opendir("."); readdir(folder);) entries++;
        assert(entries == 4 && chdir("..") == 0 && rename("run", "done") == 0);
    }"""


def contents(folder):
    paths = [folder, *folder.rglob("*")]
    return {p: (os.lstat(p).st_mode, p.is_file() and p.read_bytes()) for p in paths}


def test_the_folder_is_left_alone_and_new_folders_are_compared(program):
    folder = program.write(SOURCE).folder / "data"
    for name in ("old/inner", "empty"):
        (folder / name).mkdir(parents=True)
    for name in ("old/a.txt", "old/inner/b.txt", "log.txt", "keep.txt"):
        (folder / name).write_text("text")
    (folder / "alias").symlink_to("keep.txt")
    before = contents(folder)
    result = program.verify(cwd=folder)
    assert (result.verdict, result.exit_status) == (Verdict.MATCH, 0), result
    assert contents(folder) == before
    result = program.verify(cwd=folder, translated=program.edit("main.cpp", "+ 0", "+ 1"))
    assert result.reason == "line 1 of the file done/z.txt differs"
