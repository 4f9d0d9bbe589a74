// A coroutine that allocates before and after it is suspended.
#include <coroutine>

char *volatile kept;

struct Task {
    struct promise_type {
        Task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<> handle;
};

[[gnu::noinline]] Task body()
{
    kept = new char[3000];
    co_await std::suspend_always{};
    kept = new char[50000];
}

int main()
{
    const Task task = body();
    task.handle();
    task.handle();
    task.handle.destroy();
}
