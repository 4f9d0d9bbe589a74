// Tests that some words of a made-up text match a pattern. Its argument seeds the text.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <regex>
#include <string>

namespace words
{

class Text
{
  public:
    explicit Text(unsigned long seed) : state(seed)
    {
    }

    std::string next_word()
    {
        std::string word(3 + next() % 6, ' ');
        std::generate(word.begin(), word.end(), [this] { return "abcde012"[next() % 8]; });
        return word;
    }

  private:
    unsigned long next()
    {
        state = state * 1103515245 + 12345;
        return state >> 16;
    }

    unsigned long state;
};

static std::size_t count_stems(Text &text, int length)
{
    const std::regex pattern("([a-e]+)[0-9]*");
    std::map<std::string, int> stems;
    for (int i = 0; i < length; i++) {
        const std::string word = text.next_word();
        std::smatch match;
        if (std::regex_match(word, match, pattern))
            stems[match[1]]++;
    }
    return stems.size();
}

} // namespace words

int main(int argc, char **argv)
{
    try {
        words::Text text(argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 1);
        return words::count_stems(text, 200) ? 0 : 1;
    } catch (const std::exception &error) {
        std::puts(error.what());
        return 1;
    }
}
