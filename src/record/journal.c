#include "record/journal.h"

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
    return hdx_journal_at(journal, 0);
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
    void *data = mmap(NULL, LEAST_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (data == MAP_FAILED)
        return hdx_fail_system(err, errno, path, "map");
    journal->data = data;
    journal->size = LEAST_SIZE;
    journal->file_size = (size_t)about.st_size;
    return HDX_OK;
}

/* Writing to a hole on a full disk raises SIGBUS; this fails instead. Linux before 5.14 lacks it.
 */
static hdx_status fill_holes(hdx_journal *journal, size_t offset, size_t size, hdx_error *err)
{
    const size_t skew = offset % (size_t)getpagesize();
    if (madvise(journal->data + offset - skew, skew + size, MADV_POPULATE_WRITE) == 0 ||
        errno == EINVAL)
        return HDX_OK;
    return hdx_fail_system(err, errno == EFAULT ? ENOSPC : errno, NULL, "extend the recording");
}

/* The descriptor is not kept, since programs close those that they do not know. */
static hdx_status open_file(hdx_journal *journal, const char *path, hdx_error *err)
{
    const int fd = hdx_open(path, O_RDWR, 0);
    if (fd < 0)
        return hdx_fail_system(err, errno, path, "open");
    const hdx_status status = map_file(journal, fd, path, err);
    if (close(fd) != 0 && status == HDX_OK)
        return hdx_fail_system(err, errno, path, "close");
    HDX_TRY(status);
    HDX_TRY(fill_holes(journal, 0, sizeof(hdx_recording_header), err));
    uint64_t magic = 0;
    if (__atomic_compare_exchange_n(&header_of(journal)->magic, &magic, HDX_RECORDING_MAGIC, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED) ||
        magic == HDX_RECORDING_MAGIC)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_FORMAT, path, "holds something other than a recording");
}

hdx_status hdx_journal_open(const hdx_env *env, const char *path, hdx_journal *journal,
                            hdx_error *err)
{
    *journal = (hdx_journal){.env = env};
    if (path)
        return open_file(journal, path, err);
    journal->data = hdx_alloc(env, LEAST_SIZE);
    if (!journal->data)
        return hdx_fail_memory(err);
    journal->size = LEAST_SIZE;
    *header_of(journal) = (hdx_recording_header){.magic = HDX_RECORDING_MAGIC};
    return HDX_OK;
}

hdx_status hdx_journal_close(hdx_journal *journal, hdx_error *err)
{
    hdx_status status = HDX_OK;
    if (!journal->file_size)
        hdx_free(journal->env, journal->data);
    else if (munmap(journal->data, journal->size) != 0)
        status = hdx_fail_system(err, errno, NULL, "unmap the recording");
    hdx_vec_free(journal->env, &journal->chunks);
    *journal = (hdx_journal){0};
    return status;
}

void hdx_journal_disown(hdx_journal *journal)
{
    if (!journal->file_size)
        header_of(journal)->chunk_count = 0;
    journal->chunks.count = journal->end = journal->limit = journal->claimed = 0;
}

static hdx_status grow_memory(hdx_journal *journal, size_t needed, hdx_error *err)
{
    if (needed > journal->size) {
        uint8_t *data = hdx_realloc(journal->env, journal->data, needed + needed / 2);
        if (!data)
            return hdx_fail_memory(err);
        journal->data = data;
        journal->size = needed + needed / 2;
    }
    memset(journal->data + needed - HDX_CHUNK_SIZE, 0, HDX_CHUNK_SIZE);
    return HDX_OK;
}

static hdx_status grow_mapping(hdx_journal *journal, size_t needed, hdx_error *err)
{
    if (needed > journal->size) {
        const size_t size = HDX_MIN(needed + needed / 2, journal->file_size);
        void *data = mremap(journal->data, journal->size, size, MREMAP_MAYMOVE);
        if (data == MAP_FAILED)
            return hdx_fail_system(err, errno, NULL, "map more of the recording");
        journal->data = data;
        journal->size = size;
    }
    return fill_holes(journal, needed - HDX_CHUNK_SIZE, HDX_CHUNK_SIZE, err);
}

/* A chunk that was claimed in vain is tried again, so failures do not use the file up. */
static hdx_status claim_chunk(hdx_journal *journal, hdx_error *err)
{
    const size_t room = journal->file_size ? journal->file_size : SIZE_MAX / 2;
    uint64_t *count = &header_of(journal)->chunk_count;
    for (uint64_t number = __atomic_load_n(count, __ATOMIC_RELAXED); !journal->claimed;) {
        if (number >= (room - sizeof(hdx_recording_header)) / HDX_CHUNK_SIZE)
            return hdx_fail(err, HDX_ERR_LIMIT, NULL, "the recording's file is full");
        if (__atomic_compare_exchange_n(count, &number, number + 1, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED))
            journal->claimed = hdx_chunk_offset(number);
    }
    const size_t needed = journal->claimed + HDX_CHUNK_SIZE;
    return journal->file_size ? grow_mapping(journal, needed, err)
                              : grow_memory(journal, needed, err);
}

hdx_status hdx_journal_reserve(hdx_journal *journal, size_t size, hdx_error *err)
{
    if (size <= journal->limit - journal->end)
        return HDX_OK;
    HDX_TRY(claim_chunk(journal, err));
    const size_t offset = journal->claimed;
    HDX_TRY(hdx_vec_push(journal->env, &journal->chunks, offset, err));
    hdx_chunk_header *chunk = hdx_journal_at(journal, offset);
    chunk->session = journal->chunks.items[0];
    journal->claimed = 0;
    journal->end = offset + sizeof *chunk;
    journal->limit = offset + HDX_CHUNK_SIZE;
    return HDX_OK;
}

size_t hdx_journal_add(hdx_journal *journal, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail)
{
    const hdx_entry_header header = {kind, (uint32_t)(head.size + tail.size)};
    const size_t offset = journal->end + sizeof header, room = hdx_entry_room(header.size);
    memcpy(journal->data + journal->end, &header, sizeof header);
    memcpy(journal->data + offset, head.data, head.size);
    if (tail.size)
        memcpy(journal->data + offset + head.size, tail.data, tail.size);
    journal->end += room;
    hdx_chunk_header *chunk = hdx_journal_at(journal, journal->limit - HDX_CHUNK_SIZE);
    __atomic_store_n(&chunk->used, chunk->used + room, __ATOMIC_RELEASE);
    return offset;
}

hdx_status hdx_journal_sync(const hdx_journal *journal, hdx_error *err)
{
    if (!journal->file_size || msync(journal->data, journal->size, MS_SYNC) == 0)
        return HDX_OK;
    return hdx_fail_system(err, errno, NULL, "sync the recording");
}

hdx_status hdx_journal_copy(const hdx_journal *journal, hdx_buffer *out, hdx_error *err)
{
    const hdx_recording_header header = {HDX_RECORDING_MAGIC, journal->chunks.count};
    if (!hdx_buffer_reserve(out, hdx_chunk_offset(journal->chunks.count)))
        return hdx_fail_memory(err);
    hdx_put_bytes(out, &header, sizeof header);
    for (size_t i = 0; i < journal->chunks.count; i++)
        hdx_put_bytes(out, journal->data + journal->chunks.items[i], HDX_CHUNK_SIZE);
    out->size -= journal->limit - journal->end;
    return HDX_OK;
}
