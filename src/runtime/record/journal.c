#include "runtime/record/journal.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "entries are written as they are used");

#define LEAST_SIZE hdx_chunk_offset(1)

static hdx_recording_header *header_of(const hdx_journal *journal)
{
    return (void *)journal->windows[0].data;
}

static size_t page_start(size_t offset)
{
    return offset & -(size_t)getpagesize();
}

static uint64_t first_chunk_in(size_t window)
{
    return (UINT64_C(1) << window) - 1;
}

static size_t window_of(uint64_t chunk)
{
    return 63 - (size_t)__builtin_clzll(chunk + 1);
}

static size_t start_of(size_t window)
{
    return page_start(hdx_chunk_offset(first_chunk_in(window)));
}

static uint64_t capacity_of(const hdx_journal *journal)
{
    return (journal->file_size - sizeof(hdx_recording_header)) / HDX_CHUNK_SIZE;
}

/* The kernel rounds it up to a page. */
static size_t mapped_size(const hdx_window *window)
{
    return window->size ? window->size : 1;
}

/* One page of each is enough for mremap() to map the rest later, without a descriptor. */
static hdx_status map_windows(hdx_journal *journal, int fd, const char *path, hdx_error *err)
{
    for (size_t i = 0; first_chunk_in(i) < capacity_of(journal); i++) {
        hdx_window window = {NULL, i ? 0 : LEAST_SIZE};
        window.data = mmap(NULL, mapped_size(&window), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                           (off_t)start_of(i));
        if (window.data == MAP_FAILED)
            return hdx_fail_system(err, errno, path, "map");
        journal->windows[journal->window_count++] = window;
    }
    return HDX_OK;
}

static hdx_status map_file(hdx_journal *journal, int fd, const char *path, hdx_error *err)
{
    struct stat about;
    if (fstat(fd, &about) != 0)
        return hdx_fail_system(err, errno, path, "examine");
    if (!S_ISREG(about.st_mode) || (uint64_t)about.st_size < LEAST_SIZE) {
        hdx_error_set(err, HDX_ERR_USAGE, path, NULL, HDX_NO_OFFSET, "has no room for a recording");
        hdx_error_hint(err, "give it the size that it may reach, as with truncate -s 1G");
        return HDX_ERR_USAGE;
    }
    journal->file_size = (size_t)about.st_size;
    return map_windows(journal, fd, path, err);
}

/* Writing to a hole on a full disk raises SIGBUS; this fails instead. Linux before 5.14 lacks it.
 */
static hdx_status fill_holes(uint8_t *data, size_t size, hdx_error *err)
{
    const size_t skew = (uintptr_t)data - page_start((uintptr_t)data);
    if (madvise(data - skew, skew + size, MADV_POPULATE_WRITE) == 0 || errno == EINVAL)
        return HDX_OK;
    return hdx_fail_system(err, errno == EFAULT ? ENOSPC : errno, NULL, "extend the recording");
}

/* The descriptor is not kept, since programs close those that they do not know. */
static hdx_status open_file(hdx_journal *journal, const char *path, hdx_error *err)
{
    int fd;
    const int code = hdx_open(path, HDX_OPEN_UPDATE, &fd);
    if (code)
        return hdx_fail_system(err, code, path, "open");
    const hdx_status status = map_file(journal, fd, path, err);
    if (close(fd) != 0 && status == HDX_OK)
        return hdx_fail_system(err, errno, path, "close");
    HDX_TRY(status);
    HDX_TRY(fill_holes(journal->windows[0].data, sizeof(hdx_recording_header), err));
    uint64_t *magic = &header_of(journal)->magic;
    const uint64_t found = __atomic_load_n(magic, __ATOMIC_RELAXED);
    if (found && found != HDX_RECORDING_MAGIC && found != HDX_RECORDING_MAGIC_1)
        return hdx_fail(err, HDX_ERR_FORMAT, path, "holds something other than a recording");
    __atomic_store_n(magic, HDX_RECORDING_MAGIC, __ATOMIC_RELAXED);
    return HDX_OK;
}

hdx_status hdx_journal_open(const hdx_env *env, const char *path, hdx_journal *journal,
                            hdx_error *err)
{
    *journal = (hdx_journal){.env = env};
    return path ? open_file(journal, path, err) : HDX_OK;
}

void hdx_journal_disown(hdx_journal *journal)
{
    for (size_t i = 0; !journal->file_size && i < journal->chunks.count; i++)
        hdx_free(journal->env, journal->chunks.items[i]);
    hdx_vec_free(journal->env, &journal->chunks);
    journal->claimed = 0;
}

hdx_status hdx_journal_close(hdx_journal *journal, hdx_error *err)
{
    hdx_status status = HDX_OK;
    hdx_journal_disown(journal);
    for (size_t i = 0; i < journal->window_count; i++) {
        const hdx_window *each = &journal->windows[i];
        if (each->data && munmap(each->data, mapped_size(each)) != 0)
            status = hdx_fail_system(err, errno, NULL, "unmap the recording");
    }
    *journal = (hdx_journal){0};
    return status;
}

static hdx_status widen(hdx_journal *journal, size_t number, hdx_error *err)
{
    hdx_window *window = &journal->windows[number];
    const uint64_t end = HDX_MIN(first_chunk_in(number + 1), capacity_of(journal));
    const size_t size = hdx_chunk_offset(end) - start_of(number);
    uint8_t *page = __atomic_exchange_n(&window->data, NULL, __ATOMIC_SEQ_CST);
    void *data = mremap(page, (size_t)getpagesize(), size, MREMAP_MAYMOVE);
    window->data = data == MAP_FAILED ? page : data;
    if (data == MAP_FAILED)
        return hdx_fail_system(err, errno, NULL, "map more of the recording");
    __atomic_store_n(&window->size, size, __ATOMIC_RELEASE);
    return HDX_OK;
}

/* A chunk that was claimed in vain is tried again, so failures do not use the file up. */
static hdx_status claim_chunk(hdx_journal *journal, hdx_chunk_header **chunk, hdx_error *err)
{
    uint64_t *count = &header_of(journal)->chunk_count;
    for (uint64_t seen = __atomic_load_n(count, __ATOMIC_RELAXED); !journal->claimed;) {
        uint64_t number = seen;
        while (number < capacity_of(journal) && !journal->windows[window_of(number)].data)
            number = first_chunk_in(window_of(number) + 1);
        if (number >= capacity_of(journal))
            return hdx_fail(err, HDX_ERR_LIMIT, NULL, "the recording's file is full");
        if (__atomic_compare_exchange_n(count, &seen, number + 1, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            journal->claimed = hdx_chunk_offset(number);
    }
    const size_t window = window_of(journal->claimed / HDX_CHUNK_SIZE);
    if (!journal->windows[window].size)
        HDX_TRY(widen(journal, window, err));
    uint8_t *data = journal->windows[window].data + (journal->claimed - start_of(window));
    HDX_TRY(fill_holes(data, HDX_CHUNK_SIZE, err));
    *chunk = (void *)data;
    return HDX_OK;
}

static size_t room_for(size_t size)
{
    return sizeof(hdx_entry_header) + size + hdx_entry_padding(size);
}

static hdx_chunk_header *last_chunk(const hdx_journal *journal)
{
    return journal->chunks.items[journal->chunks.count - 1];
}

hdx_status hdx_journal_reserve(hdx_journal *journal, size_t size, hdx_error *err)
{
    const size_t count = journal->chunks.count;
    if (count &&
        sizeof(hdx_chunk_header) + last_chunk(journal)->used + room_for(size) <= HDX_CHUNK_SIZE)
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(journal->env, &journal->chunks, count + 1, err));
    hdx_chunk_header *chunk = NULL;
    if (journal->file_size)
        HDX_TRY(claim_chunk(journal, &chunk, err));
    else
        chunk = hdx_alloc_zeroed(journal->env, 1, HDX_CHUNK_SIZE);
    if (!chunk)
        return hdx_fail_memory(err);
    chunk->session =
        count ? journal->chunks.items[0]->session : HDX_MAX(journal->claimed, hdx_chunk_offset(0));
    journal->chunks.items[journal->chunks.count++] = chunk;
    journal->claimed = 0;
    return HDX_OK;
}

uint8_t *hdx_journal_next(const hdx_journal *journal)
{
    return (uint8_t *)(last_chunk(journal) + 1) + last_chunk(journal)->used +
           sizeof(hdx_entry_header);
}

void *hdx_journal_add(hdx_journal *journal, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail)
{
    const hdx_entry_header header = {kind, (uint32_t)(head.size + tail.size)};
    hdx_chunk_header *chunk = last_chunk(journal);
    uint8_t *entry = hdx_journal_next(journal);
    memcpy(entry - sizeof header, &header, sizeof header);
    memcpy(entry, head.data, head.size);
    if (tail.size)
        memcpy(entry + head.size, tail.data, tail.size);
    __atomic_store_n(&chunk->used, chunk->used + room_for(header.size), __ATOMIC_RELEASE);
    return entry;
}

hdx_status hdx_journal_sync(const hdx_journal *journal, hdx_error *err)
{
    for (size_t i = 0; i < journal->window_count; i++) {
        const size_t size = __atomic_load_n(&journal->windows[i].size, __ATOMIC_ACQUIRE);
        if (size && msync(journal->windows[i].data, size, MS_SYNC) != 0)
            return hdx_fail_system(err, errno, NULL, "sync the recording");
    }
    return HDX_OK;
}

hdx_status hdx_journal_copy(const hdx_journal *journal, hdx_buffer *out, hdx_error *err)
{
    const hdx_recording_header header = {HDX_RECORDING_MAGIC, journal->chunks.count};
    if (!hdx_buffer_reserve(out, hdx_chunk_offset(journal->chunks.count)))
        return hdx_fail_memory(err);
    hdx_put_bytes(out, &header, sizeof header);
    for (size_t i = 0; i + 1 < journal->chunks.count; i++)
        hdx_put_bytes(out, journal->chunks.items[i], HDX_CHUNK_SIZE);
    hdx_put_bytes(out, last_chunk(journal), sizeof(hdx_chunk_header) + last_chunk(journal)->used);
    return HDX_OK;
}
