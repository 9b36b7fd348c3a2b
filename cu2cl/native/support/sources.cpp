// SPDX-License-Identifier: 0BSD
// Edits OpenCL C by its tokens. It sees every arm of an #if, and expands no macro.
#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

#include "cu2cl_sources.h"

namespace cu2cl_detail {
namespace {

using Token = std::string_view;  // a view of the source, which also gives its position
using Tokens = std::vector<Token>;

bool isWordLetter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_' || letter & 0x80;
}

bool isWord(Token token) { return isWordLetter(token[0]); }

// The length of the token, comment or blank with which the text starts.
size_t leadingLength(Token text) {
    size_t end = 1;
    if (text.substr(0, 2) == "/*") return std::min(text.find("*/", 2), text.size() - 2) + 2;
    if (text.substr(0, 2) == "//" || text[0] == '"' || text[0] == '\'') {
        const char closing = text[0] == '/' ? '\n' : text[0];
        while (end < text.size() && text[end] != closing && text[end] != '\n') {
            end += text[end] != '\\' ? 1 : text.substr(end + 1, 2) == "\r\n" ? 3 : 2;
        }
        return std::min(end + (end < text.size() && text[end] != '\n'), text.size());
    }
    if (text[0] == '\\') return std::min(text.find('\n'), text.size() - 1) + 1;
    if (text.substr(0, 2) == "##") return 2;
    while (isWord(text) && end < text.size() && isWordLetter(text[end])) ++end;
    return end;
}

struct Scanned {
    explicit Scanned(const std::string &source);

    // The index of the bracket that matches the one at `index`, or the number of tokens.
    size_t partner(size_t index) const;
    Token at(size_t index) const { return index < code.size() ? code[index] : Token(" "); }

    Tokens code;                     // outside directives
    std::vector<int> depths;         // of brackets, around each of those
    std::vector<Tokens> directives;  // each from its #
};

Scanned::Scanned(const std::string &source) {
    bool inDirective = false;
    int depth = 0;
    std::vector<int> depthsAtIf;  // each arm starts from the same one
    for (Token rest = source, token; !rest.empty(); rest.remove_prefix(token.size())) {
        token = rest.substr(0, leadingLength(rest));
        if (token == "\n") inDirective = false;
        bool isComment = token[0] == '/' && token.size() > 1;
        if (isComment || token[0] == '\\' || std::isspace(token[0] & 0xff)) continue;
        if (token == "#" && !inDirective) directives.emplace_back(), inDirective = true;
        if (!inDirective) {
            depth -= token == ")" || token == "]" || token == "}";
            code.push_back(token);
            depths.push_back(depth);
            depth += token == "(" || token == "[" || token == "{";
            continue;
        }
        directives.back().push_back(token);
        if (directives.back().size() != 2) continue;
        if (token.substr(0, 2) == "if") depthsAtIf.push_back(depth);
        if (token.substr(0, 2) == "el" && !depthsAtIf.empty()) depth = depthsAtIf.back();
        if (token == "endif" && !depthsAtIf.empty()) depthsAtIf.pop_back();
    }
}

size_t Scanned::partner(size_t index) const {
    const size_t step = code[index] == ")" ? -1 : 1;
    size_t other = index + step;
    while (other < code.size() && depths[other] > depths[index]) other += step;
    return std::min(other, code.size());
}

using Replacements = std::map<const char *, std::pair<Token, std::string>>;  // by position

std::string replaced(const std::string &source, const Replacements &replacements) {
    std::string result;
    const char *done = source.data();
    for (auto &[start, replacement] : replacements) {
        result.append(done, start).append(replacement.second);
        done = start + replacement.first.size();
    }
    return result.append(done);
}

// ---- A kernel's entry ----

// The stores are seen under this file's name, which `cu2cl verify --sanitize` knows: every
// work-item stores the same address.
const char *const entryFunctions = R"(#line 1 "cu2cl/entry"
typedef struct __attribute__((__packed__, __may_alias__)) { __global char *cu2cl_to; } cu2cl_slot;
static __global char *cu2cl_or_null(__global char *buffer, __global char *none) {
    return buffer == none ? (__global char *)0 : buffer;
}
static void cu2cl_point_own(__private char *at, __global char *buffer, long offset) {
    if (buffer) ((__private cu2cl_slot *)at)->cu2cl_to = buffer + offset;
}
static void cu2cl_point_shared(__global char *at, __global char *buffer, long offset) {
    __global cu2cl_slot *slot = (__global cu2cl_slot *)at;
    if (buffer && slot->cu2cl_to != buffer + offset) slot->cu2cl_to = buffer + offset;
}
#line 1
)";

struct EntryText {
    EntryText(const std::vector<EntryParameter> &own, const std::set<Route> &routes);

    std::string parameters, statements;
    std::set<std::string, std::less<>> renamed;  // their names go to local variables
};

EntryText::EntryText(const std::vector<EntryParameter> &own, const std::set<Route> &routes) {
    std::map<Route, std::string> addresses;
    std::string declarations;
    for (const Route &route : routes) {
        const auto &[name, isBuffer] = own[route[0]];
        const std::string number = std::to_string(addresses.size()), given = "cu2cl_given_" + name;
        const std::string type = "__typeof__(" + given + ")", offset = "cu2cl_offset" + number;
        std::string buffer = route.size() > 1 ? "cu2cl_buffer" + number : given;
        if (route.size() > 1) parameters += ", __global char *" + buffer;
        parameters += ", long " + offset;
        buffer = "cu2cl_or_null((__global char *)" + buffer + ", cu2cl_none)";
        addresses[route] = buffer + " + " + offset;

        const std::string copy = "cu2cl_copy_" + name;
        bool isFirst = renamed.insert(name).second;
        if (isFirst && isBuffer) {
            declarations +=
                " " + type + " " + name + " = (" + type + ")(" + addresses[route] + ");";
        } else if (isFirst) {  // a copy, since PoCL gives all work-items the same struct
            statements += " char " + copy + "[sizeof " + given + "] __attribute__((__aligned__(" +
                          "__alignof__(" + given + ")))); for (int cu2cl_i = 0; cu2cl_i < sizeof " +
                          given + "; ++cu2cl_i) " + copy + "[cu2cl_i] = ((const char *)&" + given +
                          ")[cu2cl_i];";
            declarations += " " + type + " " + name + " = *(" + type + " *)" + copy + ";";
        }
        if (route.size() == 1) continue;
        bool inCopy = route.size() == 2 && !isBuffer;
        statements += inCopy ? " cu2cl_point_own(" + copy
                             : " cu2cl_point_shared(" + addresses[{route.begin(), route.end() - 1}];
        statements += " + " + std::to_string(route.back()) + ", " + buffer + ", " + offset + ");";
    }
    if (!routes.empty()) parameters += ", __global char *cu2cl_none";
    statements += declarations;
}

// Whether the word is a parameter's name, and not a type or a member that is called the same.
bool namesParameter(const Scanned &scanned, size_t index) {
    Token before = scanned.at(index - 1), after = scanned.at(index + 1);
    return before != "." && after != "*" && (!isWord(after) || after == "__attribute__");
}

// ---- One kernel alone ----

struct Definition {
    size_t first, last;  // a function's body, or a whole constant
    bool isUsed = false;
};

// The name of the function whose body opens at `brace`, or nothing.
Token functionName(const Scanned &scanned, size_t brace) {
    if (scanned.at(brace - 1) != ")") return {};
    size_t name = scanned.partner(brace - 1) - 1;
    Token before = scanned.at(name - 1);
    bool hasResult = before == "*" || (isWord(before) && before != "struct" && before != "union");
    return hasResult && isWord(scanned.at(name)) ? scanned.at(name) : Token();
}

class Uses {
public:
    explicit Uses(const Scanned &scanned);
    void use(Token name, bool mayBeCalled);
    void useAllFrom(Token prefix);

    std::vector<Definition> definitions;

private:
    size_t addConstant(size_t first);
    void useCode(size_t first, size_t last);
    void useMacro(const Tokens &directive);

    const Scanned &scanned_;
    std::multimap<Token, size_t> named_;  // indices of `definitions`
    std::multimap<Token, const Tokens *> macros_;
    std::set<std::pair<Token, bool>> used_;
};

Uses::Uses(const Scanned &scanned) : scanned_(scanned) {
    for (const Tokens &directive : scanned.directives) {
        if (directive.size() < 3 || directive[1] != "define") continue;
        macros_.emplace(directive[2], &directive);
    }
    std::vector<std::pair<size_t, size_t>> outside;  // the other declarations
    for (size_t i = 0; i < scanned.code.size(); ++i) {
        Token token = scanned.code[i];
        Token name = token == "{" && !scanned.depths[i] ? functionName(scanned, i) : Token();
        if (!name.empty() && !macros_.count(name) && name != "__attribute__") {
            named_.emplace(name, definitions.size());
            definitions.push_back({i, std::min(scanned.partner(i), scanned.code.size() - 1)});
            i = definitions.back().last;
        } else if (token == "__constant" && !scanned.depths[i]) {
            i = addConstant(i);
        } else if (scanned.at(i + 1) != "(") {
            outside.push_back({i, i});
        } else if (macros_.count(token)) {  // and not the name in a function's own head
            outside.push_back({i, std::min(scanned.partner(i + 1), scanned.code.size() - 1)});
        }
    }
    for (auto [first, last] : outside) useCode(first, last);
}

// Returns the index of its last token, or `first` if this is the result of a function.
size_t Uses::addConstant(size_t first) {
    Tokens names;
    size_t last = first;
    for (; last < scanned_.code.size() && scanned_.code[last] != ";"; ++last) {
        if (scanned_.depths[last]) continue;
        if (scanned_.code[last] == "{" && names.empty()) return first;
        Token after = scanned_.at(last + 1);
        if (isWord(scanned_.code[last]) && (after == "=" || after == "[")) {
            names.push_back(scanned_.code[last]);
        }
    }
    if (names.empty() || last == scanned_.code.size()) return first;
    for (Token name : names) named_.emplace(name, definitions.size());
    definitions.push_back({first, last});
    return last;
}

void Uses::use(Token name, bool mayBeCalled) {
    if (!used_.insert({name, mayBeCalled}).second) return;
    for (auto [macro, end] = macros_.equal_range(name); macro != end; ++macro) {
        useMacro(*macro->second);
    }
    for (auto [found, end] = named_.equal_range(name); found != end; ++found) {
        Definition &definition = definitions[found->second];
        if (!mayBeCalled && scanned_.code[definition.first] == "{") continue;
        definition.isUsed = true;
        useCode(definition.first, definition.last);
    }
}

// A variable may have a function's name. A macro may call what it is given.
void Uses::useCode(size_t first, size_t last) {
    for (size_t i = first, macroEnd = 0; i <= last; ++i) {
        bool isCall = scanned_.at(i + 1) == "(";
        if (isWord(scanned_.code[i])) use(scanned_.code[i], isCall || i < macroEnd);
        if (isCall && macros_.count(scanned_.code[i])) {
            macroEnd = std::max(macroEnd, scanned_.partner(i + 1));
        }
    }
}

void Uses::useMacro(const Tokens &directive) {
    const auto name = directive.begin() + 2, end = directive.end();
    bool hasParameters = name->data()[name->size()] == '(';
    const auto body = hasParameters ? std::find(name, end, ")") : name + 1;
    for (auto token = body; token != end; ++token) {
        if (!isWord(*token) || std::find(name, body, *token) != body) continue;
        use(*token, true);
        if (token + 1 != end && token[1] == "##") useAllFrom(*token);
    }
}

void Uses::useAllFrom(Token prefix) {
    for (auto each = named_.lower_bound(prefix);
         each != named_.end() && each->first.substr(0, prefix.size()) == prefix; ++each) {
        use(each->first, true);
    }
}

}  // namespace

// The kernel itself is changed, since a second one that called it could not have its __local
// variables.
std::string withBufferEntry(const std::string &source, const std::string &kernel,
                            const std::vector<EntryParameter> &parameters,
                            const std::set<Route> &routes) {
    const Scanned scanned(source);
    const EntryText entry(parameters, routes);
    Replacements replacements;
    auto replace = [&](Token token, std::string text) {
        replacements[token.data()] = {token, std::move(text)};
    };
    for (size_t i = 0; i < scanned.code.size(); ++i) {
        if (scanned.depths[i] || scanned.code[i] != kernel || scanned.at(i + 1) != "(") continue;
        size_t closing = scanned.partner(i + 1), body = closing + 1;
        while (scanned.at(body) == "__attribute__") body = scanned.partner(body + 1) + 1;
        if (body >= scanned.code.size()) break;
        for (size_t inside = i + 2; inside < closing; ++inside) {
            Token word = scanned.code[inside];
            if (entry.renamed.count(word) && namesParameter(scanned, inside)) {
                replace(word, "cu2cl_given_" + std::string(word));
            }
        }
        replace(scanned.code[closing], entry.parameters + ")");
        if (scanned.code[body] == "{") replace(scanned.code[body], "{" + entry.statements);
    }
    return entryFunctions + replaced(source, replacements);
}

// A function keeps its head. If it is needed after all, the program does not link.
std::string withKernelAlone(const std::string &source, const std::string &kernel) {
    const Scanned scanned(source);
    Uses uses(scanned);
    uses.use(kernel, true);
    uses.useAllFrom("cu2cl_");  // the device library pastes names, and has its doubles under #ifdef
    Replacements replacements;
    for (const Definition &definition : uses.definitions) {
        for (size_t i = definition.first; !definition.isUsed && i <= definition.last; ++i) {
            Token token = scanned.code[i];
            replacements[token.data()] = {token, i == definition.last ? ";" : ""};
        }
    }
    return replaced(source, replacements);
}

std::string withOpaqueDoubles(const std::string &source) {
    std::string text;
    for (std::string width : {"", "2", "4"}) {
        text += "typedef struct { ulong" + width + " cu2cl_bits; } cu2cl_no_double" + width + ";\n";
        text += "#define double" + width + " cu2cl_no_double" + width + "\n";
    }
    return text + "#line 1\n" + source;
}

}  // namespace cu2cl_detail
