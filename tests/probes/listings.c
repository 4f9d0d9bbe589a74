/* Takes a profile through heapdex/profdata.h: with each allocation failing in turn, and with each
   byte changed. Prints how many allocations there were, and how many damaged files were refused.

   usage: listings-probe counters|heap FILE [BINARY] */
#include <heapdex/profdata.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct subject {
    hdx_kind kind;
    const char *binary;
    uint8_t data[1 << 16];
    size_t size;
    long allocations, failing, live; /* `failing` is the number of one, or 0 */
} subject;

static void *reallocate(void *context, void *block, size_t size)
{
    subject *self = context;
    if (size == 0) {
        self->live -= block != NULL;
        free(block);
        return NULL;
    }
    if (++self->allocations == self->failing)
        return NULL;
    self->live += block == NULL;
    return realloc(block, size);
}

static int discard(void *context, const void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

static hdx_status list(const hdx_inputs *inputs, hdx_kind kind, hdx_error *err)
{
    const hdx_destination nowhere = {sizeof nowhere, "output", discard, NULL};
    hdx_profdata_show_options options = {.size = sizeof options, kind, .topn = 2};
    options.hot_func_list = options.detailed_summary = options.binary_ids = true;
    hdx_status status = hdx_profdata_show(inputs, &nowhere, &options, err);
    if (kind == HDX_KIND_HEAP)
        return status;
    options.all_functions = options.counts = options.temporal_profile_traces = true;
    options.ic_targets = options.vtables = options.memop_sizes = true;
    for (int i = 0; i < 2 && status == HDX_OK; i++, options.text = true)
        status = hdx_profdata_show(inputs, &nowhere, &options, err);
    const hdx_profdata_overlap_options each = {.size = sizeof each, .value_cutoff = &(uint64_t){0}};
    if (status == HDX_OK)
        status = hdx_profdata_overlap(inputs, inputs, &nowhere, &each, err);
    return status == HDX_OK ? hdx_profdata_order(inputs, &nowhere, NULL, err) : status;
}

static hdx_status attempt(subject *self)
{
    const hdx_env env = {.size = sizeof env, .context = self, .reallocate = reallocate};
    hdx_error err = {0};
    hdx_inputs *inputs;
    self->allocations = 0;
    hdx_status status = hdx_inputs_new(&env, &inputs, &err);
    if (status == HDX_OK)
        status = hdx_inputs_add_buffer(inputs, "input", self->data, self->size, 1, &err);
    if (status == HDX_OK && self->binary)
        status = hdx_inputs_add_binary(inputs, self->binary, &err);
    if (status == HDX_OK)
        status = list(inputs, self->kind, &err);
    hdx_inputs_free(inputs);
    if (self->live || (status != HDX_OK && (err.status != status || !err.message[0]))) {
        (void)fprintf(stderr, "status %d, %ld blocks left: %s\n", status, self->live, err.message);
        abort();
    }
    return status;
}

int main(int argc, char **argv)
{
    static subject self;
    FILE *file = argc > 2 ? fopen(argv[2], "rb") : NULL;
    if (!file)
        return 2;
    self.kind = strcmp(argv[1], "heap") == 0 ? HDX_KIND_HEAP : HDX_KIND_COUNTERS;
    self.binary = argv[3];
    self.size = fread(self.data, 1, sizeof self.data, file);
    if (fclose(file) != 0 || attempt(&self) != HDX_OK)
        return 2;
    const long allocations = self.allocations;
    for (self.failing = allocations; self.failing; self.failing--) {
        if (attempt(&self) != HDX_ERR_MEMORY) {
            (void)fprintf(stderr, "the failure of allocation %ld went unnoticed\n", self.failing);
            return 1;
        }
    }
    long refused = 0;
    for (size_t at = 0; at < self.size; at += 1 + self.size / 500) {
        self.data[at] ^= 0x41;
        refused += attempt(&self) != HDX_OK;
        self.data[at] ^= 0x41;
    }
    printf("%ld %ld\n", allocations, refused);
    return 0;
}
