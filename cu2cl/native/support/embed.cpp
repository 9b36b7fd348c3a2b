// SPDX-License-Identifier: 0BSD
// A build tool, not part of the library. It turns a .cl file and all that it includes into C++.
//
//   embed OUTPUT.cpp SYMBOL INPUT.cl [--root DIR] [--fast-math] [--fixed FILE] [-- FLAGS...]
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

using std::string;

namespace {

// One -D or -U.
struct Macro {
    string name, parameters, value;
    bool defined;
};

struct Options {
    string output, symbol, input, root = ".", fixed;
    bool fastMath = false;
    std::vector<Macro> macros;
};

[[noreturn]] void fail(const string &message, int status = 1) {
    std::fprintf(stderr, "embed: %s\n", message.c_str());
    std::exit(status);
}

bool startsWith(const string &text, const string &start) { return text.rfind(start, 0) == 0; }

// ---- Files ----

// Empty if there is no such file.
string realPath(const string &path) {
    char *resolved = realpath(path.c_str(), nullptr);
    string result = resolved ? resolved : "";
    std::free(resolved);
    return result;
}

// The same, but a link keeps its own name, since what it includes lies beside the link.
string located(const string &path) {
    size_t name = path.rfind('/') + 1;
    if (realPath(path).empty()) return "";
    return realPath(name ? path.substr(0, name) : ".") + "/" + path.substr(name);
}

// The text with plain line ends, a final one, and no byte order mark.
string readText(const string &path) {
    std::FILE *file = std::fopen(path.c_str(), "rb");
    if (!file) fail("cannot read " + path);
    string text;
    for (int byte, previous = 0; (byte = std::getc(file)) != EOF; previous = byte) {
        if (byte == '\n' && previous == '\r') continue;
        text += byte == '\r' ? '\n' : byte == 0 ? ' ' : char(byte);
    }
    if (std::ferror(file)) fail("cannot read " + path);
    std::fclose(file);
    if (startsWith(text, "\xef\xbb\xbf")) text.erase(0, 3);
    if (text.empty() || text.back() != '\n') text += '\n';
    if (("\n" + text).find("\n<<<<<<< ") != string::npos) fail(path + " has a merge conflict");
    return text;
}

// A string literal for C++ or OpenCL C.
string quoted(const string &text) {
    string out = "\"";
    for (unsigned char byte : text) {
        if (byte == '\n') {
            out += "\\n";
        } else if (byte == '"' || byte == '\\' || (byte == '?' && out.back() == '?')) {
            out += {'\\', char(byte)};
        } else if (byte < ' ' || byte > '~') {
            out += {'\\', char('0' + byte / 64), char('0' + byte / 8 % 8), char('0' + byte % 8)};
        } else {
            out += char(byte);
        }
    }
    return out + '"';
}

// ---- Reading source as the preprocessor does ----

// A logical line: it runs on past a backslash or an open comment.
struct Line {
    string text;  // as written
    string code;  // joined up, with a space for each comment
    int count;    // of physical lines
};

class LineReader {
public:
    explicit LineReader(string text) : text_(std::move(text)) {}

    bool read(Line &line) {
        size_t start = at_;
        line = {"", "", 0};
        if (start >= text_.size()) return false;
        for (char letter; (letter = take()) != '\n';) {
            if (letter == '/' && (peek() == '/' || peek() == '*')) {
                skipComment();
                line.code += ' ';
            } else {
                line.code += letter;
                if (letter == '"' || letter == '\'') copyLiteral(letter, line.code);
            }
        }
        line.text = text_.substr(start, at_ - start);
        for (char letter : line.text) line.count += letter == '\n';
        return true;
    }

private:
    char peek() {
        while (at_ < text_.size() && text_[at_] == '\\') {
            size_t next = text_.find_first_not_of(" \t", at_ + 1);
            if (text_[next] != '\n') break;
            at_ = next + 1;
        }
        return at_ < text_.size() ? text_[at_] : '\n';
    }

    char take() {
        char letter = peek();
        if (at_ < text_.size()) ++at_;
        return letter;
    }

    void skipComment() {
        if (take() == '/') {
            while (peek() != '\n') take();
            return;
        }
        while (at_ < text_.size() && !(take() == '*' && peek() == '/')) continue;
        take();
    }

    void copyLiteral(char quote, string &code) {
        while (peek() != '\n') {
            code += take();
            if (code.back() == quote) return;
            if (code.back() == '\\' && peek() != '\n') code += take();
        }
    }

    string text_;
    size_t at_ = 0;
};

struct Directive {
    string name, rest;
};

// The name is empty if the line is not a directive.
Directive directiveOf(const string &code) {
    const char *blanks = " \t\f\v";
    size_t hash = code.find_first_not_of(blanks);
    if (hash == code.npos || code[hash] != '#') return {};
    size_t name = code.find_first_not_of(blanks, hash + 1);
    if (name == code.npos) return {};
    size_t end = code.find_first_not_of("abcdefghijklmnopqrstuvwxyz", name);
    size_t rest = code.find_first_not_of(blanks, end);
    if (rest == code.npos) return {code.substr(name, end - name), ""};
    return {code.substr(name, end - name),
            code.substr(rest, code.find_last_not_of(blanks) + 1 - rest)};
}

// ---- Inlining includes ----

// Conditions are left to the OpenCL compiler, so a file is inlined wherever it might be included.
class Inliner {
public:
    explicit Inliner(const string &root) : root_(realPath(root)) {
        if (root_.empty()) fail("cannot find the folder " + root);
    }

    string shownName(const string &path) const {
        return startsWith(path, root_ + "/") ? path.substr(root_.size() + 1)
                                             : path.substr(path.rfind('/') + 1);
    }

    // `certain` says that no condition stands between the main file and this inclusion.
    void add(const string &path, bool certain) {
        File &file = load(path);
        if (file.isSettled || file.open >= (file.guard.empty() && !file.once ? 2 : 1)) {
            if (file.guard.empty() && !file.once) {
                out += "#error " + quoted(shownName(path) + " includes itself too deeply") + "\n";
            }
            return;
        }
        if (file.once) out += "#ifndef " + file.onceMacro + "\n#define " + file.onceMacro + "\n";
        file.isSettled = certain && (file.once || !file.guard.empty());
        ++file.open;
        addLines(file, certain);
        --file.open;
        if (file.once) out += "#endif\n";
    }

    string out;
    std::vector<string> folders;  // searched after the includer's and the root

private:
    struct File {
        string path, guard, onceMacro;
        std::vector<Line> lines;
        bool once = false;
        bool isSettled = false;  // it has surely been included, so that another copy would be empty
        int open = 0;
    };

    // The macro of an #ifndef and #define that enclose the whole file, or nothing.
    static string guardOf(const std::vector<Line> &lines) {
        string guard;
        int depth = 0, seen = 0;
        for (const Line &line : lines) {
            if (line.code.find_first_not_of(" \t\f\v") == string::npos) continue;
            auto [name, rest] = directiveOf(line.code);
            if (++seen == 1) guard = name == "ifndef" ? rest : "";
            if (seen == 2 && (name != "define" || !startsWith(rest + " ", guard + " "))) return "";
            if (seen > 1 && (depth == 0 || (depth == 1 && startsWith(name, "el")))) return "";
            depth += startsWith(name, "if") - (name == "endif");
        }
        return guard;
    }

    File &load(const string &path) {
        for (File *file : files_) {
            if (realPath(file->path) == realPath(path)) return *file;
        }
        File &file = *files_.emplace_back(new File);
        file.path = path;
        file.onceMacro = "CU2CL_ONCE_" + std::to_string(files_.size());
        LineReader reader(readText(path));
        for (Line line; reader.read(line);) {
            auto [name, rest] = directiveOf(line.code);
            file.once |= name == "pragma" && rest == "once";
            file.lines.push_back(line);
        }
        file.guard = guardOf(file.lines);
        return file;
    }

    void addLines(const File &file, bool certain) {
        int number = 1, depth = file.guard.empty() ? 0 : -1;
        auto renumber = [&] {
            out += "#line " + std::to_string(number) + " " + quoted(shownName(file.path)) + "\n";
        };
        renumber();
        for (const Line &line : file.lines) {
            auto [name, rest] = directiveOf(line.code);
            number += line.count;
            depth += startsWith(name, "if") - (name == "endif");
            if (name == "include" && startsWith(rest, "\"")) {
                include(file, rest.substr(1, rest.find('"', 1) - 1), certain && depth == 0);
                renumber();
            } else if (name == "pragma" && rest == "once") {
                out.append(line.count, '\n');
            } else {
                out += line.text;
                if (name == "undef") unsettle(rest);
                // The compiler does not see a #line in an arm that it skips.
                if (startsWith(name, "el") || name == "endif") renumber();
            }
        }
    }

    void include(const File &from, const string &name, bool certain) {
        string path = located(from.path.substr(0, from.path.rfind('/') + 1) + name);
        if (path.empty()) path = located(startsWith(name, "/") ? name : root_ + "/" + name);
        for (const string &folder : folders) {
            if (path.empty()) path = located(folder + "/" + name);
        }
        if (path.empty()) {
            out += "#error " + quoted("cannot find the included file " + name) + "\n";
        } else {
            add(path, certain);
        }
    }

    void unsettle(const string &macro) {
        for (File *file : files_) {
            if (file->guard == macro && !file->once) file->isSettled = false;
        }
    }

    string root_;
    std::vector<File *> files_;  // kept until the tool exits
};

// ---- Macros ----

Macro parseMacro(bool defined, const string &text) {
    size_t equals = text.find('=');
    string head = text.substr(0, equals);
    size_t open = head.find('(');
    return {head.substr(0, open), open == head.npos ? "" : head.substr(open),
            equals == text.npos ? "1" : text.substr(equals + 1), defined};
}

string definitions(const std::vector<Macro> &macros) {
    string out;
    for (const Macro &macro : macros) {
        out += "#undef " + macro.name + "\n";
        if (macro.defined) {
            out += "#define " + macro.name + macro.parameters + " " + macro.value + "\n";
        }
    }
    return out;
}

// The type of a constant expression, as far as its literals tell: empty if it holds a name.
string typeOf(const string &expression) {
    bool isDouble = false, isFloat = false, isUnsigned = false, isLong = false;
    for (size_t at = 0; at < expression.size(); ++at) {
        string token;
        for (; at < expression.size(); ++at) {
            char c = std::tolower(static_cast<unsigned char>(expression[at]));
            bool isExponentSign = (c == '-' || c == '+') && !token.empty() && token.back() == 'e';
            if (!std::isalnum(c) && c != '.' && c != '_' && !isExponentSign) break;
            token += c;
        }
        if (token.empty()) continue;
        if (!std::isdigit(token[0]) && token[0] != '.') return "";
        if (token.find_first_of(startsWith(token, "0x") ? ".p" : ".e") != string::npos) {
            (token.back() == 'f' ? isFloat : isDouble) = true;
        } else {
            isUnsigned |= token.find('u') != string::npos;
            isLong |= token.find('l') != string::npos;
        }
    }
    if (isDouble || isFloat) return isDouble ? "double" : "float";
    return string(isUnsigned ? "unsigned " : "") + (isLong ? "long" : "int");
}

void checkFixed(const string &name, const string &then, const string &reason,
                const std::vector<Macro> &macros) {
    string now = "-", flag;
    for (const Macro &macro : macros) {
        if (macro.name != name) continue;
        now = macro.defined ? "=" + macro.value : "-";
        flag = "-D" + name + macro.parameters + now;
    }
    if (now == then) return;
    if (then[0] == '~' && (now == "-" || typeOf(now.substr(1)) == typeOf(then.substr(1)))) return;
    fail(name + " cannot be changed when building, because " + reason + ". Translate again " +
         (now == "-" ? "without -D" + name : "with " + flag) + ".");
}

void checkFixedMacros(const Options &options) {
    string text = readText(options.fixed);
    if (!startsWith(text, "version 1\n")) fail(options.fixed + " does not begin with `version 1`");
    for (size_t at = text.find('\n') + 1, end; at < text.size(); at = end + 1) {
        end = text.find('\n', at);
        string line = text.substr(at, end - at);
        if (line.empty()) continue;
        size_t first = line.find('\t'), last = line.rfind('\t');
        if (first == last) fail(options.fixed + " has a line without three fields: " + line);
        checkFixed(line.substr(0, first), line.substr(first + 1, last - first - 1),
                   line.substr(last + 1), options.macros);
    }
}

// ---- The command ----

[[noreturn]] void usage() {
    fail("usage: embed OUTPUT.cpp SYMBOL INPUT.cl [--root DIR] [--fast-math] [--fixed FILE] "
         "[-- FLAGS...]",
         2);
}

Options parseArguments(int count, char **arguments) {
    if (count < 4) usage();
    Options options;
    options.output = arguments[1];
    options.symbol = arguments[2];
    options.input = arguments[3];
    int i = 4;
    for (; i < count && std::strcmp(arguments[i], "--") != 0; ++i) {
        string option = arguments[i];
        if (option == "--fast-math") {
            options.fastMath = true;
        } else if ((option == "--root" || option == "--fixed") && i + 1 < count) {
            (option == "--root" ? options.root : options.fixed) = arguments[++i];
        } else {
            usage();
        }
    }
    for (; i < count; ++i) {
        string flag = arguments[i];
        if (!startsWith(flag, "-D") && !startsWith(flag, "-U")) continue;
        if (flag.size() == 2 && i + 1 < count) flag += arguments[++i];
        if (flag.size() > 2) options.macros.push_back(parseMacro(flag[1] == 'D', flag.substr(2)));
    }
    return options;
}

void write(const Options &options, const string &name, const string &source) {
    string out = "// Generated from " + name + ". Edit that file instead.\n" +
                 "namespace cu2cl_detail {\n"
                 "struct Source {\n"
                 "    const char *path;\n    const char *text;\n    int fastMath;\n"
                 "};\n"
                 "}\n\n"
                 "// Another shared library may have the same name for other kernels.\n"
                 "extern \"C\" __attribute__((visibility(\"protected\")))\n"
                 "const cu2cl_detail::Source " +
                 options.symbol + " = {\n    " + quoted(name) + ",\n";
    for (size_t at = 0, end; at < source.size(); at = end) {
        end = source.find('\n', at) + 1;
        out += "    " + quoted(source.substr(at, end - at)) + "\n";
    }
    out += options.fastMath ? "    , 1};\n" : "    , 0};\n";

    std::FILE *file = std::fopen(options.output.c_str(), "wb");
    if (!file) fail("cannot write " + options.output);
    bool written = std::fwrite(out.data(), 1, out.size(), file) == out.size();
    if (std::fclose(file) != 0 || !written) fail("cannot write " + options.output);
}

}  // namespace

int main(int count, char **arguments) {
    Options options = parseArguments(count, arguments);
    if (!options.fixed.empty()) checkFixedMacros(options);
    string input = located(options.input);
    if (input.empty()) fail("cannot read " + options.input);
    Inliner inliner(options.root);
    inliner.out = definitions(options.macros);
    inliner.add(input, true);
    write(options, inliner.shownName(input), inliner.out);
    return 0;
}
