/* `llvm-profdata show --sample`. It holds one function at a time, and a row for each. */
#include "report/llvm/listings.h"
#include "report/llvm/samples.h"
#include "report/samples/overlap.h"
#include "samples/binary/layout.h"

#include <inttypes.h>

typedef struct figures {
    uint64_t total, max_count, entries;
} figures;

typedef struct lister {
    const hdx_env *env;
    const hdx_profdata_show_options *options;
    hdx_samples_cursor *cursor;
    hdx_sink *sink;
    figures *figures; /* by rank, once they are needed */
    hdx_sample_rows rows;
} lister;

static const char *name_of_section(uint64_t type)
{
    static const char *const names[] = {"InvalidSection",
                                        [HDX_SECTION_SUMMARY] = "ProfileSummarySection",
                                        [HDX_SECTION_NAMES] = "NameTableSection",
                                        [HDX_SECTION_SYMBOLS] = "ProfileSymbolListSection",
                                        [HDX_SECTION_OFFSETS] = "FuncOffsetTableSection",
                                        [HDX_SECTION_METADATA] = "FunctionMetadata",
                                        [HDX_SECTION_CONTEXTS] = "CSNameTableSection",
                                        [HDX_SECTION_FUNCTIONS] = "LBRProfileSection"};
    return type < HDX_COUNT_OF(names) && names[type] ? names[type] : "UnknownSection";
}

static void put_section_flags(hdx_buffer *out, const hdx_samples_section *section)
{
    static const struct {
        uint64_t type, bit, unless; /* a type of 0 is any */
        const char *word;
    } words[] = {{0, HDX_SECTION_COMPRESSED, 0, "compressed"},
                 {0, HDX_SECTION_FLAT, 0, "flat"},
                 {HDX_SECTION_NAMES, HDX_NAMES_FIXED_SIZE, 0, "fixlenmd5"},
                 {HDX_SECTION_NAMES, HDX_SECTION_FLAG(0), HDX_NAMES_FIXED_SIZE, "md5"},
                 {HDX_SECTION_NAMES, HDX_SECTION_FLAG(2), 0, "uniq"},
                 {HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(0), 0, "partial"},
                 {HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(1), 0, "context"},
                 {HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(4), 0, "preInlined"},
                 {HDX_SECTION_SUMMARY, HDX_SECTION_FLAG(2), 0, "fs-discriminator"},
                 {HDX_SECTION_OFFSETS, HDX_OFFSETS_ORDERED, 0, "ordered"},
                 {HDX_SECTION_METADATA, HDX_SECTION_FLAG(0), 0, "probe"},
                 {HDX_SECTION_METADATA, HDX_SECTION_FLAG(1), 0, "attr"}};
    const char *separator = "";
    for (size_t i = 0; i < HDX_COUNT_OF(words); i++) {
        if ((words[i].type && words[i].type != section->type) || !(section->flags & words[i].bit) ||
            section->flags & words[i].unless)
            continue;
        hdx_put_format(out, "%s%s", separator, words[i].word);
        separator = ",";
    }
}

static void list_sections(const lister *self)
{
    const hdx_samples_reader *reader = self->cursor->reader;
    hdx_buffer *out = &self->sink->bytes;
    if (reader->info.section_count == 0) {
        hdx_warn(self->env, NULL, NULL,
                 "-show-sec-info-only is only supported for sample profile in extbinary format and "
                 "is ignored for other formats.");
        return;
    }
    uint64_t total = 0;
    for (size_t i = 0; i < reader->info.section_count; i++) {
        const hdx_samples_section *section = &reader->info.sections[i];
        hdx_put_format(out, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {",
                       name_of_section(section->type), section->offset, section->size);
        put_section_flags(out, section);
        hdx_put_text(out, "}\n");
        total += section->size;
    }
    hdx_put_format(
        out, "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64 "\n",
        reader->info.sections[0].offset, total, reader->file.size);
}

static hdx_status load(const lister *self, uint32_t rank, hdx_error *err)
{
    HDX_TRY(hdx_check_cancelled(self->env, err));
    HDX_TRY(hdx_samples_cursor_load(self->cursor, rank, err));
    return hdx_samples_measure(&self->cursor->function, err);
}

static hdx_status survey(lister *self, hdx_error *err)
{
    const hdx_samples_reader *reader = self->cursor->reader;
    const hdx_samples_function *function = &self->cursor->function;
    if (self->figures)
        return HDX_OK;
    self->figures = hdx_new_array(self->env, figures, reader->ranks.count);
    if (!self->figures)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < reader->ranks.count; i++) {
        HDX_TRY(load(self, reader->ranks.items[i], err));
        const hdx_samples_node *root = function->nodes.items;
        self->figures[reader->ranks.items[i]] =
            (figures){root->count, hdx_total_lines(root, function->nodes.count, 0).max,
                      hdx_samples_cursor_entries(self->cursor, 0)};
    }
    return HDX_OK;
}

static void sort_by_total(lister *self)
{
    for (size_t i = 0; i < self->rows.count; i++)
        self->rows.items[i].weight = self->figures[self->rows.items[i].rank].total;
    hdx_sort_sample_rows(&self->rows);
}

static hdx_status dump(const lister *self, uint32_t rank, hdx_error *err)
{
    HDX_TRY(load(self, rank, err));
    hdx_samples_rank_targets(&self->cursor->function);
    return self->options->format == HDX_SHOW_JSON
               ? hdx_dump_samples_as_json(self->cursor, self->sink, err)
               : hdx_dump_samples(self->cursor, self->sink, err);
}

static hdx_status list_all(lister *self, hdx_error *err)
{
    const bool is_json = self->options->format == HDX_SHOW_JSON;
    HDX_TRY(survey(self, err));
    for (uint32_t rank = 0; rank < self->cursor->reader->ranks.count; rank++)
        HDX_TRY(hdx_vec_push(self->env, &self->rows, ((hdx_sample_row){0, rank}), err));
    sort_by_total(self);
    for (size_t i = 0; i < self->rows.count; i++) {
        if (is_json)
            hdx_put_u8(&self->sink->bytes, i ? ',' : '[');
        HDX_TRY(dump(self, self->rows.items[i].rank, err));
    }
    if (is_json)
        hdx_put_text(&self->sink->bytes, self->rows.count ? "\n]\n" : "[]\n");
    return HDX_OK;
}

/* LLVM finds no function by its name among contexts, and prints an empty one if it finds none. */
static hdx_status list_one(const lister *self, hdx_error *err)
{
    if (self->options->format == HDX_SHOW_JSON)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "the JSON format is supported only when all functions are to be printed");
    const hdx_samples_record *record;
    const hdx_status status =
        self->cursor->reader->info.flags & HDX_SAMPLES_CONTEXTS
            ? HDX_NOT_FOUND
            : hdx_samples_cursor_find(self->cursor, self->options->function, 0, &record, err);
    if (status != HDX_NOT_FOUND)
        return status == HDX_OK ? dump(self, (uint32_t)record->rank, err) : status;
    hdx_put_text(&self->sink->bytes, "Function: : 0, 0, 0 sampled lines\n"
                                     "No samples collected in the function's body\n"
                                     "No inlined callsites in this function\n");
    return HDX_OK;
}

static hdx_status list_symbols(const lister *self, hdx_error *err)
{
    hdx_put_text(&self->sink->bytes, "======== Dump profile symbol list ========\n");
    const char *name;
    for (uint64_t i = 0; (name = hdx_samples_cursor_symbol(self->cursor, i)); i++) {
        hdx_put_text(&self->sink->bytes, name);
        hdx_put_u8(&self->sink->bytes, '\n');
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static void list_summary(hdx_buffer *out, const hdx_samples_summary *summary)
{
    hdx_put_format(out,
                   "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
                   "\nMaximum internal block count: 0\nTotal number of blocks: %" PRIu64
                   "\nTotal count: %" PRIu64 "\nDetailed summary:\n",
                   summary->functions, summary->max_head, summary->lines, summary->total);
    for (const hdx_samples_cutoff *it = summary->cutoffs;
         it < summary->cutoffs + summary->cutoff_count; it++)
        hdx_put_cutoff(out, it->share, it->least, it->lines, summary->lines);
}

static hdx_status list_hot_row(const lister *self, uint32_t rank, uint64_t total, hdx_error *err)
{
    const figures *it = &self->figures[rank];
    hdx_buffer *out = &self->sink->bytes;
    const size_t start = out->size;
    hdx_put_format(out, " %" PRIu64 " (%.2f%%)", it->total,
                   total ? (double)it->total * 100 / (double)total : 0);
    hdx_pad_to(out, start, 24);
    hdx_put_format(out, "%" PRIu64, it->max_count);
    hdx_pad_to(out, start, 42);
    hdx_put_format(out, "%" PRIu64, it->entries);
    hdx_pad_to(out, start, 58);
    hdx_put_ranked_context(out, self->cursor->reader, rank);
    hdx_put_u8(out, '\n');
    return hdx_sink_drain(self->sink, err);
}

static hdx_status list_hot(lister *self, const hdx_samples_summary *summary, hdx_error *err)
{
    const uint64_t threshold = hdx_samples_threshold(summary, HDX_HOT_SHARE);
    hdx_sample_rows *rows = &self->rows;
    rows->count = 0;
    HDX_TRY(survey(self, err));
    HDX_TRY(hdx_list_sample_rows(self->cursor->reader, rows, err));
    const size_t count = rows->count;
    uint64_t total = 0, hot_total = 0;
    rows->count = 0;
    for (size_t i = 0; i < count; i++) {
        const figures *it = &self->figures[rows->items[i].rank];
        total += it->total;
        if (it->max_count >= threshold) {
            hot_total += it->total;
            rows->items[rows->count++] = rows->items[i];
        }
    }
    sort_by_total(self);
    hdx_put_format(&self->sink->bytes,
                   "%zu out of %zu functions with profile (%.2f%%) are considered hot functions "
                   "(max sample >= %" PRIu64 ").\n%" PRIu64 " out of %" PRIu64
                   " profile counts (%.2f%%) are from hot functions.\n"
                   " Total sample (%%)       Max sample        Entry sample    Function name\n",
                   rows->count, count, hdx_share(rows->count, count) * 100, threshold, hot_total,
                   total, hdx_share(hot_total, total) * 100);
    for (size_t i = 0; i < rows->count && (!self->options->topn || i < self->options->topn); i++)
        HDX_TRY(list_hot_row(self, rows->items[i].rank, total, err));
    return HDX_OK;
}

static hdx_status list(lister *self, hdx_error *err)
{
    const hdx_profdata_show_options *options = self->options;
    if (options->sec_info_only) {
        list_sections(self);
        return HDX_OK;
    }
    const bool lists_one = !options->all_functions && options->function && *options->function;
    HDX_TRY(lists_one ? list_one(self, err) : list_all(self, err));
    if (options->prof_sym_list)
        HDX_TRY(list_symbols(self, err));
    const bool lists_hot = options->hot_func_list || options->topn;
    if (!options->detailed_summary && !lists_hot)
        return HDX_OK;
    const hdx_samples_summary *summary;
    HDX_TRY(hdx_samples_cursor_summary(self->cursor, &summary, err));
    if (options->detailed_summary)
        list_summary(&self->sink->bytes, summary);
    return lists_hot ? list_hot(self, summary, err) : HDX_OK;
}

hdx_status hdx_list_samples(const hdx_inputs *inputs, const hdx_profdata_show_options *options,
                            hdx_sink *sink, hdx_error *err)
{
    hdx_listed_samples listed;
    hdx_status status = hdx_listed_samples_open(inputs, options->discriminator_mask,
                                                options->flow_sensitive, &listed, err);
    lister self = {.env = &inputs->env, .options = options, .cursor = listed.cursor, .sink = sink};
    if (status == HDX_OK)
        status = list(&self, err);
    hdx_free(self.env, self.figures);
    hdx_vec_free(self.env, &self.rows);
    hdx_listed_samples_close(&listed);
    return status;
}
