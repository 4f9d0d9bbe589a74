#include "symbolize/sparse.h"

#include "base/bytes.h"

#include <sys/mman.h>

enum {
    PAGE = 4096
};

static size_t bitmap_size(size_t size)
{
    return size / PAGE / 8 + 1;
}

hdx_status hdx_sparse_open(const hdx_env *env, const hdx_file *file, uint64_t offset, size_t size,
                           hdx_sparse *sparse, hdx_error *err)
{
    *sparse = (hdx_sparse){0};
    uint8_t *loaded = hdx_new_array(env, uint8_t, bitmap_size(size));
    if (!loaded)
        return hdx_fail_memory(err);
    void *bytes = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED) {
        hdx_free(env, loaded);
        return hdx_fail_memory(err);
    }
    (void)madvise(bytes, size + 1, MADV_NOHUGEPAGE);
    *sparse = (hdx_sparse){file, offset, size, bytes, loaded, 0};
    return HDX_OK;
}

void hdx_sparse_close(const hdx_env *env, hdx_sparse *sparse)
{
    if (sparse->bytes)
        (void)munmap(sparse->bytes, sparse->size + 1);
    hdx_free(env, sparse->loaded);
    *sparse = (hdx_sparse){0};
}

static int load_page(hdx_sparse *sparse, size_t page)
{
    const uint8_t bit = (uint8_t)(1U << page % 8);
    if (sparse->loaded[page / 8] & bit)
        return 0;
    const size_t start = page * PAGE;
    const int code = hdx_read_all(sparse->file->fd, sparse->offset + start, sparse->bytes + start,
                                  HDX_MIN(PAGE, sparse->size - start));
    if (code == 0)
        sparse->loaded[page / 8] |= bit;
    sparse->resident += PAGE;
    return code;
}

int hdx_sparse_load(hdx_sparse *sparse, const void *address, size_t size)
{
    const size_t start = (size_t)((const uint8_t *)address - sparse->bytes);
    const size_t end = start + HDX_MIN(size, sparse->size - start);
    int code = 0;
    for (size_t page = start / PAGE; code == 0 && page * PAGE < end; page++)
        code = load_page(sparse, page);
    return code;
}

int hdx_sparse_load_text(hdx_sparse *sparse, const char *text)
{
    for (size_t at = (size_t)((const uint8_t *)text - sparse->bytes); at < sparse->size;) {
        const size_t rest = HDX_MIN(PAGE - at % PAGE, sparse->size - at);
        const int code = load_page(sparse, at / PAGE);
        if (code != 0 || memchr(sparse->bytes + at, '\0', rest))
            return code;
        at += rest;
    }
    return 0;
}

void hdx_sparse_empty(hdx_sparse *sparse)
{
    if (sparse->resident == 0)
        return;
    (void)madvise(sparse->bytes, sparse->size, MADV_DONTNEED);
    memset(sparse->loaded, 0, bitmap_size(sparse->size));
    sparse->resident = 0;
}
