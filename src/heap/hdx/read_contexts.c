#include "heap/hdx/read_contexts.h"

#include "base/varints.h"
#include "heap/hdx/read_rows.h"

#define NO_SUCH_CHAIN "a chain is named that is not there"
#define BAD_BATCHES "the batches disagree with the contexts"
#define OUT_OF_ORDER "contexts are out of order"
#define CALLERS_AHEAD 256

void hdx_decoder_init(hdx_decoder *decoder, hdx_pager *pager, uint32_t wanted_fields)
{
    memset(decoder, 0, sizeof *decoder);
    decoder->pager = pager;
    decoder->wanted_fields = wanted_fields & pager->archive->reader.info.fields;
    decoder->wanted_columns = hdx_columns_for(decoder->wanted_fields);
    decoder->context.stack.callers = decoder->callers;
    decoder->core.env = decoder->details.env = decoder->packed.env = &pager->archive->reader.env;
}

void hdx_decoder_free(hdx_decoder *decoder)
{
    hdx_buffer_free(&decoder->core);
    hdx_buffer_free(&decoder->details);
    hdx_buffer_free(&decoder->packed);
    hdx_vec_free(decoder->core.env, &decoder->histogram);
}

static hdx_status require(const hdx_decoder *self, bool condition, const char *problem,
                          hdx_error *err)
{
    return hdx_pager_require(self->pager, condition, HDX_CONTEXTS, problem, err);
}

static hdx_section_kind section_of(size_t column)
{
    return column < HDX_CORE_COLUMNS ? HDX_CONTEXTS : HDX_DETAILS;
}

static size_t column_count(const hdx_decoder *self)
{
    return hdx_archive_is_v1(self->pager->archive) ? HDX_V1_COUNTER_COLUMNS : HDX_COUNTER_COLUMNS;
}

static void split_columns(hdx_scanner *in, hdx_scanner *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t size = hdx_scan_fits(in, hdx_scan_varint(in), 1);
        hdx_scan_restart(&columns[i], (hdx_bytes){hdx_scan_take(in, size), size});
    }
}

static hdx_status end_block(const hdx_decoder *self, hdx_scanner *in, hdx_section_kind kind,
                            hdx_error *err)
{
    (void)hdx_scan_require(in, !hdx_scan_left(in), "a block has bytes to spare");
    return hdx_pager_check(self->pager, in, kind, err);
}

static hdx_status load_core(hdx_decoder *self, uint64_t batch, hdx_error *err)
{
    hdx_bytes bytes;
    hdx_scanner in;
    const hdx_archive_section *section = &self->pager->archive->known[HDX_CONTEXTS];
    HDX_TRY(hdx_pager_block(self->pager, section, batch, &bytes, err));
    HDX_TRY(hdx_scan_copy(bytes, &self->core, &in, err));
    const uint64_t usual_mask = hdx_scan_varint(&in);
    for (size_t row = 0; row < HDX_WINDOW_ROWS; row++)
        self->window.values[HDX_USUAL_MASK][row] = usual_mask;
    split_columns(&in, self->stacks, HDX_STACK_COLUMNS);
    split_columns(&in, self->counters, HDX_CORE_COLUMNS);
    return end_block(self, &in, HDX_CONTEXTS, err);
}

static hdx_status load_details(hdx_decoder *self, uint64_t batch, hdx_error *err)
{
    static const uint8_t all_empty[HDX_COUNTER_COLUMNS - HDX_CORE_COLUMNS];
    hdx_bytes bytes = {0};
    hdx_scanner in;
    const hdx_archive_section *section = &self->pager->archive->known[HDX_DETAILS];
    if (section->about.block_count && self->wanted_columns >> HDX_CORE_COLUMNS)
        HDX_TRY(hdx_pager_block(self->pager, section, batch, &bytes, err));
    const bool is_empty = bytes.size == 0;
    if (is_empty)
        bytes = (hdx_bytes){all_empty, column_count(self) - HDX_CORE_COLUMNS};
    HDX_TRY(hdx_scan_copy(bytes, &self->details, &in, err));
    const uint64_t first_histogram = is_empty ? self->histogram_end : hdx_scan_varint(&in);
    (void)hdx_scan_require(&in, first_histogram >= self->histogram_end, "histograms overlap");
    self->histogram_end = first_histogram;
    split_columns(&in, self->counters + HDX_CORE_COLUMNS, column_count(self) - HDX_CORE_COLUMNS);
    return end_block(self, &in, HDX_DETAILS, err);
}

hdx_status hdx_batch_start(hdx_pager *pager, uint64_t batch, uint64_t *start, hdx_error *err)
{
    const hdx_archive *archive = pager->archive;
    const uint64_t contexts = hdx_archive_count(archive, HDX_CONTEXTS);
    if (hdx_archive_is_v1(archive) || contexts == 0) {
        *start = HDX_MIN(batch * archive->batch_size, contexts);
        return HDX_OK;
    }
    HDX_TRY(hdx_read_number(pager, HDX_BATCHES, batch, start, err));
    const bool is_end = batch == archive->known[HDX_CONTEXTS].about.block_count;
    const bool is_sound = is_end ? *start == contexts : *start < contexts && !batch == !*start;
    return hdx_pager_require(pager, is_sound, HDX_BATCHES, BAD_BATCHES, err);
}

static hdx_status find_batch(const hdx_decoder *self, uint64_t context, uint64_t *batch,
                             hdx_error *err)
{
    const hdx_archive *archive = self->pager->archive;
    if (hdx_archive_is_v1(archive)) {
        *batch = context / archive->batch_size;
        return HDX_OK;
    }
    const double share = (double)context / (double)hdx_archive_count(archive, HDX_CONTEXTS);
    const uint64_t guess =
        (uint64_t)(share * (double)archive->known[HDX_CONTEXTS].about.block_count);
    const hdx_status status = hdx_find_floor(self->pager, HDX_BATCHES, context, guess, batch, err);
    return status == HDX_NOT_FOUND
               ? hdx_pager_require(self->pager, false, HDX_BATCHES, BAD_BATCHES, err)
               : status;
}

/* Moves to the start of the batch that holds `context`. */
static hdx_status load_batch(hdx_decoder *self, uint64_t context, hdx_error *err)
{
    if (self->batch_end && context == self->batch_end)
        self->batch++;
    else
        HDX_TRY(find_batch(self, context, &self->batch, err));
    HDX_TRY(hdx_batch_start(self->pager, self->batch, &self->batch_start, err));
    HDX_TRY(hdx_batch_start(self->pager, self->batch + 1, &self->batch_end, err));
    const bool holds_it = self->batch_start <= context && context < self->batch_end &&
                          self->batch_end - self->batch_start <= self->pager->archive->batch_size;
    HDX_TRY(hdx_pager_require(self->pager, holds_it, HDX_BATCHES, BAD_BATCHES, err));
    HDX_TRY(load_core(self, self->batch, err));
    HDX_TRY(load_details(self, self->batch, err));
    self->empty_columns = 0;
    for (size_t column = 0; column < HDX_COUNTER_COLUMNS; column++)
        self->empty_columns |= (uint64_t)!hdx_scan_left(&self->counters[column]) << column;
    self->position = self->batch_start;
    self->left_in_group = self->next_row = self->window.rows = 0;
    self->queue.next = self->queue.count = 0;
    return HDX_OK;
}

static bool is_read(const hdx_decoder *self, size_t column)
{
    return (self->wanted_columns & ~self->empty_columns) >> column & 1;
}

static hdx_status check_columns(const hdx_decoder *self, hdx_error *err)
{
    for (size_t i = 0; i < HDX_STACK_COLUMNS; i++)
        HDX_TRY(hdx_pager_check(self->pager, &self->stacks[i], HDX_CONTEXTS, err));
    for (size_t i = 0; i < HDX_COUNTER_COLUMNS; i++)
        HDX_TRY(hdx_pager_check(self->pager, &self->counters[i], section_of(i), err));
    return HDX_OK;
}

static hdx_status end_batch(hdx_decoder *self, hdx_error *err)
{
    for (size_t i = 0; i < HDX_STACK_COLUMNS; i++)
        HDX_TRY(end_block(self, &self->stacks[i], HDX_CONTEXTS, err));
    for (size_t i = 0; i < HDX_COUNTER_COLUMNS; i++)
        if (is_read(self, i))
            HDX_TRY(end_block(self, &self->counters[i], section_of(i), err));
    return HDX_OK;
}

/* Reads the head of a group, and leaves its site and owner in `group`. */
static hdx_status read_group(hdx_decoder *self, hdx_context *group, hdx_error *err)
{
    hdx_scanner *in = &self->stacks[HDX_GROUPS];
    const uint64_t chains = hdx_chain_count(self->pager->archive);
    const uint64_t site = hdx_scan_below(in, 2 * chains, NO_SUCH_CHAIN);
    group->stack.site = (uint32_t)(site >> 1);
    group->is_explicit = site & 1;
    group->owner = group->is_explicit ? hdx_scan_u64(in) : 0;
    const uint64_t size = self->left_in_group = hdx_scan_varint(in);
    (void)hdx_scan_require(in, size && size <= self->batch_end - self->position,
                           "a group does not fit its batch");
    return hdx_pager_check(self->pager, in, HDX_CONTEXTS, err);
}

static uint64_t sum_of_next(hdx_scanner *in, uint64_t count)
{
    uint64_t sum = 0;
    for (; count; count--)
        sum += hdx_scan_varint(in);
    return sum;
}

/* Passes up to `count` contexts of the window, and tells how many. */
static uint64_t skip_in_window(hdx_decoder *self, uint64_t count)
{
    const uint64_t rows = HDX_MIN(count, self->window.rows - self->next_row);
    uint64_t callers = 0;
    for (const size_t end = (size_t)(self->next_row + rows); self->next_row < end;
         self->next_row++) {
        callers = hdx_saturating_add(callers, self->added[self->next_row]);
        self->histogram_end += self->window.values[HDX_HISTOGRAM_BYTES][self->next_row];
    }
    const uint32_t queued = (uint32_t)HDX_MIN(callers, self->queue.count - self->queue.next);
    self->queue.next += queued;
    hdx_scan_skip_varints(&self->stacks[HDX_CALLERS], callers - queued);
    return rows;
}

static hdx_status skip_in_columns(hdx_decoder *self, uint64_t count, hdx_error *err)
{
    hdx_scan_skip_varints(&self->stacks[HDX_DROPPED], count);
    hdx_scan_skip_varints(&self->stacks[HDX_CALLERS], sum_of_next(&self->stacks[HDX_ADDED], count));
    for (size_t column = 0; column < HDX_COUNTER_COLUMNS; column++)
        if (column != HDX_HISTOGRAM_COLUMN && is_read(self, column))
            hdx_scan_skip_varints(&self->counters[column], count);
    if (is_read(self, HDX_HISTOGRAM_COLUMN))
        self->histogram_end += sum_of_next(&self->counters[HDX_HISTOGRAM_COLUMN], count);
    return check_columns(self, err);
}

/* Moves on within the batch, between two groups. */
static hdx_status skip_to(hdx_decoder *self, uint64_t position, hdx_error *err)
{
    uint64_t count = position - self->position;
    if (count == 0)
        return HDX_OK;
    for (hdx_context group; self->position < position; self->position += self->left_in_group)
        HDX_TRY(read_group(self, &group, err));
    self->left_in_group = 0;
    HDX_TRY(require(self, self->position == position, "a range begins inside a group", err));
    count -= skip_in_window(self, count);
    return count ? skip_in_columns(self, count, err) : HDX_OK;
}

static void forget_place(hdx_decoder *self)
{
    self->position = self->range_end = self->batch_end = 0;
}

/* After a failure, nothing that the decoder has can be trusted to be in step. */
static hdx_status forget_on_failure(hdx_decoder *self, hdx_status status)
{
    if (status != HDX_OK)
        forget_place(self);
    return status;
}

hdx_status hdx_decoder_seek(hdx_decoder *decoder, uint64_t first, uint64_t count, hdx_error *err)
{
    const bool is_ahead =
        decoder->position <= first && first < decoder->batch_end && !decoder->left_in_group;
    decoder->range_end = first + count;
    decoder->has_context = false;
    decoder->has_jumped = !is_ahead && first != decoder->position;
    if (count == 0) {
        forget_place(decoder);
        return HDX_OK;
    }
    hdx_status status = HDX_OK;
    if (!is_ahead) {
        decoder->histogram_end = 0;
        status = load_batch(decoder, first, err);
    }
    if (status == HDX_OK)
        status = skip_to(decoder, first, err);
    return forget_on_failure(decoder, status);
}

static hdx_status fill_window(hdx_decoder *self, hdx_error *err)
{
    static const uint64_t zeros[HDX_WINDOW_ROWS];
    if (self->position == self->batch_end)
        HDX_TRY(load_batch(self, self->position, err));
    const uint64_t left =
        HDX_MIN(self->batch_end, self->has_jumped ? self->range_end : UINT64_MAX) - self->position;
    const size_t rows = self->window.rows = (size_t)HDX_MIN(left, (uint64_t)HDX_WINDOW_ROWS);
    self->next_row = 0;
    hdx_scan_varints(&self->stacks[HDX_DROPPED], self->dropped, rows);
    hdx_scan_varints(&self->stacks[HDX_ADDED], self->added, rows);
    uint64_t stored[HDX_WINDOW_ROWS] = {0};
    for (uint64_t columns = self->wanted_columns; columns; columns &= columns - 1) {
        const size_t column = (size_t)__builtin_ctzll(columns);
        if (is_read(self, column))
            hdx_scan_varints(&self->counters[column], stored, rows);
        hdx_column_decode(column, &self->window, is_read(self, column) ? stored : zeros);
    }
    return check_columns(self, err);
}

/* A group that runs over the end of a batch has a head in the next one too. It goes on there with
   a whole stack, which is compared with the last. */
static hdx_status enter_group(hdx_decoder *self, hdx_error *err)
{
    hdx_context *context = &self->context;
    const hdx_context last = *context;
    HDX_TRY(read_group(self, context, err));
    const int order = self->has_context ? hdx_compare_groups(context, &last) : 1;
    const bool begins_batch = self->position == self->batch_start;
    self->has_context = true;
    if (order > 0) {
        context->change = HDX_NEW_GROUP;
        context->stack.caller_count = 0;
    }
    return require(self, order > 0 || (order == 0 && begins_batch), OUT_OF_ORDER, err);
}

/* Queues the `added` callers of the context at hand, and those of some that follow in the window.
 */
static hdx_status refill_queue(hdx_decoder *self, uint32_t added, hdx_error *err)
{
    hdx_caller_queue *queue = &self->queue;
    uint32_t count = added;
    for (size_t row = self->next_row;
         row < self->window.rows && count < CALLERS_AHEAD && self->added[row] <= CALLERS_AHEAD;
         row++)
        count += (uint32_t)self->added[row];
    uint64_t numbers[HDX_MAX_CHAINS], most = 0;
    hdx_scan_varints(&self->stacks[HDX_CALLERS], numbers, count);
    HDX_TRY(hdx_pager_check(self->pager, &self->stacks[HDX_CALLERS], HDX_CONTEXTS, err));
    for (uint32_t i = 0; i < count; i++) {
        queue->chains[i] = (uint32_t)numbers[i];
        most = HDX_MAX(most, numbers[i]);
    }
    queue->count = count;
    queue->next = 0;
    queue->refills++;
    return require(self, most < hdx_chain_count(self->pager->archive), NO_SUCH_CHAIN, err);
}

/* Replaces the callers from number `kept` on by the next `added` of their column. */
static hdx_status read_callers(hdx_decoder *self, uint32_t kept, uint32_t added, hdx_error *err)
{
    hdx_context *context = &self->context;
    if (added && self->queue.next == self->queue.count)
        HDX_TRY(refill_queue(self, added, err));
    const uint32_t *fresh = self->queue.chains + self->queue.next;
    self->queue.next += added;

    const uint32_t before = context->stack.caller_count, after = kept + added;
    uint32_t shared = kept;
    while (shared < HDX_MIN(before, after) && fresh[shared - kept] == self->callers[shared])
        shared++;
    const bool ascends =
        shared == before || (shared < after && fresh[shared - kept] > self->callers[shared]);
    HDX_TRY(require(self, ascends, OUT_OF_ORDER, err));
    for (uint32_t i = shared; i < after; i++)
        self->callers[i] = fresh[i - kept];
    context->shared = shared;
    context->stack.caller_count = after;
    if (context->change != HDX_NEW_GROUP && shared < after)
        context->change = HDX_NEW_STACK;
    return HDX_OK;
}

static hdx_status read_stack(hdx_decoder *self, size_t row, hdx_error *err)
{
    const uint32_t depth = self->left_in_group ? self->context.stack.caller_count : 0;
    self->context.change = HDX_SAME_STACK;
    if (!self->left_in_group)
        HDX_TRY(enter_group(self, err));
    self->left_in_group--;
    const uint64_t dropped = self->dropped[row], added = self->added[row];
    HDX_TRY(require(self, dropped <= depth && added < HDX_MAX_CHAINS - (depth - dropped),
                    "a stack has too few or too many callers", err));
    return read_callers(self, depth - (uint32_t)dropped, (uint32_t)added, err);
}

static hdx_status read_context(hdx_decoder *self, hdx_error *err)
{
    if (self->next_row == self->window.rows)
        HDX_TRY(fill_window(self, err));
    const size_t row = self->next_row++;
    HDX_TRY(read_stack(self, row, err));

    const hdx_archive *archive = self->pager->archive;
    const uint64_t mask = self->window.values[HDX_MASK][row];
    const uint64_t absent = ~mask & HDX_FIELDS_EVERY;
    HDX_TRY(require(self,
                    !(mask & ~(uint64_t)archive->reader.info.fields) &&
                        !(absent & ~archive->fields_absent),
                    "a context's fields disagree with the summary", err));
    self->mask = (uint32_t)mask;
    const uint64_t histogram_size = self->window.values[HDX_HISTOGRAM_BYTES][row];
    self->histogram_end += histogram_size;
    HDX_TRY(require(self, !histogram_size || mask & HDX_FIELDS_HISTOGRAM,
                    "a context has a histogram that its mask denies", err));
    return ++self->position == self->batch_end ? end_batch(self, err) : HDX_OK;
}

hdx_status hdx_decoder_next(hdx_decoder *decoder, hdx_error *err)
{
    if (decoder->position == decoder->range_end)
        return HDX_END;
    return forget_on_failure(decoder, read_context(decoder, err));
}

static hdx_status read_histogram(hdx_decoder *self, hdx_error *err)
{
    hdx_pager *pager = self->pager;
    const uint64_t size = self->window.values[HDX_HISTOGRAM_BYTES][self->next_row - 1];
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_read(pager, HDX_HISTOGRAMS, self->histogram_end - size, size, &bytes, err));
    size_t length = 0;
    for (size_t i = 0; i < bytes.size; i++)
        length += bytes.data[i] < 0x80;
    if (length > HDX_MAX_HISTOGRAM_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, pager->archive->file.name,
                        "a histogram of %zu entries passes the limit of %d", length,
                        HDX_MAX_HISTOGRAM_LENGTH);
    HDX_TRY(hdx_vec_reserve(self->core.env, &self->histogram, length, err));
    self->histogram.count = length;
    hdx_scanner in = hdx_scan_plain(bytes);
    hdx_scan_varints(&in, self->histogram.items, length);
    (void)hdx_scan_require(&in, length && !hdx_scan_left(&in), "a histogram is malformed");
    return hdx_pager_check(pager, &in, HDX_HISTOGRAMS, err);
}

/* Sets all but the values. */
static inline hdx_status describe_counters(hdx_decoder *self, hdx_counters *counters,
                                           hdx_error *err)
{
    counters->fields = self->mask & self->wanted_fields;
    counters->histogram = NULL;
    counters->histogram_length = 0;
    if (counters->fields & HDX_FIELDS_HISTOGRAM) {
        HDX_TRY(read_histogram(self, err));
        counters->histogram = self->histogram.items;
        counters->histogram_length = (uint32_t)self->histogram.count;
    }
    return HDX_OK;
}

hdx_status hdx_decoder_unpack(hdx_decoder *decoder, hdx_counters *counters, hdx_error *err)
{
    const size_t row = decoder->next_row - 1;
    uint32_t left = decoder->wanted_fields;
    for (hdx_field field; (field = hdx_take_field(&left));)
        counters->values[field] = decoder->window.values[field][row];
    return describe_counters(decoder, counters, err);
}

hdx_status hdx_decoder_pack(hdx_decoder *decoder, hdx_error *err)
{
    /* Copying every value is quicker than choosing, and packing ignores those not wanted. */
    hdx_counters counters;
    HDX_FOR_EACH_FIELD (field)
        counters.values[field] = decoder->window.values[field][decoder->next_row - 1];
    counters.values[0] = 0;
    for (size_t i = HDX_LAST_LLVM_FIELD + 1; i < HDX_COUNT_OF(counters.values); i++)
        counters.values[i] = 0;
    uint32_t rare = decoder->wanted_fields & ~HDX_FIELDS_ALL;
    for (hdx_field field; (field = hdx_take_field(&rare));)
        counters.values[field] = decoder->window.values[field][decoder->next_row - 1];
    HDX_TRY(describe_counters(decoder, &counters, err));
    return hdx_counters_pack_into(&decoder->packed, &counters, HDX_FIELDS_EVERY,
                                  &decoder->context.counters, err);
}
