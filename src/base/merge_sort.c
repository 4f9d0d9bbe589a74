/* The C libraries' qsort() differ in the order of equal items, on which no output may depend, and
   in speed by a factor of five. This is a stable merge sort. */
#include "base/bytes.h"
#include "base/vec.h"

#include <stdlib.h>

enum {
    OWN_ROOM = 1024
};

typedef struct sorter {
    size_t size;
    int (*compare)(const void *, const void *);
    int (*compare_with)(const void *, const void *, void *); /* if there is no `compare` */
    void *context;
    char *room;
    size_t room_size;
} sorter;

static inline bool precedes(const sorter *self, const void *a, const void *b)
{
    return (self->compare ? self->compare(a, b) : self->compare_with(a, b, self->context)) < 0;
}

/* With a constant `size`, an item is copied by an instruction or two. */
HDX_ALWAYS_INLINE void merge_through_room(const sorter *self, char *to, const char *right,
                                          const char *end, size_t size)
{
    const char *left = self->room, *left_end = hdx_copy_to(self->room, to, (size_t)(right - to));
    for (; left < left_end && right < end; to += size) {
        const bool is_right = precedes(self, right, left);
        memcpy(to, is_right ? right : left, size);
        right += is_right ? size : 0;
        left += is_right ? 0 : size;
    }
    memcpy(to, left, (size_t)(left_end - left));
}

static void reverse(char *first, char *end)
{
    for (; end - first > 1; first++) {
        const char byte = *--end;
        *end = *first;
        *first = byte;
    }
}

static void merge(const sorter *self, char *first, char *middle, char *end);

/* Where memory has run out: the middle item of the left run moves to its place, and takes what
   follows it along. */
static void merge_in_place(const sorter *self, char *first, char *middle, char *end)
{
    const size_t size = self->size;
    char *pivot = first + (size_t)(middle - first) / size / 2 * size, *cut = middle;
    for (size_t count = (size_t)(end - middle) / size; count;) {
        const size_t half = count / 2;
        const bool is_before = precedes(self, cut + half * size, pivot);
        cut += is_before ? (half + 1) * size : 0;
        count = is_before ? count - half - 1 : half;
    }
    reverse(pivot, middle);
    reverse(middle, cut);
    reverse(pivot, cut);
    char *moved = pivot + (cut - middle);
    merge(self, first, pivot, moved);
    merge(self, moved + size, cut, end);
}

static void merge(const sorter *self, char *first, char *middle, char *end)
{
    if (first == middle || middle == end || !precedes(self, middle, middle - self->size))
        return;
    if ((size_t)(middle - first) > self->room_size)
        merge_in_place(self, first, middle, end);
    else if (self->size == 4)
        merge_through_room(self, first, middle, end, 4);
    else if (self->size == 8)
        merge_through_room(self, first, middle, end, 8);
    else if (self->size == 16)
        merge_through_room(self, first, middle, end, 16);
    else
        merge_through_room(self, first, middle, end, self->size);
}

static void sort_run(const sorter *self, char *first, size_t count)
{
    const size_t half = count / 2;
    if (half > 1)
        sort_run(self, first, half);
    if (count - half > 1)
        sort_run(self, first + half * self->size, count - half);
    merge(self, first, first + half * self->size, first + count * self->size);
}

static void sort(sorter self, void *items, size_t count)
{
    if (count < 2)
        return;
    _Alignas(max_align_t) char own[OWN_ROOM];
    const size_t wanted = count / 2 * self.size;
    char *block = wanted > sizeof own ? malloc(wanted) : NULL;
    self.room = block ? block : own;
    self.room_size = block ? wanted : sizeof own;
    sort_run(&self, items, count);
    free(block);
}

void hdx_sort_array(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *))
{
    sort((sorter){.size = size, .compare = compare}, items, count);
}

void hdx_sort_array_with(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *, void *context), void *context)
{
    sort((sorter){.size = size, .compare_with = compare, .context = context}, items, count);
}
