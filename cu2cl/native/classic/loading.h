// SPDX-License-Identifier: 0BSD
// Reads a .cl file when the program starts, doing what the embed tool does when one is built.
#define CU2CL_LOAD(source) cu2cl_embed::loaded(source)

namespace cu2cl_embed {

static string nameOf(const string &path) { return path.substr(path.rfind('/') + 1); }

// With its last slash; empty for a bare name.
static string folderOf(const string &path) { return path.substr(0, path.rfind('/') + 1); }

// A copy in the working folder comes first, unless another source's file has the same name.
static string findIn(const string &root, const string &path) {
    int namesakes = 0;
    for (const char *const *other = cu2cl_kernel_files; *other; ++other) {
        namesakes += nameOf(*other) == nameOf(path);
    }
    string copy = namesakes == 1 ? located(root + nameOf(path)) : "";
    return copy.empty() ? located(root + path) : copy;
}

static cu2cl_detail::Source loaded(const cu2cl_detail::Source &source) {
    string root = "./", path = findIn(root, source.path);
    if (path.empty()) path = findIn(root = folderOf(realPath("/proc/self/exe")), source.path);
    if (path.empty()) {
        std::fprintf(stderr, "cu2cl: %s is neither in the working folder nor beside the program\n",
                     source.path);
        std::exit(1);
    }
    std::vector<Macro> macros;
    for (const char *const *flag = cu2cl_kernel_macros; *flag; ++flag) {
        macros.push_back(parseMacro((*flag)[1] == 'D', *flag + 2));
    }
    Inliner inliner(root);
    inliner.folders.push_back(root + folderOf(source.path));
    for (const char *const *folder = cu2cl_kernel_folders; *folder; ++folder) {
        inliner.folders.push_back(**folder == '/' ? *folder : root + *folder);
    }
    inliner.out = definitions(macros);
    inliner.add(path, true);
    return {source.path, strdup(inliner.out.c_str()), source.fastMath};
}

}  // namespace cu2cl_embed
