/* Allocates and frees as fast as it can, from 4,096 stacks of 16 to 28 frames.

   usage: churn ALLOCATIONS THREADS */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    LIVE_BLOCKS = 4096,
    LEVELS = 12,
    SIZES = 4, /* with hundreds for each stack, heaptrack 1.4 runs out of memory */
    MAX_THREADS = 64
};

typedef struct worker {
    pthread_t thread;
    uint64_t state;
    uint64_t rounds;
    void *live[LIVE_BLOCKS];
} worker;

static void descend(worker *self, uint64_t bits, int level);

/* The work after each call keeps its frame on the stack. */
__attribute__((noinline)) static void turn(worker *self, uint64_t bits, int level)
{
    descend(self, bits, level);
    self->state += 2;
}

__attribute__((noinline)) static void descend(worker *self, uint64_t bits, int level)
{
    if (level == LEVELS) {
        void **slot = &self->live[bits % LIVE_BLOCKS];
        free(*slot);
        *slot = malloc((size_t)16 << (bits >> 12) % SIZES);
    } else if (bits & 1) {
        turn(self, bits >> 1, level + 1);
    } else {
        descend(self, bits >> 1, level + 1);
    }
    self->state++;
}

static void *work(void *argument)
{
    worker *self = argument;
    for (uint64_t i = 0; i < self->rounds; i++) {
        self->state = self->state * 6364136223846793005 + 1442695040888963407;
        descend(self, self->state >> 24, 0);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static worker workers[MAX_THREADS];
    const uint64_t threads = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS)
        return 2;
    for (uint64_t i = 0; i < threads; i++) {
        workers[i].state = i;
        workers[i].rounds = strtoull(argv[1], NULL, 10) / threads;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0)
            return 1;
    }
    for (uint64_t i = 0; i < threads; i++)
        if (pthread_join(workers[i].thread, NULL) != 0)
            return 1;
    return 0;
}
