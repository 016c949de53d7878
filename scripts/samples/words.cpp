#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::map<std::string, int> count_words(const std::string& text) {
    std::map<std::string, int> counts;
    const std::regex word("\\w+");
    std::for_each(std::sregex_iterator(text.begin(), text.end(), word), std::sregex_iterator(),
                  [&](const std::smatch& match) { ++counts[match.str()]; });
    return counts;
}
