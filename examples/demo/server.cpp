// A toy server. Each of its four allocations has a size of its own, to tell them apart by.
#include "buffer.h"

#include <chrono>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>

enum : std::size_t {
    request_size = 64,
    reply_size = 256,
    banner_size = 4096,
    crash_log_size = 1 << 20
};

// Not static, so that the optimizer cannot do without the allocations.
char *banner, *crash_log, *request, *reply;

static int serve(int number)
{
    request = new char[request_size]; // busy
    reply = new_buffer(reply_size);   // busy
    std::memset(request, number, request_size);
    std::memset(reply, request[0], reply_size);
    const int checksum = std::accumulate(reply, reply + reply_size, 0);
    delete[] reply;
    delete[] request;
    return checksum;
}

int main()
{
    banner = new char[banner_size];         // written once
    crash_log = new_buffer(crash_log_size); // never used
    (void)std::snprintf(banner, banner_size, "served");

    int checksum = 0;
    for (int number = 0; number < 100; number++) {
        checksum += serve(number);
        std::this_thread::sleep_for(std::chrono::milliseconds(12));
    }
    std::printf("%s 100 requests, checksum %d\n", banner, checksum);
    delete[] crash_log;
    delete[] banner;
}
