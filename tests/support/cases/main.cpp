#include <map>
#include <string>

#include "cases.h"

static std::map<std::string, void (*)()> &cases() {
    static std::map<std::string, void (*)()> all;
    return all;
}

int addCase(const char *name, void (*body)()) { return cases().emplace(name, body).second; }

int main(int, char **arguments) { cases().at(arguments[1])(); }
