// A server that keeps sessions. Each has a state, which every request reads, and nine records of
// its history, which none does. They are of one size and are made in turn, so they share pages.
//
// usage: sessions COUNT
//
// It prints the memory that it touches in its steady state, its peak, and the time of a request.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

// MemProf counts accesses by 64 bytes, so those at a block's edge would warm its neighbour too.
struct Block {
    char label[192];
    volatile long values[16];
    char notes[192];
};

struct Session {
    Block *state;
    Block *history[9];
};

[[gnu::noinline]] Block *new_block(long value)
{
    auto *block = new Block; // hot or cold, by its caller
    block->values[0] = value;
    return block;
}

static long kilobytes(const char *file, const std::string &name)
{
    std::ifstream in(file);
    std::string word;
    long amount = 0;
    while (in >> word && word != name) {
    }
    in >> amount;
    return amount;
}

int main(int count, char **arguments)
{
    std::vector<Session> sessions(count == 2 ? std::strtoul(arguments[1], nullptr, 10) : 0);
    std::vector<Block *> states;
    if (sessions.empty())
        return 2;
    for (Session &session : sessions) {
        session.state = new_block(0);
        states.push_back(session.state);
        for (Block *&record : session.history)
            record = new_block(1);
    }

    std::ofstream("/proc/self/clear_refs") << 1;
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double, std::nano> time{};
    unsigned long requests = 0, random = 1;
    for (; time < std::chrono::milliseconds(1500);
         time = std::chrono::steady_clock::now() - start) {
        for (size_t i = 0; i < states.size(); i++, requests++) {
            random = random * 6364136223846793005 + 1442695040888963407;
            Block *state = states[(random >> 32) % states.size()];
            state->values[0] = state->values[0] + 1;
        }
    }
    std::printf("touched %.1f MB, peak %.1f MB, %.1f ns a request\n",
                kilobytes("/proc/self/smaps_rollup", "Referenced:") * 1.024 / 1000,
                kilobytes("/proc/self/status", "VmHWM:") * 1.024 / 1000, time.count() / requests);
}
